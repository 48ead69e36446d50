package sandbox

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A command that can download needs package caches that it can add to, and must not change the
// user's. So its own start out as links to what the user has. An overlay would need a newer
// bubblewrap, and could not be shared by commands that run at once.

// A packageCache says how to borrow from one of the user's. Its patterns are for a path
// in the cache, or for a name anywhere in it.
type packageCache struct {
	name   string // in a home folder
	whole  string // folders that never change, and so need one link
	left   string // what is not borrowed, such as locks
	copied string // the top of what the package manager rewrites in place
	// marker is the file in the workspace without which copies are not worth their space.
	marker string
}

// Where two kinds of packages are kept, in a home folder.
const (
	goModules     = "go/pkg/mod"
	gradleModules = ".gradle/caches/modules-2"
)

var packageCaches = []packageCache{
	// A list holds only the versions that were downloaded, which would pass for all that there are.
	{name: goModules, whole: "*@v?*", left: "cache/vcs cache/lock list *.lock *.tmp *.tmp-*"},
	{name: ".cargo/registry", whole: "src/*/* index/*/.git", left: "CACHEDIR.TAG", copied: "index/", marker: "Cargo.toml"},
	{name: ".cargo/git", whole: "db/* checkouts/*/*", left: "CACHEDIR.TAG"},
	{name: ".nuget/packages", whole: "*/*"},
}

// borrowPackages brings the caches in the private home up to date with the user's.
// What can't be borrowed is only downloaded again, so failures are passed over.
func (s *Sandbox) borrowPackages(home string, tools toolchains) {
	if !s.config.downloads() {
		return
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return
	}
	defer root.Close()
	for _, cache := range packageCaches {
		if !exists(filepath.Join(s.config.Workspace, cache.marker)) {
			cache.copied = ""
		}
		if source := tools.packages[cache.name]; s.trusted(source) {
			cache.borrow(root, cache.name, source, "")
		}
	}
}

// borrow fills the folder of that name in parent from source, which is at rel in the user's cache.
func (c packageCache) borrow(parent *os.Root, name, source, rel string) {
	theirs, _ := os.ReadDir(source)
	if len(theirs) > 0 {
		_ = parent.MkdirAll(name, 0o700)
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	ours := map[string]fs.FileMode{}
	entries, _ := os.ReadDir(dir.Name()) // a listing through the root would stat each entry
	for _, entry := range entries {
		ours[entry.Name()] = entry.Type()
	}

	for _, entry := range theirs {
		name := entry.Name()
		kind, have := ours[name]
		delete(ours, name)
		if kind == fs.ModeSymlink && c.copied == "" {
			continue // as nearly all are, after the first time
		}
		from, at := filepath.Join(source, name), path.Join(rel, name)
		switch {
		case matchesPath(c.left, at):
		case entry.IsDir() && !matchesPath(c.whole, at):
			c.borrow(dir, name, from, at)
		case entry.Type().IsRegular() && c.copied != "" && strings.HasPrefix(at, c.copied):
			copyIfNewer(dir, name, from)
		case !have:
			_ = dir.Symlink(from, name)
		}
	}
	// A link to what the user has deleted would stand in the way of a download.
	for name, kind := range ours {
		at := path.Join(rel, name)
		switch {
		case kind == fs.ModeSymlink:
			_ = dir.Remove(name)
		case kind.IsDir() && !matchesPath(c.whole, at) && !matchesPath(c.left, at):
			c.borrow(dir, name, filepath.Join(source, name), at)
		}
	}
}

// matchesPath reports whether a path, or its last name, matches one of the patterns.
func matchesPath(patterns, at string) bool {
	return matchesAny(patterns, at) || matchesAny(patterns, path.Base(at))
}

func copyIfNewer(dir *os.Root, name, from string) {
	theirs, err := os.Stat(from)
	if err != nil {
		return
	}
	ours, err := dir.Lstat(name)
	if err != nil || !ours.Mode().IsRegular() || ours.ModTime().Before(theirs.ModTime()) {
		_ = writeFile(dir, name, readText(from))
	}
}
