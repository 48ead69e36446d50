// Package posix holds the system calls of Linux and macOS that package os lacks.
//
// Windows has none of them. They are defined there only so that programs build,
// and each feature that needs one calls [Check] first.
package posix

import (
	"errors"
	"io/fs"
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
