package sandbox

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/process"
)

const (
	// userNames is the socket through which the C library asks SSSD who a user is.
	userNames = "/var/lib/sss/pipes/nss"
	// crowd is how many sockets make a folder be hidden whole. Each mount is slower
	// than the one before, and bwrap refuses 3,000.
	crowd     = 200
	maxStarts = 5
)

// runCovered runs a command with the host's sockets covered. One that goes before
// its turn makes bwrap fail, which is then started again.
func (s *Sandbox) runCovered(ctx context.Context, p *plan, protected []rule, command Command) (process.Exit, error) {
	for starts := 1; ; starts++ {
		covers := s.socketRules(p.rules)
		rules := append(covers, protected...)
		if len(covers) == 0 || starts == maxStarts {
			return s.run(ctx, p, rules, command, nil)
		}
		r, w, err := os.Pipe()
		if err != nil {
			return process.Exit{}, err
		}
		exit, err := s.run(ctx, p, rules, command, w)
		w.Close()
		unstarted := err == nil && exit.Code == 1 && !reportsExit(r)
		if r.Close(); !unstarted {
			return exit, err
		}
	}
}

// reportsExit reads bwrap's status, which has an exit code only if the command began.
func reportsExit(status io.Reader) bool {
	text, err := io.ReadAll(status)
	return err != nil || bytes.Contains(text, []byte(`"exit-code"`))
}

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
		if path = realPath(path); accessTo(path, rules) == readOnly && !dirs.Within(path, spared...) && reachable(path) {
			covers = append(covers, rule{path: path, access: covered})
		}
	}
	return hideCrowds(covers, spared)
}

// hideCrowds puts one rule for a folder in place of a crowd of covers, deepest first.
// It leaves a folder such as /opt, and one that holds a spared path.
func hideCrowds(covers []rule, spared []string) []rule {
	for {
		crowded, under := "", map[string]int{}
		for _, r := range covers {
			for dir := filepath.Dir(r.path); strings.Count(dir, "/") > 1; dir = filepath.Dir(dir) {
				under[dir]++
				if under[dir] == crowd && len(dir) > len(crowded) && !slices.ContainsFunc(spared, func(path string) bool { return dirs.Within(path, dir) }) {
					crowded = dir
				}
			}
		}
		if crowded == "" {
			return covers
		}
		covers = slices.DeleteFunc(covers, func(r rule) bool { return dirs.Within(r.path, crowded) })
		covers = append(covers, rule{path: crowded, access: hidden})
	}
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
