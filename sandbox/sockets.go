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

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

const (
	// userNames is the socket through which the C library asks SSSD who a user is.
	userNames = "/var/lib/sss/pipes/nss"
	// tooManySockets is how many sockets make a folder be hidden whole. Each mount is slower
	// than the one before, and bwrap refuses 3,000.
	tooManySockets = 200
	maxStarts      = 5
)

// runCovered runs a command with the host's sockets covered. If a socket vanishes before it is
// covered, bwrap fails without starting the command, and is started again.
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
		r.Close()
		if !unstarted {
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
		spared = append(spared, realpath.Of(path))
	}
	for _, path := range socketCandidates() {
		if info, err := os.Stat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
			continue
		}
		path = realpath.Of(path)
		if accessTo(path, rules) == readOnly && !realpath.Within(path, spared...) && reachable(path) {
			covers = append(covers, rule{path: path, access: covered})
		}
	}
	return hideCrowdedFolders(covers, spared)
}

// hideCrowdedFolders hides each folder with too many sockets, deepest first, in place of
// covering them one by one. It leaves a folder at the top, such as /opt, and one that holds a spared path.
func hideCrowdedFolders(covers []rule, spared []string) []rule {
	holdsSpared := func(dir string) bool {
		return slices.ContainsFunc(spared, func(path string) bool { return realpath.Within(path, dir) })
	}
	for {
		crowded := ""
		under := map[string]int{}
		for _, r := range covers {
			for dir := filepath.Dir(r.path); strings.Count(dir, "/") > 1; dir = filepath.Dir(dir) {
				under[dir]++
				if under[dir] == tooManySockets && len(dir) > len(crowded) && !holdsSpared(dir) {
					crowded = dir
				}
			}
		}
		if crowded == "" {
			return covers
		}
		covers = slices.DeleteFunc(covers, func(r rule) bool { return realpath.Within(r.path, crowded) })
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
		uid, gid := posix.Owner(info)
		search := fs.FileMode(0o001)
		if slices.Contains(groups, gid) {
			search = 0o010
		}
		if uid != 0 && info.Mode()&search == 0 {
			return false
		}
	}
	return true
}
