package walk

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// A ruleSet holds the ignore rules of one folder, and links to those above it.
// The nil set ignores nothing.
type ruleSet struct {
	parent *ruleSet
	rules  []rule
	// A path in the walk becomes relative to this folder by losing prefix, for a
	// folder within the root, or by gaining lead, for one above it.
	prefix, lead string
}

// bearsOnRules reports whether an entry with this name changes the rules in its folder.
func bearsOnRules(name string) bool {
	return name == ".gitignore" || name == ".ignore" || name == ".git"
}

// enter returns the rules in force within dir. A repository starts afresh.
func (s *ruleSet) enter(dir, prefix string) *ruleSet {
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
	return &ruleSet{parent: s, rules: rules, prefix: prefix}
}

// rulesAbove returns the rules that reach the folder root/prefix from those
// above it, as far as the top of its repository or, outside one, the root.
func rulesAbove(root, prefix string) *ruleSet {
	var s *ruleSet
	root = realpath.Of(root)
	top := TopOfRepository(root)
	lead := "" // the path from there to the root
	for dir := root; dir != top; dir = filepath.Dir(dir) {
		lead = filepath.Base(dir) + "/" + lead
	}
	// Going down, paths are relative to top. They are rebased on the root at the end.
	here := ""
	for name := range strings.SplitAfterSeq(lead+prefix, "/") {
		if name == "" {
			break
		}
		s = s.enter(filepath.Join(top, here), here)
		here += name
		if s.ignores(strings.TrimSuffix(here, "/"), true) {
			s = nil // whoever names an ignored folder wants what is in it
		}
	}
	for set := s; set != nil; set = set.parent {
		if below, ok := strings.CutPrefix(set.prefix, lead); ok {
			set.prefix = below
		} else {
			set.prefix, set.lead = "", lead[len(set.prefix):]
		}
	}
	return s
}

// ignores applies git's order: the last matching rule of the nearest folder decides.
func (s *ruleSet) ignores(file string, isDir bool) bool {
	name := file[strings.LastIndexByte(file, '/')+1:]
	for ; s != nil; s = s.parent {
		relative := s.lead + file[len(s.prefix):]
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
	if info, err := os.Stat(git); err != nil {
		return ""
	} else if info.IsDir() {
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
	root   string
	prefix string // of the folder's entries' paths

	once    sync.Once
	set     *ruleSet
	ignored bool // the folder itself, or one above it
}

// RulesOf returns the rules at the root of a tree, which is an absolute path.
func RulesOf(root string) *Rules { return &Rules{root: root} }

// Enter returns the rules within the named folder.
func (r *Rules) Enter(name string) *Rules {
	return &Rules{parent: r, root: r.root, prefix: r.prefix + name + "/"}
}

// Ignores reports whether [Walk] would count the named entry as ignored.
func (r *Rules) Ignores(name string, isDir bool) bool {
	r.once.Do(func() {
		if r.parent == nil {
			r.set = rulesAbove(r.root, "").enter(r.root, "")
			return
		}
		r.ignored = r.parent.Ignores(filepath.Base(r.prefix), true)
		if !r.ignored {
			r.set = r.parent.set.enter(filepath.Join(r.root, r.prefix), r.prefix)
		}
	})
	return r.ignored || r.set.ignores(r.prefix+name, isDir)
}
