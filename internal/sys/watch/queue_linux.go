package watch

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A queue is an inotify instance. Nothing reads it between polls, so a busy command
// costs us nothing, and at worst makes it overflow.
type queue struct {
	fd     int
	room   int // how many watches it may have
	buffer [16 << 10]byte
}

// openQueue returns nil if the user has no instance left.
func openQueue() *queue {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &queue{fd: fd, room: limit / 2} // the user's editor and servers need watches too
}

// add returns the id of a folder's watch, which is the same for as long as the folder exists.
func (q *queue) add(dir string) (int, error) {
	const files = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE
	const entries = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	const itself = unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	return unix.InotifyAddWatch(q.fd, dir, files|entries|itself|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
}

// drain passes on the events that wait, and reports whether those were all that there have been.
func (q *queue) drain(note func(id int, ended bool)) (complete bool) {
	// A program that writes all the time must not keep us here, so later events are left.
	waiting, err := unix.IoctlGetUint32(q.fd, unix.TIOCINQ)
	complete = err == nil
	for left := int(waiting); left > 0; {
		n, err := unix.Read(q.fd, q.buffer[:])
		if err != nil {
			return false
		}
		left -= n
		for event := q.buffer[:n]; len(event) > 0; {
			id := int32(binary.NativeEndian.Uint32(event))
			mask := binary.NativeEndian.Uint32(event[4:])
			nameLength := binary.NativeEndian.Uint32(event[12:])
			complete = complete && mask&unix.IN_Q_OVERFLOW == 0
			note(int(id), mask&unix.IN_IGNORED != 0)
			event = event[unix.SizeofInotifyEvent+nameLength:]
		}
	}
	return complete
}

func (q *queue) close() { unix.Close(q.fd) }

func isExhausted(err error) bool { return errors.Is(err, unix.ENOSPC) }

const zfsMagic = 0x2fc12fc1

// localSystems are the file systems that change only through this kernel.
var localSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
	unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic,
}

// isLocal is true too of a folder that has just gone, whose watch says so.
func isLocal(dir string) bool {
	var st unix.Statfs_t
	if err := unix.Statfs(dir, &st); err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	return slices.Contains(localSystems, uint32(st.Type))
}
