package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/astralis-go/astralis/internal/sys/walk"
)

// Ls returns the tool "ls", which lists one folder.
func Ls() Tool {
	return fileTool("ls", "List a folder (default: the workspace), hidden entries too. Folders end in /.", ls)
}

type lsArgs struct {
	Path string `json:"path,omitzero"`
	paging
}

func ls(_ context.Context, at place, args lsArgs) (Result, error) {
	f, info, err := at.open()
	if err != nil {
		return Result{}, err
	}
	defer f.Close()
	if !info.IsDir() {
		return Result{}, errors.New("it is a file; use read")
	}
	entries, err := f.ReadDir(-1)
	if err != nil {
		return Result{}, err
	}
	var names []string
	var left omissions
	for _, e := range entries {
		switch name := path.Join(at.path, e.Name()); {
		case at.omission(name, e.IsDir()) == Excluded:
			left.add(Excluded, name)
		case e.IsDir():
			names = append(names, e.Name()+"/")
		default:
			names = append(names, e.Name())
		}
	}
	slices.Sort(names)
	return listResult(at, names, args.paging, "entries", &left)
}

// Find returns the tool "find", which lists the files that match a glob and are
// not ignored.
func Find() Tool {
	return fileTool("find", "Find files by glob, below path (default: the workspace). Skips what git ignores.", find)
}

type findArgs struct {
	Pattern string `json:"pattern" jsonschema_description:"Such as src/**/*.{ts,js}; with no /, it matches names at any depth"`
	Path    string `json:"path,omitzero"`
	paging
}

func find(ctx context.Context, at place, args findArgs) (Result, error) {
	s, err := newFileSearch(at, args.Pattern, "")
	if err != nil {
		return Result{}, err
	}
	var mu sync.Mutex
	var names []string
	err = s.walk(ctx, func(e walk.Entry) error {
		mu.Lock()
		defer mu.Unlock()
		names = append(names, at.shown(e.Path))
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	slices.Sort(names)
	return listResult(at, names, args.paging, "matching files", &s.left)
}

// A fileSearch is a walk over the files that a call wants and its rule shows.
type fileSearch struct {
	at               place
	include, exclude glob
	left             omissions
}

func newFileSearch(at place, include, exclude string) (*fileSearch, error) {
	included, includeErr := newGlob(include, at)
	excluded, excludeErr := newGlob(exclude, at)
	return &fileSearch{at: at, include: included, exclude: excluded}, errors.Join(includeErr, excludeErr)
}

// walk calls visit, concurrently, for all but folders.
func (s *fileSearch) walk(ctx context.Context, visit func(walk.Entry) error) error {
	opts := walk.Options{
		Start:        s.at.path,
		VisitIgnored: true,
		Unreadable:   func(name string, _ error) { s.skip(Unreadable, name) },
	}
	return walk.Walk(ctx, s.at.root, opts, func(e walk.Entry) error {
		folder := e.Type.IsDir()
		if s.exclude.matches(e.Path) || !folder && s.include.pattern != "" && !s.include.matches(e.Path) {
			return fs.SkipDir
		}
		switch why := s.at.omission(e.Path, folder); {
		case why != "":
			s.skip(why, e.Path)
		case e.Ignored:
			s.skip(Ignored, e.Path)
		case folder:
			return nil
		default:
			return visit(e)
		}
		return fs.SkipDir
	})
}

// skip records that an entry of the walk was not looked into.
func (s *fileSearch) skip(why Omission, name string) { s.left.add(why, s.at.shown(name)) }

// A glob is a pattern from a model. With no slash it matches names at any depth;
// with one it may start from the workspace or from the folder being searched.
type glob struct {
	pattern string
	byName  bool
	loose   bool // names are compared as looseName spells them
	folder  string
}

func newGlob(pattern string, at place) (glob, error) {
	g := glob{pattern: strings.TrimSuffix(pattern, "/"), folder: at.path + "/", loose: at.rule.Lenient}
	if name, ok := strings.CutPrefix(g.pattern, "**/"); ok && !strings.Contains(name, "/") {
		g.pattern = name
	}
	g.byName = !strings.Contains(g.pattern, "/")
	if at.climbs && strings.HasPrefix(g.pattern, "../") {
		g.pattern = path.Join(at.rule.Root, g.pattern)
	}
	g.pattern = strings.TrimPrefix(g.pattern, strings.TrimSuffix(at.root, "/")+"/")
	g.pattern = strings.TrimPrefix(g.pattern, "./")
	if g.loose {
		g.pattern = looseName(g.pattern)
		g.folder = looseName(g.folder)
	}
	switch {
	case len(pattern) > maxPathBytes || !doublestar.ValidatePattern(g.pattern):
		return g, fmt.Errorf("%s is not a valid glob", quote(pattern))
	case strings.HasPrefix(g.pattern, "!"):
		return g, fmt.Errorf(`a glob can't be negated, as %s is; grep has exclude for that, and \! is a plain "!"`, quote(pattern))
	case strings.HasPrefix(g.pattern, "/") || strings.HasPrefix(g.pattern, "../"):
		return g, fmt.Errorf("the glob %s must stay in the folder that is searched; give another folder as path", quote(pattern))
	}
	return g, nil
}

// matches takes a path that is relative to the root of the glob's place.
func (g glob) matches(name string) bool {
	if g.pattern == "" {
		return false
	}
	if g.loose {
		name = looseName(name)
	}
	if g.byName {
		return doublestar.MatchUnvalidated(g.pattern, path.Base(name))
	}
	below, ok := strings.CutPrefix(name, g.folder)
	return doublestar.MatchUnvalidated(g.pattern, name) || ok && doublestar.MatchUnvalidated(g.pattern, below)
}
