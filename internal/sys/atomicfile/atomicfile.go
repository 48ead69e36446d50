// Package atomicfile replaces a file in one move, so that a reader, or a crash,
// finds either all of the old contents or all of the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write is [os.WriteFile] in one move. A file that is there keeps its
// permissions, and a symbolic link is replaced rather than followed.
func Write(path string, data []byte, perm fs.FileMode) error {
	f, err := Create(path, perm)
	if err != nil {
		return err
	}
	defer f.Discard()
	if old, err := os.Lstat(path); err == nil && old.Mode().IsRegular() {
		if err := f.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// A Draft is a hidden file beside the one that it is to replace.
type Draft struct {
	*os.File
	path string
}

// Create starts a draft for path. The caller defers [Draft.Discard].
func Create(path string, perm fs.FileMode) (*Draft, error) {
	dir, name := filepath.Split(path)
	f, err := os.OpenFile(dir+"."+name+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	return &Draft{File: f, path: path}, nil
}

// Commit syncs the draft and puts it in its place. On an error the old file stays.
func (d *Draft) Commit() error {
	if err := errors.Join(d.Sync(), d.Close()); err != nil {
		return err
	}
	return os.Rename(d.Name(), d.path)
}

// Discard removes the draft. It has no effect after a [Draft.Commit] that succeeded.
func (d *Draft) Discard() {
	_ = d.Close()
	_ = os.Remove(d.Name()) // at worst a hidden file stays
}
