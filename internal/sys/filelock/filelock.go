// Package filelock lets processes, and the goroutines of one, exclude each other
// through a file. A lock keeps nobody from reading or writing the file, and it
// ends with the process that holds it.
package filelock

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld means that someone else holds the lock.
var ErrHeld = errors.New("the file is locked")

const pollInterval = 2 * time.Millisecond

// readWrite opens a lock file for writing too, which an exclusive lock needs on NFS.
var readWrite = flock.SetFlag(os.O_CREATE | os.O_RDWR)

// Acquire locks the file at path, which it creates if need be, until release is
// called. It waits for any other holder, and returns ctx's error if that ends first.
func Acquire(ctx context.Context, path string) (release func(), err error) {
	lock := flock.New(path, readWrite)
	_, err = lock.TryLockContext(ctx, pollInterval)
	return func() { _ = lock.Close() }, err
}

// TryAcquire is [Acquire], but returns [ErrHeld] rather than wait.
func TryAcquire(path string) (release func(), err error) {
	lock := flock.New(path, readWrite)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = ErrHeld
	}
	return func() { _ = lock.Close() }, err
}

// Package flock opens its own file, and on Windows keeps others from reading it. So what
// follows, which is for files that hold data, makes the system calls itself.

// Lock locks an open file until it is closed. It returns [ErrHeld] if someone
// else still holds the lock once patience has run out. A file that others test
// with [IsHeld] needs some patience, since the test takes the lock for an instant.
func Lock(f *os.File, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for {
		err := tryLock(f, exclusive)
		if !errors.Is(err, ErrHeld) || !time.Now().Before(deadline) {
			return err
		}
		time.Sleep(pollInterval)
	}
}

// IsHeld reports whether someone holds the lock on the file. The caller must not
// have locked f itself. Two such tests don't disturb each other.
func IsHeld(f *os.File) bool {
	err := tryLock(f, shared)
	if err == nil {
		unlock(f)
	}
	return errors.Is(err, ErrHeld)
}
