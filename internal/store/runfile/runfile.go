// Package runfile holds what lies beneath a journal and its stores: the files in
// a run's folder, their lock, and the mark of a copy. It knows nothing of events.
package runfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/sys/filelock"
)

const (
	tornSuffix = ".torn"
	ignoreName = ".gitignore"
	// lockPatience allows for a reader that is testing the lock, and for a killed
	// writer that takes a moment to die.
	lockPatience = 500 * time.Millisecond
)

// Entries returns the names of all that this package may put in the folder of a journal, given its name.
func Entries(name string) []string {
	return []string{name, name + tornSuffix, name + copySuffix, ignoreName, MailName, mailLock}
}

// ErrLocked means that another process is writing the journal.
var ErrLocked = errors.New("the run is still going in another process")

// IsName reports whether name stands for one entry of a folder, and so can't lead out of it.
func IsName(name string) bool {
	return filepath.IsLocal(name) && filepath.Base(name) == name && name != "."
}

// CheckID refuses a run id that can't be the name of a folder.
func CheckID(runID string) error {
	if !IsName(runID) {
		return fmt.Errorf("the run id %q is not the name of a folder", runID)
	}
	return nil
}

// MakeFolder creates a private folder for runs or for one, and has git ignore it.
func MakeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ignoreName), []byte("*\n"), 0o600)
}

// SyncFolder makes the entries of a folder survive a crash. It ignores errors,
// since the file systems that refuse have no need of it.
func SyncFolder(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}

// Create makes an empty journal at path, and its folder. The journal is locked
// until it is closed.
func Create(path string) (Sink, error) {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	f, err := openLocked(path, os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	return &newFile{File: f}, nil
}

// A newFile also syncs its folder once, or a crash could lose the whole file. That
// waits for the first sync, so that a run does not wait for the disk before it starts.
type newFile struct {
	*os.File
	listed sync.Once
}

func (f *newFile) Sync() error {
	f.listed.Do(func() { SyncFolder(filepath.Dir(f.Name())) })
	return f.File.Sync()
}

// Open locks the journal at path, to read it and add to it. It fails with
// [ErrLocked] if the journal has a writer, and with [ErrCopy] if it is a copy.
func Open(path string) (*os.File, error) {
	if isCopy(path) {
		return nil, fmt.Errorf("%s %w", path, ErrCopy)
	}
	return openLocked(path, 0)
}

func openLocked(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|flag, 0o600)
	if err != nil {
		return nil, err
	}
	err = filelock.Lock(f, lockPatience)
	if errors.Is(err, filelock.ErrHeld) {
		err = ErrLocked
	}
	if err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	NoteChange(filepath.Dir(path))
	return f, nil
}

// HasWriter reports whether the journal has a live writer, and whether that is on another
// machine. A copy always counts as having one, since a worker that dies is replaced.
func HasWriter(f *os.File) (live, remote bool) {
	remote = isCopy(f.Name())
	return remote || filelock.IsHeld(f), remote
}

// Mend leaves a journal from [Open] ending in a whole line. It moves the torn
// bytes at its end, if there are any, to a file beside it.
func Mend(f *os.File, torn []byte) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	size := info.Size() - int64(len(torn))
	if len(torn) > 0 {
		aside, err := os.OpenFile(f.Name()+tornSuffix, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(aside, "%s\n", torn)
		if err := errors.Join(err, aside.Close()); err != nil {
			return err
		}
		return os.Truncate(f.Name(), size) // Windows can't truncate through a handle that appends
	}
	var last [1]byte
	if _, err := f.ReadAt(last[:], size-1); err != nil || last[0] == '\n' {
		return err
	}
	_, err = f.WriteString("\n")
	return err
}
