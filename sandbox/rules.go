package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A rule gives the access to a path and all beneath it. The rule with the
// longest path decides, and what no rule covers is read-only.
type rule struct {
	path   string
	access access
	target string // of an alias, or what is in the place of the host's
}

type access int

const (
	readOnly access = iota
	writable
	hidden   // empty and read-only
	scratch  // empty and writable, for the length of one command
	lasting  // a writable folder of ours, in the place of the host's
	replaced // another file or folder, read-only, in the place of the host's
	alias    // a symlink in a hidden folder
	pinned   // writable, but it cannot be renamed
	covered  // a file that cannot be read, or a socket that cannot be connected to
)

// rules returns those that all commands share: what is concealed, Astralis's own folders, and
// then what is shown again, such as toolchains, the private home and the workspace.
func (s *Sandbox) rules(home string, tools toolchains, own []rule) []rule {
	rules := slices.Concat(s.concealed(), own)
	// Showing one of these whole would undo its hiding.
	tooWide := func(path string) bool {
		return slices.ContainsFunc(rules, func(r rule) bool { return realpath.Within(r.path, path) })
	}
	shown := slices.Clone(tools.paths)
	for _, dir := range append([]string{s.config.project()}, s.config.Added...) {
		shown = append(shown, repositories(dir, s.userHome)...)
	}
	if s.config.Network {
		shown = append(shown, "/etc/resolv.conf") // often a link into /run
	}
	shown = slices.DeleteFunc(shown, func(path string) bool { return !s.trusted(path) || tooWide(realpath.Of(path)) })

	if self, err := os.Executable(); err == nil && !s.trusted(self) {
		shown = append(shown, self) // a command must not replace the program that confines it
	}
	for _, path := range shown {
		rules = append(rules, show(path, readOnly)...)
	}
	rules = append(rules, s.credentialRules(tools.paths)...)
	for _, path := range slices.Concat([]string{home}, s.config.folders(), s.config.Writable) {
		rules = append(rules, show(path, writable)...)
	}
	for _, path := range s.config.ReadOnly {
		rules = append(rules, show(path, readOnly)...)
	}
	if s.config.Origin != "" {
		rules = append(rules, show(s.config.Origin, readOnly)...)
	}
	if link := filepath.Clean(os.Getenv("HOME")); s.userHome != "" && link != s.userHome {
		rules = append(rules, rule{link, alias, s.userHome})
	}
	return simplify(rules)
}

// concealed covers the places that hold credentials, private files and the
// sockets of services, through which a command could act outside the sandbox.
func (s *Sandbox) concealed() (rules []rule) {
	add := func(path string, a access) {
		if filepath.IsAbs(path) && dirs.IsFolder(path) && realpath.Of(path) != "/" {
			rules = append(rules, rule{path: realpath.Of(path), access: a})
		}
	}
	for _, path := range strings.Fields("/home /root /run /mnt /media /var/snap /var/spool /var/lib/lxd /var/lib/incus /Users /Volumes /var/folders") {
		add(path, hidden)
	}
	for _, name := range strings.Fields("HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR CARGO_HOME") {
		if path := os.Getenv(name); s.trusted(path) {
			add(path, hidden)
		}
	}
	for _, path := range []string{os.TempDir(), "/tmp", "/var/tmp"} {
		if s.trusted(path) {
			add(path, scratch)
		}
	}
	return rules
}

// ownRules keeps commands from our settings, keys and journals, even where those
// lie inside the workspace. A command could make a folder that is missing, or move
// the one above it away and make another, so the first is made and the second pinned.
func (s *Sandbox) ownRules() (rules []rule, _ error) {
	writable := s.config.writable()
	for _, path := range dirs.Own() {
		exposed := realpath.Within(path, writable...)
		if exposed && !exists(path) {
			if err := os.MkdirAll(path, 0o700); err != nil {
				return nil, err
			}
		}
		if dirs.IsFolder(path) {
			rules = append(rules, rule{path: path, access: hidden})
		} else if exposed {
			rules = append(rules, rule{path: path, access: readOnly})
		}
		for dir := filepath.Dir(path); realpath.Within(dir, writable...) && !slices.Contains(writable, dir); dir = filepath.Dir(dir) {
			rules = append(rules, rule{path: dir, access: pinned})
		}
	}
	return rules, nil
}

// readOnlyRules take away the right to change anything that the config names.
func (s *Sandbox) readOnlyRules() (rules []rule) {
	for _, path := range s.config.writable() {
		rules = append(rules, rule{path: path, access: readOnly})
	}
	return rules
}

// show returns the rules that make path usable under the name it was given.
func show(path string, a access) []rule {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil
	}
	rules := []rule{{path: target, access: a}}
	for link := filepath.Clean(path); link != "/"; link = filepath.Dir(link) {
		if _, err := os.Readlink(link); err == nil {
			rules = append(rules, rule{filepath.Join(realpath.Of(filepath.Dir(link)), filepath.Base(link)), alias, realpath.Of(link)})
		}
	}
	return rules
}

// accessTo returns what rules, which are in order, give to path.
func accessTo(path string, rules []rule) access {
	for _, r := range slices.Backward(rules) {
		if realpath.Within(path, r.path) {
			return r.access
		}
	}
	return readOnly
}

// simplify puts rules in order, outermost first, and drops those that change
// nothing, since each mount takes time. Of two for one path, the later counts.
func simplify(lists ...[]rule) []rule {
	rules := slices.Concat(lists...)
	slices.Reverse(rules)
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(a.path, b.path) })
	rules = slices.CompactFunc(rules, func(a, b rule) bool { return a.path == b.path })

	var kept []rule
	for _, r := range rules {
		outer := accessTo(r.path, kept)
		if outer == pinned {
			outer = writable
		}
		switch {
		case r.access == outer, outer == alias:
		case r.access == pinned && outer != writable:
		case r.access == alias && isReadable(outer):
		default:
			kept = append(kept, r)
		}
	}
	return kept
}

// repositories returns what git needs to see besides the workspace: the
// checkouts around it, and the main repository of a linked worktree.
func repositories(workspace, home string) (paths []string) {
	for dir := workspace; dir != "/" && dir != home; dir = filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		if !exists(dotGit) {
			continue
		}
		switch {
		case dir == workspace:
		case len(paths) > 0 || exists(filepath.Join(workspace, ".git")):
			paths = append(paths, dotGit) // it may hold a submodule's history
		default:
			paths = append(paths, dir) // without the rest, git would think it deleted
		}
		// A .git file can name any folder, so believe it only if that folder names it back.
		if gitDir := pointee(dotGit); gitDir != "" && pointee(filepath.Join(gitDir, "gitdir")) == dotGit {
			if worktrees := filepath.Dir(gitDir); filepath.Base(worktrees) == "worktrees" {
				paths = append(paths, filepath.Dir(worktrees))
			}
		}
	}
	return paths
}

// pointee returns the real path that one of git's one-line files names, or "".
func pointee(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 8192 {
		return ""
	}
	data, _ := os.ReadFile(file)
	path := strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return realpath.Of(path)
}
