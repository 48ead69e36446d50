package treecopy

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file that has the blocks, mode and times of source, and reports whether it could.
func clone(source fs.File, into *os.Root, name string) bool {
	file, onDisk := source.(*os.File)
	if !onDisk {
		return false
	}
	dir, err := into.Open(".")
	if err != nil {
		return false
	}
	defer dir.Close()
	return unix.Fclonefileat(int(file.Fd()), int(dir.Fd()), name, 0) == nil
}
