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

	"github.com/astralis-go/astralis/internal/walk"
)

// Ls returns the tool "ls", which lists one folder.
func Ls() Tool {
	return fileTool("ls", browsesFolder, "List a folder (default: the workspace), hidden entries too. Folders end in /.", ls)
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
		case at.rule.hides(name, e.IsDir()):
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
	return fileTool("find", browsesFolder, "Find files by glob, below path (default: the workspace). Skips what git ignores.", find)
}

type findArgs struct {
	Pattern string `json:"pattern" jsonschema_description:"Such as src/**/*.{ts,js}; with no /, it matches names at any depth"`
	Path    string `json:"path,omitzero"`
	paging
}

func find(ctx context.Context, at place, args findArgs) (Result, error) {
	s, err := newSurvey(at, args.Pattern, "")
	if err != nil {
		return Result{}, err
	}
	var mu sync.Mutex
	var names []string
	err = s.walk(ctx, func(e walk.Entry) error {
		mu.Lock()
		defer mu.Unlock()
		names = append(names, e.Path)
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	slices.Sort(names)
	return listResult(at, names, args.paging, "matching files", &s.left)
}

// A survey is a walk over the files that a call wants and its rule shows.
type survey struct {
	at               place
	include, exclude glob
	left             omissions
}

func newSurvey(at place, include, exclude string) (*survey, error) {
	s := &survey{at: at}
	var errs [2]error
	s.include, errs[0] = newGlob(include, at)
	s.exclude, errs[1] = newGlob(exclude, at)
	return s, errors.Join(errs[:]...)
}

// walk calls visit, concurrently, for all but folders.
func (s *survey) walk(ctx context.Context, visit func(walk.Entry) error) error {
	opts := walk.Options{Start: s.at.path, VisitIgnored: true, Unreadable: func(name string, _ error) { s.left.add(Unreadable, name) }}
	return walk.Walk(ctx, s.at.rule.Root, opts, func(e walk.Entry) error {
		switch folder := e.Type.IsDir(); {
		case s.exclude.matches(e.Path), !folder && s.include.pattern != "" && !s.include.matches(e.Path):
		case s.at.rule.hides(e.Path, folder):
			s.left.add(Excluded, e.Path)
		case e.Ignored:
			s.left.add(Ignored, e.Path)
		case folder:
			return nil
		default:
			return visit(e)
		}
		return fs.SkipDir
	})
}

// A glob is a pattern from a model. With no slash it matches names at any depth;
// with one it may start from the workspace or from the folder being searched.
type glob struct {
	pattern string
	byName  bool
	tail    string // plain text that every match ends with
	folder  string
}

func newGlob(pattern string, at place) (glob, error) {
	g := glob{pattern: strings.TrimSuffix(pattern, "/"), folder: at.path + "/"}
	if name, ok := strings.CutPrefix(g.pattern, "**/"); ok && !strings.Contains(name, "/") {
		g.pattern = name
	}
	g.byName = !strings.Contains(g.pattern, "/")
	g.pattern = strings.TrimPrefix(strings.TrimPrefix(g.pattern, at.rule.Root+"/"), "./")
	g.tail = strings.TrimPrefix(g.pattern[strings.LastIndexAny(g.pattern, `*?]}\`)+1:], "/")
	switch {
	case len(pattern) > maxPathBytes || !doublestar.ValidatePattern(g.pattern):
		return g, fmt.Errorf("%s is not a valid glob", quote(pattern))
	case strings.HasPrefix(g.pattern, "!"):
		return g, fmt.Errorf(`a glob can't be negated, as %s is; grep has exclude for that, and \! is a plain "!"`, quote(pattern))
	case strings.HasPrefix(g.pattern, "/") || strings.HasPrefix(g.pattern, "../"):
		return g, fmt.Errorf("the glob %s must be relative to the folder, and stay in it", quote(pattern))
	}
	return g, nil
}

func (g glob) matches(name string) bool {
	if g.pattern == "" || !strings.HasSuffix(name, g.tail) {
		return false
	}
	if g.byName {
		return doublestar.MatchUnvalidated(g.pattern, path.Base(name))
	}
	below, ok := strings.CutPrefix(name, g.folder)
	return doublestar.MatchUnvalidated(g.pattern, name) || ok && doublestar.MatchUnvalidated(g.pattern, below)
}
