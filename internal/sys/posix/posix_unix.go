//go:build unix

package posix

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// NoFollow is the flag that makes opening a symbolic link fail.
const NoFollow = unix.O_NOFOLLOW

// Open opens a file in the folder f. It follows no link, and does not wait if
// the file has become a named pipe.
func (f File) Open(name string) (File, error) { return f.open(name, unix.O_NONBLOCK) }

// OpenFolder opens a folder in the folder f. It follows no link.
func (f File) OpenFolder(name string) (File, error) { return f.open(name, unix.O_DIRECTORY) }

func (f File) open(name string, flags int) (File, error) {
	fd, err := uninterrupted(func() (int, error) {
		return unix.Openat(int(f), name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
	return File(fd), err
}

// Read implements [io.Reader].
func (f File) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(int(f), p) })
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

// Close must be called exactly once.
func (f File) Close() error { return unix.Close(int(f)) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// Inherited returns a descriptor that the parent process passed to this one. Our
// own children do not inherit it, and reading it holds no thread.
func Inherited(fd int, name string) *os.File {
	unix.CloseOnExec(fd)
	_ = unix.SetNonblock(fd, true) // it works either way
	return os.NewFile(uintptr(fd), name)
}

// NewSession returns the attributes of a child that leads a session of its own,
// and so has no terminal and gets none of the terminal's signals.
func NewSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// SignalGroup signals a process group, and reports whether it had a member.
func SignalGroup(leader int, sig syscall.Signal) bool { return unix.Kill(-leader, sig) == nil }

// Owner returns the user and the group that own a file.
func Owner(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

// HasOtherNames reports whether a regular file has more than one hard link.
func HasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// IsClosed reports whether a folder is another user's, and can at most be passed
// through, as /home is on some systems.
func IsClosed(folder string) bool {
	var stat unix.Stat_t
	if unix.Stat(folder, &stat) != nil || int(stat.Uid) == os.Geteuid() {
		return false
	}
	return unix.Access(folder, unix.R_OK) != nil
}

// CopyAttributes copies the extended attributes that the user may set. On Linux
// they include the ACL, without which a file's mode can give its group more.
func CopyAttributes(from, to *os.File) {
	source, target := int(from.Fd()), int(to.Fd())
	_ = unix.Fremovexattr(target, "system.posix_acl_access") // the one that the folder gave it
	buf := make([]byte, 64<<10)
	size, _ := unix.Flistxattr(source, buf)
	for name := range strings.SplitSeq(string(buf[:max(size, 0)]), "\x00") {
		// These vouch for the old content, and a write in place would drop or redo them too.
		if name == "security.capability" || name == "security.ima" || name == "security.evm" {
			continue
		}
		if size, err := unix.Fgetxattr(source, name, buf); err == nil {
			_ = unix.Fsetxattr(target, name, buf[:size], 0)
		}
	}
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
