package netns

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/sys/process"
)

// The kernel does not announce a new listener. Most servers start soon, so they are
// looked for often at first, and then less.
const (
	firstLook   = 100 * time.Millisecond
	slowestLook = time.Second
)

// WatchPorts tells changed the TCP ports on which a process and its descendants listen,
// in whatever network they are, and lastly none. It returns once the process is done.
// Outside Linux it finds none.
func WatchPorts(p *process.Process, changed func(ports []int)) {
	var all map[string]int
	var ports []int
	for wait := firstLook; ; wait = min(wait+wait/10, slowestLook) {
		select {
		case <-p.Done():
			if len(ports) > 0 {
				changed(nil)
			}
			return
		case <-time.After(wait):
		}
		now := listeners(p.ID())
		if maps.Equal(now, all) {
			continue
		}
		all = now
		if own := portsOf(p.Descendants(), all); !slices.Equal(own, ports) {
			ports = own
			changed(ports)
		}
	}
}

// OwnPorts returns the TCP ports on which anything listens in the network of this process.
func OwnPorts() []int { return slices.Collect(maps.Values(listeners(os.Getpid()))) }

// listeners returns the port of each listening socket in the network of a process,
// by the name that a link to the socket has in /proc.
func listeners(pid int) map[string]int {
	const (
		addressField, stateField, inodeField = 1, 3, 9
		listening                            = "0A"
	)
	found := map[string]int{}
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table)) // the process may have ended
		for line := range strings.Lines(string(text)) {
			fields := strings.Fields(line)
			if len(fields) <= inodeField || fields[stateField] != listening {
				continue
			}
			_, hex, _ := strings.Cut(fields[addressField], ":")
			if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
				found["socket:["+fields[inodeField]+"]"] = int(port)
			}
		}
	}
	return found
}

// portsOf returns, in order, the ports of the listeners that the processes have open.
func portsOf(pids []int, listeners map[string]int) (ports []int) {
	for _, pid := range pids {
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // the pattern is well formed
		for _, link := range links {
			target, _ := os.Readlink(link)
			if port, ok := listeners[target]; ok {
				ports = append(ports, port)
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
