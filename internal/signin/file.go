// Package signin has what every OAuth sign-in needs: a private file for its
// tokens, and the loopback page that the browser returns to.
package signin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/filelock"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// A File holds one record as JSON, where only the user can read it. It is safe
// for concurrent use, by several processes too.
type File[Record comparable] struct {
	Path string
	// Command is what the user runs to sign in again.
	Command string
}

// Read returns the record, which is zero if there is no file. It needs no lock,
// since the file is only ever replaced whole.
func (f File[Record]) Read() (Record, error) {
	var rec, none Record
	data, err := textfile.Read(f.Path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return none, nil
	}
	if err != nil {
		return none, err
	}
	if jsonx.Unmarshal(data, &rec) != nil { // the decoder's error could quote a token
		return none, fmt.Errorf("%s is damaged; delete it and run `%s`", f.Path, f.Command)
	}
	return rec, nil
}

// Update changes the record under a lock that other processes share. What
// change did is saved even if it fails, since a spent token can't be unspent.
func (f File[Record]) Update(ctx context.Context, change func(*Record) error) (Record, error) {
	var none Record
	dir := filepath.Dir(f.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return none, err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return none, err
	}
	release, err := filelock.Acquire(ctx, f.Path+".lock")
	if err != nil {
		return none, err
	}
	defer release()

	before, err := f.Read()
	if err != nil {
		return none, err
	}
	// Made first, so that a folder we can't write to is found before a token is spent.
	file, err := atomicfile.Create(f.Path, 0o600)
	if err != nil {
		return none, err
	}
	defer file.Discard()

	rec := before
	failure := change(&rec)
	if rec == before {
		return rec, failure
	}
	if err := jsonx.Print(file, rec); err != nil {
		return none, err
	}
	if err := file.Commit(); err != nil {
		return none, err
	}
	return rec, failure
}
