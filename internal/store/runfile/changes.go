package runfile

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	// changesName is a file in a folder of runs that workers serve. It gets a line with the
	// id of each run that is locked or sent mail, so that they need not look at the others.
	changesName = ".changes"
	// maxChanges is the size at which the file is begun again.
	maxChanges = 16 << 20
)

// NoteChange tells the workers, if there have been any, to look at the run in dir.
// It comes after the change. If it fails, they find that when they next start.
func NoteChange(dir string) {
	path := filepath.Join(filepath.Dir(dir), changesName)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return // a repository may have put a link there
	}
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = f.WriteString(filepath.Base(dir) + "\n")
		_ = f.Close()
	}
}

// Changes follows what [NoteChange] writes in a folder of runs.
type Changes struct {
	Dir string

	file   os.FileInfo
	offset int64
}

// Next returns the ids of the runs that have changed since the last call. If that is not
// known, as on the first call, all is true.
func (c *Changes) Next() (ids []string, all bool, _ error) {
	path := filepath.Join(c.Dir, changesName)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxChanges {
		return nil, true, c.restart(path, err == nil)
	}
	if !os.SameFile(info, c.file) || info.Size() < c.offset {
		c.file = info
		c.offset = info.Size()
		return nil, true, nil
	}
	if info.Size() == c.offset {
		return nil, false, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	lines, err := io.ReadAll(io.NewSectionReader(f, c.offset, info.Size()-c.offset))
	if err != nil {
		return nil, false, err
	}
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	c.offset += int64(len(lines))
	return strings.FieldsFunc(string(lines), func(r rune) bool { return r == '\n' }), false, nil
}

// restart makes an empty file, in place of the one that is there if replace is true.
func (c *Changes) restart(path string, replace bool) error {
	c.file = nil
	c.offset = 0
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	if replace {
		_ = os.Remove(path) // or another worker has
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if os.IsExist(err) {
		return nil // the next call takes up the other worker's
	}
	if err != nil {
		return err
	}
	defer f.Close()
	c.file, err = f.Stat()
	return err
}
