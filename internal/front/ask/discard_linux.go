package ask

import "golang.org/x/sys/unix"

// DiscardInput drops what has been typed at a terminal and not yet read.
func DiscardInput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
