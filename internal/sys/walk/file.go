package walk

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// A File is open for reading. It is a bare descriptor, because setting up an
// [os.File] takes about as long as searching a small file.
type File int

func (f *folder) open(name string, flags int) (File, error) {
	if flags&unix.O_DIRECTORY == 0 {
		flags |= unix.O_NONBLOCK // it may have become a named pipe since it was listed
	}
	fd, err := uninterrupted(func() (int, error) {
		return unix.Openat(f.fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: f.prefix + name, Err: err}
	}
	return File(fd), nil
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
