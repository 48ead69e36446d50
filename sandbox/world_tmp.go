package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/tempdir"
)

// A Scratch is a folder for a world's temporary files.
type Scratch struct {
	// Name is the path at which the world's commands find it, such as /tmp.
	Name string
	// Path is the real path at which we do.
	Path string
}

// scratchNames are those of the folders that a world has its own of.
var scratchNames = []string{"/tmp", "/var/tmp"}

// Tmp returns the world's /tmp. On macOS, which can't put a folder in the place of
// another, its name is its path, and commands find that in TMPDIR.
func (w *World) Tmp() (Scratch, error) {
	space, err := w.scratchSpace()
	if err != nil {
		return Scratch{}, err
	}
	return space.folder("/tmp"), nil
}

// Scratch returns the scratch folder in which a clean, absolute path lies, if it does.
// The path is as a command would name it, or else the real one.
func (w *World) Scratch(path string) (Scratch, bool) {
	w.mu.Lock()
	space := w.scratch
	w.mu.Unlock()
	for _, name := range scratchNames {
		if space != nil && realpath.Within(path, space.folder(name).Path) {
			return Scratch{Name: space.folder(name).Path, Path: space.folder(name).Path}, true
		}
		if realpath.Within(path, name) && w.replaces(name, path) {
			space, err := w.scratchSpace()
			if err != nil {
				return Scratch{}, false
			}
			return space.folder(name), true
		}
	}
	return Scratch{}, false
}

// replaces reports whether commands find a path in the scratch folder with the given
// name, and not in something that is mounted there, such as a workspace under /tmp.
func (w *World) replaces(name, path string) bool {
	if runtime.GOOS != "linux" || w.box == nil || realpath.Within(path, w.box.config.folders()...) {
		return false
	}
	p, err := w.box.ready()
	if err != nil {
		return false
	}
	return accessTo(name, p.rules) == scratch && !realpath.Within(path, mountedIn(name, p.rules)...)
}

// mountedIn returns the entries of a folder at or beneath which rules put something.
func mountedIn(dir string, rules []rule) (entries []string) {
	for _, r := range rules {
		if rest, ok := strings.CutPrefix(r.path, dir+"/"); ok {
			first, _, _ := strings.Cut(rest, "/")
			entries = append(entries, filepath.Join(dir, first))
		}
	}
	return slices.Compact(entries)
}

// A scratchSpace holds a world's scratch folders. It is in the cache folder,
// since the host's /tmp may be in memory.
type scratchSpace struct {
	dir    string
	remove func()
}

func (w *World) scratchSpace() (*scratchSpace, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, errWorldClosed
	}
	if w.scratch == nil {
		space, err := newScratchSpace()
		if err != nil {
			return nil, fmt.Errorf("no folder could be made for temporary files: %w", err)
		}
		w.scratch = space
	}
	return w.scratch, nil
}

// newScratchSpace makes a space, which is removed even if this process is killed.
func newScratchSpace() (*scratchSpace, error) {
	spaces, err := dirs.Cache("scratch")
	if err != nil {
		return nil, err
	}
	s := new(scratchSpace)
	if s.dir, s.remove, err = tempdir.New(spaces); err != nil {
		return nil, err
	}
	for _, name := range scratchNames {
		err = errors.Join(err, os.MkdirAll(s.folder(name).Path, 0o700))
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *scratchSpace) folder(name string) Scratch {
	path := filepath.Join(s.dir, name)
	if runtime.GOOS != "linux" {
		name = path
	}
	return Scratch{Name: name, Path: path}
}

// addTo returns a plan whose commands have the space's folders.
func (s *scratchSpace) addTo(p plan) plan {
	if runtime.GOOS != "linux" {
		tmp := s.folder("/tmp").Path
		p.rules = simplify(p.rules, []rule{{path: tmp, access: writable}})
		p.env = append(slices.Clip(p.env), "TMPDIR="+tmp)
		return p
	}
	var own []rule
	for _, name := range scratchFolders(p.rules) {
		own = append(own, rule{path: name, access: lasting, target: s.folder(name).Path})
	}
	p.rules = simplify(p.guardedRules, own) // of two rules for one path, the later counts
	return p
}

// scratchFolders returns those of the scratch folders that the rules keep apart from the host's.
func scratchFolders(rules []rule) (names []string) {
	for _, name := range scratchNames {
		if slices.Contains(rules, rule{path: name, access: scratch}) {
			names = append(names, name)
		}
	}
	return names
}

// guardScratch also hides each entry of a scratch folder that has a mount beneath it.
// Else a command could put a link on the way to where the next has its workspace mounted.
func guardScratch(rules []rule) []rule {
	var guards []rule
	for _, name := range scratchFolders(rules) {
		for _, entry := range mountedIn(name, rules) {
			guards = append(guards, rule{path: entry, access: hidden})
		}
	}
	return simplify(guards, rules)
}
