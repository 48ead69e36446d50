package skills

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// An Opener opens a file or a folder by its real path, or says why that may not be read.
type Opener func(target string) (*os.File, error)

// Inside returns an Opener that stays in a folder, even if links change meanwhile.
func Inside(top string) Opener {
	return func(target string) (*os.File, error) {
		if !realpath.Within(target, top) {
			return nil, fmt.Errorf("it leads out of %s, to %s", top, target)
		}
		rel, _ := filepath.Rel(top, target) // both are absolute
		return os.OpenInRoot(top, rel)
	}
}

// Text returns that of an ordinary file of at most limit bytes, with LF line endings
// and no byte order mark. Its error reads on from the file's name.
func (open Opener) Text(target string, limit int) (string, error) {
	_, clean, err := open.read(target, limit)
	return string(clean), err
}

func (open Opener) read(target string, limit int) (raw, clean []byte, err error) {
	info, err := os.Stat(target)
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, nil, errors.New("it is not an ordinary file")
	}
	file, err := open(target)
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	defer file.Close()
	if info.Size() > int64(limit) {
		return nil, nil, fmt.Errorf("it is over %d KiB; move the details to files that it points to", limit>>10)
	}
	raw = make([]byte, info.Size())
	if _, err := io.ReadFull(file, raw); err != nil {
		return nil, nil, withoutPath(err)
	}
	clean, err = textfile.Clean(raw)
	if err != nil || bytes.IndexByte(clean, 0) >= 0 {
		return nil, nil, errors.New("it is not text; save it as UTF-8")
	}
	if !bytes.Contains(clean, []byte("\n")) { // some editors end lines with CR alone
		clean = bytes.ReplaceAll(clean, []byte("\r"), []byte("\n"))
	}
	return raw, clean, nil
}

// withoutPath rewords an error of the system's so that it reads on from the file's name.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("it can't be read: %w", failure.Err)
	}
	return err
}
