package runfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// changesName is a file in a folder of runs that workers serve. It gets a line with the
	// id of each run that is locked or sent mail, so that they need not look at the others.
	changesName = ".workers/changes"
	// maxChanges is the size at which the file is begun again.
	maxChanges = 16 << 20
)

// NoteChange tells the workers, if there have been any, to look at the run in dir.
// It comes after the change. If it fails, they find that when they next start.
func NoteChange(dir string) {
	path := filepath.Join(filepath.Dir(dir), changesName)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || isLink(filepath.Dir(path)) {
		return // a repository may have put a link there
	}
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = f.WriteString(filepath.Base(dir) + "\n")
		_ = f.Close()
	}
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// Changes follows what [NoteChange] writes in a folder of runs.
type Changes struct {
	Dir string

	// file stays open, so that no later one at its path can pass for it.
	file   *os.File
	info   fs.FileInfo
	offset int64
}

// Next returns the ids of the runs that have changed since the last call. If that is not
// known, as on the first call, all is true.
func (c *Changes) Next() (ids []string, all bool, _ error) {
	path := filepath.Join(c.Dir, changesName)
	if isLink(filepath.Dir(path)) {
		return nil, true, fmt.Errorf("%s is a link: delete it", filepath.Dir(path))
	}
	info, err := os.Lstat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxChanges) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, true, err
		}
		return nil, true, c.open(path)
	}
	if err != nil || !os.SameFile(info, c.info) || info.Size() < c.offset {
		return nil, true, c.open(path)
	}
	if info.Size() == c.offset {
		return nil, false, nil
	}
	lines, err := io.ReadAll(io.NewSectionReader(c.file, c.offset, info.Size()-c.offset))
	if err != nil {
		return nil, false, err
	}
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	c.offset += int64(len(lines))
	return strings.FieldsFunc(string(lines), func(r rune) bool { return r == '\n' }), false, nil
}

// open begins to follow the file from its end, and makes it if need be.
func (c *Changes) open(path string) (err error) {
	c.Forget()
	if _, err := os.Lstat(filepath.Dir(path)); err != nil {
		if err := MakeFolder(filepath.Dir(path)); err != nil {
			return err
		}
	}
	if c.file, err = os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if c.info, err = c.file.Stat(); err != nil {
		return err
	}
	c.offset = c.info.Size()
	return nil
}

// Forget makes the next call of [Changes.Next] like the first.
func (c *Changes) Forget() {
	_ = c.file.Close() // it may be nil
	c.file = nil
	c.info = nil
}
