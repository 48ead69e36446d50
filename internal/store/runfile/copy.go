package runfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
)

// copySuffix ends the name of the mark beside a copy. The mark holds how many
// segments and bytes the copy is known to have.
const copySuffix = ".copy"

// ErrCopy means that a journal can't be added to because it is a copy. Its text
// reads on from the journal's path.
var ErrCopy = errors.New("is of a run on Temporal, which only its workers add to: give the command --temporal ADDRESS")

func isCopy(path string) bool {
	_, err := os.Stat(path + copySuffix)
	return err == nil
}

// A Copy is the local file of a journal that other machines write, in segments.
// Any number of processes may extend one at once, since each writes the same
// bytes to the same place.
type Copy struct {
	// Segments is how many the copy was known to hold when it was opened.
	Segments int

	path string
	size int64
	file *os.File // nil until something is appended
}

// OpenCopy returns the copy at path, which is created by the first [Copy.Append].
// One that is shorter than its mark says is written again from the start.
func OpenCopy(path string) *Copy {
	c := &Copy{path: path}
	mark, _ := os.ReadFile(path + copySuffix) // with no mark, it holds nothing
	if _, err := fmt.Sscan(string(mark), &c.Segments, &c.size); err != nil {
		return &Copy{path: path}
	}
	if info, err := os.Stat(path); err != nil || info.Size() < c.size {
		return &Copy{path: path}
	}
	return c
}

// Append adds the lines of the next segment.
func (c *Copy) Append(lines []byte) error {
	if c.file == nil {
		if err := c.open(); err != nil {
			return err
		}
	}
	if _, err := c.file.WriteAt(lines, c.size); err != nil {
		return err
	}
	c.size += int64(len(lines))
	return nil
}

// open puts the mark first, so that the file never passes for a local run.
func (c *Copy) open() (err error) {
	if !isCopy(c.path) {
		if err := MakeFolder(filepath.Dir(c.path)); err != nil {
			return err
		}
		if err := os.WriteFile(c.path+copySuffix, nil, 0o600); err != nil {
			return err
		}
	}
	c.file, err = os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE, 0o600)
	return err
}

// Commit closes the copy, and records that it holds so many segments. It does
// nothing if nothing was appended.
func (c *Copy) Commit(segments int) error {
	if c.file == nil {
		return nil
	}
	if err := errors.Join(c.file.Sync(), c.file.Close()); err != nil {
		return err
	}
	return atomicfile.Write(c.path+copySuffix, fmt.Appendf(nil, "%d %d\n", segments, c.size), 0o600)
}
