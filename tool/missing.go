package tool

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/suggest"
)

// adviceIfMissing returns what to tell a model of a place that does not exist.
func (p place) adviceIfMissing() string {
	if near := p.nearPaths(); len(near) > 0 {
		return "did you mean " + examples(near) + "?"
	}
	return "relative paths start at the top of the workspace"
}

// nearPaths returns the paths that exist, that the rule shows, and that differ from
// the place's by a slip in the first name that is missing.
func (p place) nearPaths() (near []string) {
	whole := p.absolute(p.path)
	missing := missingPart(whole)
	folder := relativeTo(p.root, strings.TrimSuffix(whole, missing)+"/")
	if missing == "" || filepath.IsAbs(folder) {
		return nil
	}
	name, rest, _ := strings.Cut(missing[1:], "/")
	for _, entry := range entriesOf(p.absolute(folder)) {
		if !isNear(looseName(name), looseName(entry.Name())) {
			continue
		}
		candidate := path.Join(folder, entry.Name(), rest)
		// The rule has not judged where a link leads, so none is looked through.
		target, err := realpath.Resolve(p.absolute(candidate))
		if err == nil && target == p.absolute(candidate) && exists(target) && p.omission(candidate, isFolder(target)) == "" {
			near = append(near, p.shown(candidate))
		}
	}
	return near
}

// isNear reports whether two names differ by a slip, or only in their extensions.
func isNear(typed, name string) bool {
	stem := strings.TrimSuffix(typed, path.Ext(typed))
	if stem != "" && strings.EqualFold(stem, strings.TrimSuffix(name, path.Ext(name))) {
		return true
	}
	// An extension that they share would make any two short names close.
	if stem != "" && path.Ext(typed) == path.Ext(name) {
		typed = stem
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	// So would two slips, unless the names at least start alike.
	if len(typed) < 3 || len(typed) < 6 && !strings.HasPrefix(strings.ToLower(name), strings.ToLower(typed[:1])) {
		return false
	}
	return suggest.Nearest(typed, []string{name}) != ""
}
