// Package lookup finds a workspace's files by a few letters of their names.
package lookup

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/sahilm/fuzzy"

	"github.com/astralis-go/astralis/internal/sys/walk"
)

// maxFiles bounds each of an index's two lists.
const maxFiles = 500_000

// An Index is the names of a workspace's files at one time. The obscure ones are hidden or ignored.
type Index struct{ ordinary, obscure []string }

// Scan lists the files and folders under root, the latter with a slash at the end, less
// those of dependencies and of builds. What can't be read is left out.
func Scan(ctx context.Context, root string) *Index {
	var index Index
	var mu sync.Mutex
	_ = walk.Walk(ctx, root, walk.Options{VisitIgnored: true}, func(e walk.Entry) error {
		name := e.Path
		if e.Type.IsDir() {
			if isGenerated(e) {
				return fs.SkipDir
			}
			name += "/"
		}
		mu.Lock()
		defer mu.Unlock()
		list := &index.ordinary
		if e.Ignored || strings.Contains("/"+e.Path, "/.") {
			list = &index.obscure
		}
		if len(*list) < maxFiles {
			*list = append(*list, name)
		} else if list == &index.ordinary {
			return fs.SkipAll
		}
		return nil
	})
	for _, list := range [][]string{index.ordinary, index.obscure} {
		slices.SortFunc(list, func(a, b string) int { return cmp.Or(depth(a)-depth(b), cmp.Compare(a, b)) })
	}
	return &index
}

// depth counts the folders above a file or a folder.
func depth(path string) int { return strings.Count(strings.TrimSuffix(path, "/"), "/") }

func isGenerated(e walk.Entry) bool {
	switch e.Name() {
	case "node_modules", "__pycache__", ".venv", ".astralis":
		return true
	case "vendor", "target", "build", "dist", "venv":
		return e.Ignored // otherwise it may be source
	}
	return false
}

// Find returns the best paths for a query, which is a glob or some of a path's
// letters in order. Ignored and hidden files come only when no other has it.
func (x *Index) Find(query string, limit int) []string {
	for _, search := range []func(string, []string) []string{exact, loose} {
		for _, list := range [][]string{x.ordinary, x.obscure} {
			if found := search(query, list); len(found) > 0 {
				return found[:min(limit, len(found))]
			}
		}
	}
	return nil
}

// exact returns the paths that hold the query, or match it as a glob. Matches in a
// file's own name come before those in its folders'.
func exact(query string, paths []string) []string {
	query = strings.ToLower(query)
	glob := strings.ContainsAny(query, "*?")
	var byName, byPath []string
	for _, p := range paths {
		lower := strings.ToLower(p)
		switch {
		case glob && doublestar.MatchUnvalidated("**/"+query, lower), strings.Contains(path.Base(lower), query), lower == query:
			byName = append(byName, p)
		case strings.Contains(lower, query):
			byPath = append(byPath, p)
		}
	}
	return append(byName, byPath...)
}

// loose returns the paths that have the query's letters in order, best first.
func loose(query string, paths []string) (found []string) {
	for _, match := range fuzzy.Find(query, paths) {
		found = append(found, match.Str)
	}
	return found
}
