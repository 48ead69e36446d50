package process

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// Process ids are handed out in order, and cannot come full circle this fast.
	shortLife = 250 * time.Millisecond
	// maxPasses bounds the chase after processes that fork while we look.
	maxPasses = 8

	// Flags in /proc/PID/stat.
	flagExiting = 0x4
	flagKernel  = 0x200000
)

// killStrays kills the descendants of a child that has exited, waits until they
// are gone, and reports whether there were any. It looks only at processes that
// can be newer than the child, which after a short command is few or none.
func (p *Process) killStrays() bool {
	var killed []int
	seen := p.cmd.Process.Pid
	everything := time.Since(p.started) > shortLife
	for range maxPasses {
		newest := newestPID()
		if newest == seen && !everything {
			break
		}
		for _, pid := range allPIDs() {
			mayBeNew := everything || newest < seen || pid > seen
			if mayBeNew && p.owns(pid) && syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed = append(killed, pid)
			}
		}
		seen, everything = newest, false
	}
	p.signalGroup(syscall.SIGKILL)
	awaitGone(killed, time.Second)
	return len(killed) > 0
}

// awaitGone reports whether all the processes ended within the limit.
func awaitGone(pids []int, limit time.Duration) (gone bool) {
	poll(limit, func() bool {
		gone = !slices.ContainsFunc(pids, func(pid int) bool { return statusOf(pid).exists })
		return gone
	})
	return gone
}

// Descendants returns the ids of the child and of the live processes beneath it or in its
// session, parents before their children. Outside Linux it returns none.
func (p *Process) Descendants() []int {
	leader := p.cmd.Process.Pid
	statuses := map[int]status{}
	for _, pid := range allPIDs() {
		statuses[pid] = statusOf(pid)
	}
	var family []int
	children := map[int][]int{}
	for pid, s := range statuses {
		if s.session == leader && statuses[s.parent].session != leader {
			family = append(family, pid)
		} else {
			children[s.parent] = append(children[s.parent], pid)
		}
	}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return family
}

// owns reports whether pid is a live descendant of the child.
func (p *Process) owns(pid int) (owned bool) {
	poll(grace, func() bool {
		s := statusOf(pid)
		if !s.exists || s.flags&(flagExiting|flagKernel) != 0 {
			return true
		}
		if s.session == p.cmd.Process.Pid {
			owned = true
			return true
		}
		environ, err := os.ReadFile(procFile(pid, "environ"))
		owned = bytes.Contains(environ, []byte(p.mark+"\x00"))
		// In the middle of an exec, a process seems to have no environment.
		return err != nil || len(environ) > 0 || !s.busy
	})
	return owned
}

type status struct {
	exists, busy           bool
	parent, session, flags int
}

// statusOf reads /proc/PID/stat. A zombie counts as gone.
func statusOf(pid int) status {
	data, _ := os.ReadFile(procFile(pid, "stat"))
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) < 7 || fields[0] == "Z" {
		return status{}
	}
	parent, _ := strconv.Atoi(fields[1])
	session, _ := strconv.Atoi(fields[3])
	flags, _ := strconv.Atoi(fields[6])
	return status{exists: true, busy: fields[0] == "R" || fields[0] == "D", parent: parent, session: session, flags: flags}
}

// newestPID returns the id that was handed out last, or 0 if that is unknown.
func newestPID() int {
	data, _ := os.ReadFile("/proc/loadavg")
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(data[bytes.LastIndexByte(data, ' ')+1:])))
	return pid
}

// allPIDs returns none if /proc can't be listed.
func allPIDs() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// poll calls done until it returns true, or the limit has passed.
func poll(limit time.Duration, done func() bool) {
	for start := time.Now(); !done() && time.Since(start) < limit; {
		time.Sleep(time.Millisecond)
	}
}
