//go:build unix

package posix

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// StatOf describes the file that a path leads to.
func StatOf(path string) (Stat, error) {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	return convert(&st), err
}

// Lstat describes an entry of the folder f. It follows no link.
func (f File) Lstat(name string) (Stat, error) {
	var st unix.Stat_t
	err := unix.Fstatat(int(f), name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return convert(&st), err
}

// CheckEnter returns an error if the user may not pass through a folder in the folder f.
func (f File) CheckEnter(name string) error { return unix.Faccessat(int(f), name, unix.X_OK, 0) }

func convert(st *unix.Stat_t) Stat {
	mode := fs.FileMode(st.Mode).Perm()
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if st.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= bit
		}
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return Stat{mode, int(st.Nlink), Stamp{st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()}}
}
