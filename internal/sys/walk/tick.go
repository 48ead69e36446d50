package walk

import (
	"time"

	"golang.org/x/sys/unix"
)

// ClockTick is how far a file's time may lag behind the clock, where times have fractions of a second.
const ClockTick = 20 * time.Millisecond

// TickOf returns how long after a change at that time another could be given the same one.
func TickOf(changed unix.Timespec) time.Duration {
	if changed.Nsec == 0 {
		return 2 * time.Second // the file system keeps no fractions
	}
	return ClockTick
}
