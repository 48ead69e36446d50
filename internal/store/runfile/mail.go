package runfile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/filelock"
)

const (
	// MailName is the name of the file, in a run's folder, that has a line for each message.
	MailName = "mail.jsonl"
	mailLock = "mail.lock"
)

// A Mailbox has the messages of one run. [Blobs] are one too, if their store keeps mail,
// and that is how the engine reaches it.
type Mailbox interface {
	// Mail returns the messages, oldest first.
	Mail() ([]json.RawMessage, error)
}

// Mail implements [Mailbox].
func (f *BlobFolder) Mail() ([]json.RawMessage, error) { return ReadMail(filepath.Dir(f.dir)) }

// ReadMail returns the messages in a run's folder, oldest first.
func ReadMail(dir string) (mail []json.RawMessage, _ error) {
	lines, err := readRegular(filepath.Join(dir, MailName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(lines) {
		mail = append(mail, bytes.TrimSpace(line))
	}
	return mail, err
}

// PostMail adds to a run's folder the messages that decide returns, given those before them.
// It replaces the file, so that a reader needs no lock and a crash leaves no torn line.
func PostMail(ctx context.Context, dir string, decide func([]json.RawMessage) ([]json.RawMessage, error)) error {
	release, err := filelock.Acquire(ctx, filepath.Join(dir, mailLock))
	if err != nil {
		return err
	}
	defer release()
	defer NoteChange(dir) // even if nothing is added, since an earlier try may have died before this
	mail, err := ReadMail(dir)
	if err != nil {
		return err
	}
	added, err := decide(mail)
	if err != nil || len(added) == 0 {
		return err
	}
	var lines bytes.Buffer
	for _, message := range append(mail, added...) {
		if bytes.ContainsRune(message, '\n') {
			return fmt.Errorf("a message must be one line: %q", message)
		}
		lines.Write(message)
		lines.WriteByte('\n')
	}
	defer SyncFolder(dir)
	return atomicfile.Write(filepath.Join(dir, MailName), lines.Bytes(), 0o600)
}
