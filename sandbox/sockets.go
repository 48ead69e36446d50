package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// userNames is the socket through which the C library asks SSSD who a user is.
const userNames = "/var/lib/sss/pipes/nss"

// socketRules covers the host's sockets that rules leave in sight, since neither a
// read-only mount nor a network namespace stops a connection to one. Those in the
// workspace, or in a path that the config names, are there to be used.
func (s *Sandbox) socketRules(rules []rule) (covers []rule) {
	spared := append(s.config.writable(), userNames, "/dev", "/proc") // a command has its own of the last two
	for _, path := range s.config.ReadOnly {
		spared = append(spared, realPath(path))
	}
	for _, path := range socketCandidates() {
		if info, err := os.Stat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
			continue
		}
		if path = realPath(path); accessTo(path, rules) == readOnly && !within(path, spared...) && reachable(path) {
			covers = append(covers, rule{path: path, access: covered})
		}
	}
	return covers
}

// socketCandidates lists the paths that sockets are bound to, and what is mounted
// from elsewhere, which is how a container gets a socket of its host's.
// Outside Linux there are none, and Seatbelt refuses them all.
func socketCandidates() (paths []string) {
	for line := range strings.Lines(readText("/proc/net/unix")) {
		if _, path, ok := strings.Cut(line, " /"); ok {
			paths = append(paths, "/"+strings.TrimSuffix(path, "\n"))
		}
	}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(readText("/proc/self/mountinfo")) {
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 && fields[3] != "/" {
			paths = append(paths, unescape.Replace(fields[4]))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// reachable reports whether the folders above path let a command through. Root
// has no privilege in the sandbox, and bwrap fails on a path that it can't get to.
func reachable(path string) bool {
	if os.Geteuid() != 0 {
		return true
	}
	groups, _ := os.Getgroups()
	groups = append(groups, os.Getegid())
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil {
			return false
		}
		owner, search := info.Sys().(*syscall.Stat_t), fs.FileMode(0o001)
		if slices.Contains(groups, int(owner.Gid)) {
			search = 0o010
		}
		if owner.Uid != 0 && info.Mode()&search == 0 {
			return false
		}
	}
	return true
}
