package walk

import (
	"path/filepath"
	"sync"
)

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
