package process

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// drainRounds lets a process that ignores SIGTERM be killed, and the filters after it finish.
	drainRounds = 3
	// drainPatience is how long each round waits for the processes to end.
	drainPatience = time.Second
)

// drain ends the child's pipelines from their start, so that a filter such as tail sees its
// input end, and prints what it has. A shell is signalled before its children, and so
// does not go on to its next command.
func (p *Process) drain() {
	asked := map[int]bool{}
	for range drainRounds {
		family := slices.DeleteFunc(p.Descendants(), isInit)
		for _, pid := range sources(family) {
			signal := syscall.SIGTERM
			if asked[pid] {
				signal = syscall.SIGKILL
			}
			asked[pid] = true
			_ = syscall.Kill(pid, signal) // it may have just ended
		}
		if awaitGone(family, drainPatience) {
			return
		}
	}
}

// sources returns those of the processes that do not read another one's output.
func sources(pids []int) []int {
	written := map[string]bool{}
	for _, pid := range pids {
		written[pipeAt(pid, "1")] = true
		written[pipeAt(pid, "2")] = true
	}
	delete(written, "")
	return slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return written[pipeAt(pid, "0")] })
}

// pipeAt returns the name of the pipe that a process has open as fd, or nothing if that is no pipe.
func pipeAt(pid int, fd string) string {
	name, _ := os.Readlink(procFile(pid, "fd/"+fd))
	if !strings.HasPrefix(name, "pipe:") {
		return ""
	}
	return name
}

// isInit reports whether a process is the first of a namespace, whose end is that of all the others.
func isInit(pid int) bool {
	status, _ := os.ReadFile(procFile(pid, "status"))
	first, _ := regexp.Match(`\nNSpid:.*\t1\n`, status)
	return first
}
