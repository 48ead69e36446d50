package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/git"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A command that can download needs package caches that it can add to, and must not change the
// user's. So its own start out as links to what the user has. An overlay would need a newer
// bubblewrap, and could not be shared by commands that run at once.

// A packageCache says how to borrow from one of the user's. Its patterns are for a path in the
// cache, for a name anywhere in it or, with a final slash, for all that is in a folder at its top.
type packageCache struct {
	name   string // in a home folder
	part   string // the only folder in it that is borrowed
	whole  string // folders that never change, and so need one link
	left   string // files that are not borrowed, such as locks
	copied string // files that the package manager writes in place
	// marker, if set, names the file without which a project has no use for the cache.
	marker string
}

// Where some kinds of packages are kept, in a home folder.
const (
	goModules     = "go/pkg/mod"
	cargoClones   = ".cargo/git"
	mavenPackages = ".m2/repository"
	gradleModules = ".gradle/caches/modules-2"
)

var packageCaches = []packageCache{
	// Go unpacks the archives again, since it does not take a link for a module's folder.
	{name: goModules, part: "cache/download", left: "list *.lock *.partial *.tmp", copied: "*.ziphash", marker: "go.mod"},
	{name: ".cargo/registry", whole: "src/*/* index/*/.git", left: "CACHEDIR.TAG", copied: "index/", marker: "Cargo.toml"},
	{name: cargoClones, part: "checkouts", whole: "*/*"},
	{name: ".nuget/packages", whole: "*/*"},
}

// BorrowPackages lets commands that can download use the packages that the user has downloaded
// by now. The first command does so by itself: call this to spare it the wait, or to catch up later.
// It reports no failure, since what is not borrowed is only downloaded again.
func (s *Sandbox) BorrowPackages(ctx context.Context) {
	p, err := s.ready()
	if err != nil || !s.config.downloads() {
		return
	}
	s.borrowing.Lock()
	defer s.borrowing.Unlock()
	for _, cache := range slices.Concat(packageCaches, s.gitDependencies(p.packages[cargoClones])) {
		source := p.packages[cache.name]
		if cache.marker != "" && exists(source) && !s.projectHas(ctx, cache.marker) {
			continue
		}
		// One that has been made since the plan is hidden from commands.
		if s.trusted(source) && (!exists(source) || isReadable(accessTo(realpath.Of(source), p.rules))) {
			cache.update(ctx, p.home, filepath.Join(source, cache.part))
		}
	}
	s.borrowed.Store(ctx.Err() == nil)
}

// projectHas reports whether a file of that name is at the top of a folder that commands may
// change, above it, just beneath it, or anywhere in it if git tracks the file.
func (s *Sandbox) projectHas(ctx context.Context, name string) bool {
	for _, top := range s.config.folders() {
		for dir := top; dir != "/"; dir = filepath.Dir(dir) {
			if exists(filepath.Join(dir, name)) {
				return true
			}
		}
		entries, _ := os.ReadDir(top)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return exists(filepath.Join(top, e.Name(), name)) }) {
			return true
		}
		runner := git.Runner{Dir: top, Writable: s.config.writable()}
		if tracked, _ := git.Output(runner.Command(ctx, nil, "ls-files", "--", "*/"+name)); tracked != "" {
			return true
		}
	}
	return false
}

// gitDependencies returns those of Cargo's clones that the workspace's lock file names.
// They are copied, since Cargo fetches into them and its git passes over links.
func (s *Sandbox) gitDependencies(clones string) (caches []packageCache) {
	lockFile := filepath.Join(s.config.Workspace, "Cargo.lock")
	if info, err := os.Lstat(lockFile); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	locked := strings.NewReplacer(".git", "", "?", "#").Replace(strings.ToLower(readText(lockFile)))
	entries, _ := os.ReadDir(filepath.Join(clones, "db"))
	for _, entry := range entries {
		repository := entry.Name()[:max(strings.LastIndex(entry.Name(), "-"), 0)] // before a hash
		if strings.Contains(locked, "/"+strings.ToLower(repository)+"#") {
			caches = append(caches, packageCache{name: cargoClones, part: "db/" + entry.Name(), left: "FETCH_HEAD *.lock", copied: "*"})
		}
	}
	return caches
}

