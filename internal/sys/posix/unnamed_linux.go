package posix

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// CreateUnnamed makes a file in dir that has no name until link is called. So even
// a power cut leaves nothing of one that was half written. Not every file system can.
func CreateUnnamed(dir *os.Root, mode fs.FileMode) (_ *os.File, link func(name string) error, _ error) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, nil, err
	}
	f, err := dir.OpenFile(".", os.O_WRONLY|unix.O_TMPFILE, mode)
	if err != nil {
		return nil, nil, err
	}
	return f, func(name string) error {
		folder, err := dir.Open(".")
		if err != nil {
			return err
		}
		defer folder.Close()
		self := fmt.Sprint("/proc/self/fd/", f.Fd())
		return unix.Linkat(unix.AT_FDCWD, self, int(folder.Fd()), name, unix.AT_SYMLINK_FOLLOW)
	}, nil
}
