package walk

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// A ruleSet holds the ignore rules of one folder, and links to those above it.
// The nil set ignores nothing. All its paths are real, and those of folders end in a slash.
type ruleSet struct {
	parent *ruleSet
	rules  []rule
	dir    string
}

// bearsOnRules reports whether an entry with this name changes the rules in its folder.
func bearsOnRules(name string) bool {
	return name == ".gitignore" || name == ".ignore" || name == ".git"
}

// enter returns the rules in force within dir. A repository starts afresh.
func (s *ruleSet) enter(dir string) *ruleSet {
	var rules []rule
	if git := GitDir(dir); git != "" {
		s = nil
		rules = parseRules(userExcludes(dir, git) + "\n" + readText(filepath.Join(git, "info", "exclude")))
	}
	for _, name := range []string{".gitignore", ".ignore"} {
		rules = append(rules, parseRules(readText(filepath.Join(dir, name)))...)
	}
	if len(rules) == 0 {
		return s
	}
	return &ruleSet{parent: s, rules: rules, dir: dir}
}

// rulesAbove returns the rules that reach dir from the folders above it, as far as the top of
// the repository that root is in or, outside one, as far as root.
func rulesAbove(root, dir string) *ruleSet {
	var s *ruleSet
	here := withSlash(TopOfRepository(filepath.Clean(root)))
	for len(here) < len(dir) {
		name, _, _ := strings.Cut(dir[len(here):], "/")
		s = s.enter(here)
		if s.ignores(here+name, true) {
			s = nil // whoever names an ignored folder wants what is in it
		}
		here += name + "/"
	}
	return s
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }

// ignores applies git's order: the last matching rule of the nearest folder decides.
func (s *ruleSet) ignores(file string, isDir bool) bool {
	name := file[strings.LastIndexByte(file, '/')+1:]
	for ; s != nil; s = s.parent {
		relative := file[len(s.dir):]
		for i := len(s.rules) - 1; i >= 0; i-- {
			r, subject := &s.rules[i], name
			if r.anchored {
				subject = relative
			}
			if (isDir || !r.dirOnly) && r.matches(subject) {
				return !r.negated
			}
		}
	}
	return false
}

// TopOfRepository returns the top of the repository that an absolute, clean path
// is in, or the path itself if it is in none.
func TopOfRepository(start string) string {
	for dir := start; ; dir = filepath.Dir(dir) {
		if GitDir(dir) != "" {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return start
		}
	}
}

// GitDir returns the folder that holds the history, hooks and settings of the
// repository whose top is dir, or "" if dir is not the top of one.
func GitDir(dir string) string {
	git := filepath.Join(dir, ".git")
	if info, err := os.Stat(git); err == nil && info.IsDir() {
		return git
	}
	follow := func(from, to string) string {
		if to = strings.TrimSpace(to); filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(from, to)
	}
	linked, ok := strings.CutPrefix(readText(git), "gitdir:") // a worktree or a submodule
	if !ok {
		return ""
	}
	git = follow(dir, linked)
	return follow(git, readText(filepath.Join(git, "commondir")))
}

const maxIgnoreFileBytes = 4 << 20

// readText returns nothing for a file that is absent, unreadable or, as in git, a link.
func readText(name string) string {
	f, err := os.OpenFile(name, os.O_RDONLY|posix.NoFollow|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(f, maxIgnoreFileBytes))
	text, _ := textfile.Clean(data)
	return string(text)
}

// Rules says what is ignored in one folder, for a caller that goes through a
// tree by itself. No ignore file is read until an answer depends on it.
type Rules struct {
	parent *Rules
	dir    string // as in a ruleSet

	once    sync.Once
	set     *ruleSet
	ignored bool // the folder itself, or one above it
}

// RulesOf returns the rules at the root of a tree, which is a real path.
func RulesOf(root string) *Rules { return &Rules{dir: withSlash(root)} }

// Enter returns the rules within the named folder.
func (r *Rules) Enter(name string) *Rules {
	return &Rules{parent: r, dir: r.dir + name + "/"}
}

// Ignores reports whether [Walk] would count the named entry as ignored.
func (r *Rules) Ignores(name string, isDir bool) bool {
	r.once.Do(func() {
		if r.parent == nil {
			r.set = rulesAbove(r.dir, r.dir).enter(r.dir)
			return
		}
		r.ignored = r.parent.Ignores(path.Base(r.dir), true)
		if !r.ignored {
			r.set = r.parent.set.enter(r.dir)
		}
	})
	return r.ignored || r.set.ignores(r.dir+name, isDir)
}