// update borrows from source, unless none of its folders has changed since the last time.
// The record of that lies beside the home, where no command can reach it.
func (c packageCache) update(ctx context.Context, home, source string) {
	name := path.Join(c.name, c.part)
	record := "borrowed-" + strings.ReplaceAll(name, "/", "-")
	heading := fmt.Sprintln(c, source)
	stamps, found := strings.CutPrefix(readText(filepath.Join(home, "..", record)), heading)
	if found && areCurrent(stamps) {
		return
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return
	}
	defer root.Close()
	l := loan{packageCache: c}
	l.fill(ctx, root, name, source, "")
	l.stamps.WriteString(stamp(filepath.Join(home, name))) // a command may clean the cache
	if beside, err := os.OpenRoot(filepath.Dir(home)); err == nil {
		defer beside.Close()
		if ctx.Err() == nil {
			_ = writeFile(beside, record, heading+l.stamps.String())
		}
	}
}

// stamp returns a line with a folder's path and the time of its last change.
func stamp(dir string) string {
	var changed int64
	if info, err := os.Stat(dir); err == nil {
		changed = info.ModTime().UnixNano()
	}
	return strconv.FormatInt(changed, 10) + " " + dir + "\n"
}

func areCurrent(stamps string) bool {
	for line := range strings.Lines(stamps) {
		if _, dir, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); stamp(dir) != line {
			return false
		}
	}
	return true
}

// A loan is one pass over a cache of the user's.
type loan struct {
	packageCache
	stamps strings.Builder // of the folders that it has read
}

// fill borrows for the folder of that name in parent from source, which is at rel in the user's cache.
func (l *loan) fill(ctx context.Context, parent *os.Root, name, source, rel string) {
	if ctx.Err() != nil {
		return
	}
	l.stamps.WriteString(stamp(source))
	theirs, err := os.ReadDir(source)
	if err == nil {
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
		_, have := ours[name]
		delete(ours, name)
		from, at := filepath.Join(source, name), path.Join(rel, name)
		switch {
		case entry.IsDir() && !matchesPath(l.whole, at):
			l.fill(ctx, dir, name, from, at)
		case matchesPath(l.left, at):
		case entry.Type().IsRegular() && matchesPath(l.copied, at):
			copyIfNewer(dir, name, from)
		case !have:
			_ = dir.Symlink(from, name)
		}
	}
	// A link to what the user has deleted would stand in the way of a download.
	for name, kind := range ours {
		switch at := path.Join(rel, name); {
		case kind == fs.ModeSymlink:
			_ = dir.Remove(name)
		case kind.IsDir() && !matchesPath(l.whole, at):
			l.fill(ctx, dir, name, filepath.Join(source, name), at)
		}
	}
}

// matchesPath reports whether a path, its last name or its first folder matches one of the patterns.
func matchesPath(patterns, at string) bool {
	top := at[:strings.Index(at, "/")+1]
	return matchesAny(patterns, at) || matchesAny(patterns, path.Base(at)) || matchesAny(patterns, top)
}

func copyIfNewer(dir *os.Root, name, from string) {
	theirs, err := os.Stat(from)
	if err != nil {
		return
	}
	ours, err := dir.Lstat(name)
	if err != nil || !ours.Mode().IsRegular() || ours.ModTime().Before(theirs.ModTime()) {
		_ = replace(dir, name, func(temp string) error { return copyFile(dir, temp, from) })
	}
}

func copyFile(dir *os.Root, name, from string) error {
	theirs, err := os.Open(from)
	if err != nil {
		return err
	}
	defer theirs.Close()
	ours, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(ours, theirs)
	return errors.Join(err, ours.Close())
}
