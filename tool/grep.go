package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/internal/text/search"
)

// Grep returns the tool "grep", which searches the text files that are not
// ignored, in parallel.
func Grep() Tool {
	return fileTool("grep", "Search the lines of a file, or of all below a folder (default: the workspace). "+
		"Gives path:line:text, 100 matches a page. Skips what git ignores.", grep)
}

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema_description:"RE2 regular expression"`
	Path       string `json:"path,omitzero"`
	Glob       string `json:"glob,omitzero" jsonschema_description:"Only these files, such as *.go"`
	Exclude    string `json:"exclude,omitzero" jsonschema_description:"Glob of files or folders to skip"`
	IgnoreCase bool   `json:"ignoreCase,omitzero"`
	Literal    bool   `json:"literal,omitzero" jsonschema_description:"The pattern is plain text"`
	FilesOnly  bool   `json:"filesOnly,omitzero" jsonschema_description:"List just the files"`
	Context    int    `json:"context,omitzero" jsonschema:"minimum=0" jsonschema_description:"Lines to show on both sides, up to 20"`
	Before     *int   `json:"before,omitzero" jsonschema:"minimum=0"`
	After      *int   `json:"after,omitzero" jsonschema:"minimum=0"`
	paging
}

const (
	maxPatternBytes = 16 << 10
	maxContextLines = 20
)

func (a grepArgs) compile() (*search.Pattern, error) {
	expr := a.Pattern
	if len(expr) > maxPatternBytes {
		return nil, fmt.Errorf("a pattern may have at most %d bytes", maxPatternBytes)
	}
	if a.Literal {
		expr = regexp.QuoteMeta(expr)
	}
	if a.IgnoreCase {
		expr = "(?i)" + expr
	}
	pattern, err := search.Compile(expr)
	switch {
	case err == nil:
		return pattern, nil
	case a.Literal:
		return nil, fmt.Errorf("bad pattern: %w", err)
	}
	return nil, fmt.Errorf("bad pattern: %w (to search for plain text, set literal to true)", err)
}

// grep goes over the files twice. It counts the matches in all of them, in any
// order, and then reads again only those that the page draws on. So the order is
// stable, the total is exact, and memory does not grow with the matches.
func grep(ctx context.Context, at place, args grepArgs) (Result, error) {
	pattern, err := args.compile()
	if err != nil {
		return Result{}, err
	}
	s, err := newFileSearch(at, args.Glob, args.Exclude)
	if err != nil {
		return Result{}, err
	}
	g := &grepper{fileSearch: s, filesOnly: args.FilesOnly}
	g.scanners.New = func() any { return &scanner{Matcher: pattern.Matcher()} }
	if err := g.countAll(ctx); err != nil {
		return Result{}, err
	}
	slices.SortFunc(g.tallies, func(a, b tally) int { return strings.Compare(a.shown, b.shown) })
	if !args.FilesOnly {
		return g.listMatches(ctx, args)
	}
	var names []string
	for _, t := range g.tallies {
		names = append(names, t.shown)
	}
	return listResult(at, names, args.paging, "matching files", &g.left)
}

// A grepper is one call of grep.
type grepper struct {
	*fileSearch
	filesOnly bool // one match in a file is enough
	scanners  sync.Pool
	mu        sync.Mutex
	tallies   []tally
}

// A tally is a file and how many of its lines match.
type tally struct {
	path    string // in the walk
	shown   string // in the result
	matches int
}

// listMatches returns a page of matches. It gives them less context than was asked
// for if even the first would not fit.
func (g *grepper) listMatches(ctx context.Context, args grepArgs) (Result, error) {
	before := min(*cmp.Or(args.Before, &args.Context), maxContextLines)
	after := min(*cmp.Or(args.After, &args.Context), maxContextLines)
	var notes []string
	for {
		p := &matchPage{
			secrets: g.at.secrets,
			room:    g.at.room(slices.Concat(notes, g.left.notes())...),
			skip:    args.Offset,
			limit:   pageSize(args.Limit, 100),
			before:  before,
			after:   after,
		}
		total := g.fill(ctx, p)
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		if p.size <= p.room || before+after == 0 {
			page := Page{Path: g.at.recorded(g.at.path), Shown: p.shown, CutLines: p.cutLines, Skipped: g.left.counts()}
			position := page.locate(args.Offset, total, "matches")
			return page.result(p.text.String(), slices.Concat(position, notes, g.left.notes())...)
		}
		before /= 2
		after /= 2
		notes = []string{"There is room for less context than you asked for."}
	}
}

// fill puts on a page the matches that belong there, and returns the count of all.
func (g *grepper) fill(ctx context.Context, p *matchPage) (total int) {
	for _, t := range g.tallies {
		total += t.matches
		if p.skip >= t.matches {
			p.skip -= t.matches
		} else if !p.full && ctx.Err() == nil {
			g.show(ctx, t, p)
		}
	}
	return total
}

type scanner struct {
	search.Reader
	*search.Matcher
}

// scan passes a file's blocks to visit, until that returns false.
func (g *grepper) scan(ctx context.Context, file io.Reader, visit func(*scanner, []byte) bool) (cutLines int, _ error) {
	s := g.scanners.Get().(*scanner)
	defer g.scanners.Put(s)
	for s.Reset(file); ctx.Err() == nil; {
		block, err := s.Next()
		if errors.Is(err, io.EOF) || err == nil && !visit(s, block) {
			return s.CutLines, nil
		} else if err != nil {
			return 0, err
		}
	}
	return 0, ctx.Err()
}

// countAll tallies the matches in the place's file, or in each file below its folder.
func (g *grepper) countAll(ctx context.Context) error {
	f, info, err := g.at.open()
	if err != nil {
		return err
	}
	defer f.Close()
	if !info.IsDir() {
		return g.count(ctx, g.at.path, f)
	}
	return g.walk(ctx, func(e walk.Entry) error {
		switch {
		case e.Type == fs.ModeSymlink:
			g.skip(Link, e.Path)
		case !e.Type.IsRegular():
		case g.at.rule.asks(g.at.judged(e.Path)):
			g.skip(Guarded, e.Path)
		default:
			f, err := e.Open()
			if err == nil {
				defer f.Close()
				err = g.count(ctx, e.Path, f)
			}
			if errors.Is(err, search.ErrBinary) {
				g.skip(Binary, e.Path)
			} else if err != nil {
				g.skip(Unreadable, e.Path)
			}
		}
		return nil
	})
}

// count adds a tally for a file, if it has a match.
func (g *grepper) count(ctx context.Context, name string, file io.Reader) error {
	matches := 0
	cutLines, err := g.scan(ctx, file, func(s *scanner, block []byte) bool {
		for range s.Lines(block) {
			matches++
		}
		return matches == 0 || !g.filesOnly
	})
	if cutLines > 0 {
		g.skip(LongLines, name)
	}
	if matches > 0 && err == nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.tallies = append(g.tallies, tally{path: name, shown: g.at.shown(name), matches: matches})
	}
	return err
}

// show adds a file's matches to the page.
func (g *grepper) show(ctx context.Context, t tally, p *matchPage) {
	f, _, err := place{root: g.at.root, path: t.path}.open()
	if err == nil {
		defer f.Close()
		p.matchFile = matchFile{name: displayName(t.shown), notebook: isNotebook(t.path), unseen: t.matches, lastShown: -1}
		_, err = g.scan(ctx, f, p.take)
	}
	if err != nil {
		g.skip(Unreadable, t.path)
	}
}
