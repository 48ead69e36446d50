//go:build unix

package posix

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// A Stat describes a file. Unlike an [fs.FileInfo], it costs no allocation.
type Stat struct {
	// Mode has the type of a folder or a link, and [fs.ModeIrregular] for all else that is not a regular file.
	Mode  fs.FileMode
	Links int // how many hard links it has
	Stamp
}

// A Stamp differs after any change to its file, unless [Stamp.IsRecent] was true of it.
type Stamp struct {
	Inode uint64
	Size  int64
	// Modified is when the contents last changed, and Changed when anything did, in nanoseconds.
	Modified, Changed int64
}

// IsRecent reports whether a change after now could fall in the same tick of the
// file system's clock as the last one did, and so leave the stamp as it is.
func (s Stamp) IsRecent(now time.Time) bool {
	tick := ClockTick
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // the file system keeps no fractions
	}
	return s.Changed >= now.Add(-tick).UnixNano()
}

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
