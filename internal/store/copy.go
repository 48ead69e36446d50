package store

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/astralis-go/astralis/journal"
)

// Copy brings the journal file at path up to date with a log. Any number of
// processes may do so at once, since each writes the same bytes to the same place.
func Copy(ctx context.Context, b Bucket, name, path string) error {
	from, size := progress(path)
	var f *os.File
	next, err := scan(ctx, b, name, from, func(segment []byte) (err error) {
		if _, isClaim := epochOf(segment); isClaim {
			return nil
		}
		if f == nil {
			if f, err = openCopy(path); err != nil {
				return err
			}
		}
		_, err = f.WriteAt(segment, size)
		size += int64(len(segment))
		return err
	})
	if f == nil {
		return err
	}
	if err := cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return renameio.WriteFile(path+journal.CopySuffix, fmt.Appendf(nil, "%d %d\n", next, size), 0o600)
}

// progress returns how many segments and bytes a copy is known to hold, which its mark records.
func progress(path string) (segments int, size int64) {
	mark, _ := os.ReadFile(path + journal.CopySuffix) // with none, it holds none
	_, err := fmt.Sscan(string(mark), &segments, &size)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || info.Size() < size {
		return 0, 0
	}
	return segments, size
}

func openCopy(path string) (*os.File, error) {
	if !journal.IsCopy(path) {
		dir := filepath.Dir(path)
		err := cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600), os.WriteFile(path+journal.CopySuffix, nil, 0o600))
		if err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
}
