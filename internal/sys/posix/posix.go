// Package posix holds the system calls of Linux and macOS that package os lacks.
//
// Windows has none of them. Those that a workflow's program refers to are defined
// there too, so that it builds, and each feature that needs one calls [Check] first.
package posix

import (
	"errors"
	"runtime"
	"time"
)

// Check returns an error on Windows, which tells the user what to do instead.
func Check() error {
	if runtime.GOOS == "windows" {
		return errors.New("file tools, commands and the sandbox need Linux or macOS: on Windows, run this in WSL")
	}
	return nil
}

// ClockTick is how far a file's time may lag behind the clock, where times have fractions of a second.
const ClockTick = 20 * time.Millisecond

// A File is a bare descriptor that is open for reading. Setting up an [os.File]
// takes about as long as searching a small file.
type File int
