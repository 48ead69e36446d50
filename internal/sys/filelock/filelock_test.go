//go:build unix

package filelock_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/sys/filelock"
)

func open(t *testing.T, path string) *os.File {
	t.Helper()
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func TestOneHolderAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	release, err := filelock.Acquire(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := filelock.TryAcquire(path); !errors.Is(err, filelock.ErrHeld) {
		t.Errorf("TryAcquire: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := filelock.Acquire(ctx, path); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Acquire: %v", err)
	}
	f := open(t, path)
	if err := filelock.Lock(f, 10*time.Millisecond); !errors.Is(err, filelock.ErrHeld) || !filelock.IsHeld(f) {
		t.Errorf("Lock: %v, IsHeld: %v", err, filelock.IsHeld(f))
	}
	time.AfterFunc(10*time.Millisecond, release)
	if err := filelock.Lock(f, time.Minute); err != nil {
		t.Errorf("after the release: %v", err)
	}
}

func TestIsHeldLeavesNoLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	if filelock.IsHeld(open(t, path)) {
		t.Error("a new file is held")
	}
	if err := filelock.Lock(open(t, path), 0); err != nil {
		t.Error(err)
	}
}

// Other releases lock the same files with flock(2).
func TestExcludesFlock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	other := int(open(t, path).Fd())
	release, err := filelock.TryAcquire(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Flock(other, syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("flock of a locked file: %v", err)
	}
	release()
	if err := syscall.Flock(other, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		t.Fatal(err)
	}
	if _, err := filelock.TryAcquire(path); !errors.Is(err, filelock.ErrHeld) {
		t.Errorf("TryAcquire after flock: %v", err)
	}
}
