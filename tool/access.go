package tool

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/process"
)

var errSwapped = errors.New("it was replaced after it was checked; try again")

// parent opens the folder that holds the place, making it if asked.
func (p place) parent(create bool) (*os.Root, error) {
	dir, err := os.OpenRoot(p.root)
	if err != nil {
		return nil, err
	}
	names := strings.Split(p.path, "/")
	for _, name := range names[:len(names)-1] {
		next, err := enter(dir, name, create)
		dir.Close()
		if err != nil {
			return nil, err
		}
		dir = next
	}
	return dir, nil
}

// enter opens a folder in dir, which it makes if asked. It refuses a link, even one that is
// swapped in meanwhile.
func enter(dir *os.Root, name string, create bool) (*os.Root, error) {
	if create {
		if err := dir.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	named, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", displayName(name))
	}
	next, err := dir.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := next.Stat("."); err != nil || !os.SameFile(named, opened) {
		next.Close()
		return nil, errSwapped
	}
	return next, nil
}

// open opens a regular file or a folder for reading.
func (p place) open() (*os.File, fs.FileInfo, error) {
	dir, err := p.parent(false)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	// An atomic write between the two looks also changes the file, so look again.
	for range 10 {
		f, info, err := openIn(dir, path.Base(p.path))
		if !errors.Is(err, errSwapped) {
			return f, info, err
		}
	}
	return nil, nil, errSwapped
}

// openIn opens a regular file or a folder in dir. It returns errSwapped for a link, or if the
// file is replaced meanwhile.
func openIn(dir *os.Root, name string) (*os.File, fs.FileInfo, error) {
	named, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, nil, err
	case named.Mode().Type() == fs.ModeSymlink:
		return nil, nil, errSwapped
	case !named.IsDir() && !named.Mode().IsRegular():
		return nil, nil, errors.New("it is a pipe, socket or device")
	}
	f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	opened, err := f.Stat()
	if err != nil || !os.SameFile(named, opened) || opened.Mode().Type() != named.Mode().Type() {
		f.Close()
		return nil, nil, errSwapped
	}
	return f, opened, nil
}

// replace puts data at the place all at once, with the mode, owner and attributes
// of the file that was there, if any. The temporary name is not made from the
// file's, which may already be as long as a name can be.
func (p place) replace(data []byte, old fs.FileInfo) error {
	dir, err := p.parent(true)
	if err != nil {
		return err
	}
	defer dir.Close()
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	temporary := ".astralis-" + rand.Text() + ".tmp"
	defer process.Temporary(p.absolute(path.Join(path.Dir(p.path), temporary)))()
	f, link, err := posix.CreateUnnamed(dir, mode)
	if err != nil {
		link = func(string) error { return nil }
		f, err = dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if old != nil {
		uid, gid := posix.Owner(old)
		_ = f.Chown(-1, gid) // each needs a privilege that the user may lack
		_ = f.Chown(uid, -1)
		if original, _, err := openIn(dir, path.Base(p.path)); err == nil {
			posix.CopyAttributes(original, f)
			original.Close()
		}
		err = errors.Join(err, f.Chmod(old.Mode()))
	}
	err = errors.Join(err, f.Sync())
	if err == nil {
		err = link(temporary)
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	// Syncing takes long enough for someone to save the file meanwhile.
	if now, err := dir.Lstat(path.Base(p.path)); err == nil && !isUnchanged(old, now) {
		return errors.New("it was saved by something else just now, so nothing was written; try again")
	}
	return dir.Rename(temporary, path.Base(p.path))
}

// isUnchanged reports whether a file is as it was. Old is nil if there was none.
func isUnchanged(old, now fs.FileInfo) bool {
	return old != nil && os.SameFile(old, now) && old.Size() == now.Size() && old.ModTime().Equal(now.ModTime())
}
