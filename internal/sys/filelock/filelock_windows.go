package filelock

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

const (
	shared    = 0
	exclusive = windows.LOCKFILE_EXCLUSIVE_LOCK
)

// lockedByte lies beyond the end of any file, since Windows lets nobody else read what is locked.
func lockedByte() *windows.Overlapped {
	return &windows.Overlapped{OffsetHigh: math.MaxInt32}
}

func tryLock(f *os.File, kind uint32) error {
	err := windows.LockFileEx(windows.Handle(f.Fd()), kind|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrHeld
	}
	return err
}

func unlock(f *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, lockedByte()) // closing the file does it too
}
