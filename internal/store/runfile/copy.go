package runfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
)

// copySuffix ends the name of the mark beside a copy. The mark holds how many
// segments and bytes the copy is known to have.
const copySuffix = ".copy"

// ErrCopy means that a journal can't be added to because it is a copy. Its text
// reads on from the journal's path.
var ErrCopy = errors.New("is a copy of a run that is kept elsewhere: give the command the --runs-dir of its database, or --temporal ADDRESS")

// isCopy reports whether the journal at path is the local file of one that other machines write.
func isCopy(path string) bool {
	_, err := os.Stat(path + copySuffix)
	return err == nil
}

// ExtendCopy brings the copy at path up to date. Fetch must give add the lines of each
// segment from the given number on, and return the number of the next. No copy is made
// until there are lines. Any number of processes may extend a copy at once, since each
// writes the same bytes to the same place.
func ExtendCopy(path string, fetch func(from int, add func(lines []byte) error) (next int, err error)) error {
	from, size := progress(path)
	var f *os.File
	next, err := fetch(from, func(lines []byte) (err error) {
		if len(lines) == 0 {
			return nil
		}
		if f == nil {
			if f, err = openCopy(path); err != nil {
				return err
			}
		}
		_, err = f.WriteAt(lines, size)
		size += int64(len(lines))
		return err
	})
	if f == nil {
		return err
	}
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return atomicfile.Write(path+copySuffix, fmt.Appendf(nil, "%d %d\n", next, size), 0o600)
}

// ReplaceCopy gives the copy at path the lines that write writes, all at once.
func ReplaceCopy(path string, write func(io.Writer) error) error {
	if err := markCopy(path); err != nil {
		return err
	}
	draft, err := atomicfile.Create(path, 0o600)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := write(draft); err != nil {
		return err
	}
	return draft.Commit()
}

// progress returns how many segments and bytes a copy is known to hold. That is
// none if it has no mark, or is shorter than its mark says.
func progress(path string) (segments int, size int64) {
	mark, _ := os.ReadFile(path + copySuffix)
	_, err := fmt.Sscan(string(mark), &segments, &size)
	info, statErr := os.Stat(path)
	if err != nil || statErr != nil || info.Size() < size {
		return 0, 0
	}
	return segments, size
}

// markCopy comes before a copy is written, so that the file never passes for a local run.
func markCopy(path string) error {
	if isCopy(path) {
		return nil
	}
	return errors.Join(MakeFolder(filepath.Dir(path)), os.WriteFile(path+copySuffix, nil, 0o600))
}

func openCopy(path string) (*os.File, error) {
	if err := markCopy(path); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
}
