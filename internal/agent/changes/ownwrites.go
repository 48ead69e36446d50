package changes

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// ownWrites knows the large files and folders that a run's own calls wrote. They need no
// lock even if they have no copy, since undo goes back to before them. The list is
// kept in the store, for the run's later turns. Losing it only locks more.
type ownWrites struct {
	tree *tree
	file string // "" if there is no run to keep it for
	// versions has each as a call left it. A folder's Hash is its fingerprint.
	versions map[Path]Version
}

func loadOwnWrites(t *tree, run string) *ownWrites {
	w := &ownWrites{tree: t, versions: map[Path]Version{}}
	if run == "" {
		return w
	}
	w.file = t.store.object(hashOf([]byte("made " + run + " " + t.dir)))
	data, err := os.ReadFile(w.file)
	if err == nil && jsonx.Unmarshal(data, &w.versions) != nil {
		w.versions = map[Path]Version{}
	}
	return w
}

// has reports whether a call left the path as v.
func (w *ownWrites) has(path Path, v Version) bool {
	left, ok := w.versions[path]
	return ok && left.same(v)
}

// fingerprint returns a text that changes with any file in a folder, or "" if some can't be looked at.
func (w *ownWrites) fingerprint(ctx context.Context, folder Path) string {
	s := w.tree.sumUp(ctx, folder, false, nil, nil)
	if s.incomplete {
		return ""
	}
	return strconv.FormatUint(s.sum, 16)
}

// dropChanged drops the folders in which something has changed since the last call.
func (w *ownWrites) dropChanged(ctx context.Context) {
	maps.DeleteFunc(w.versions, func(path Path, v Version) bool {
		return v.Kind == Folder && w.fingerprint(ctx, path) != v.Hash
	})
}

// noteCall takes in the changes of a call. If it changed something that had no copy,
// what it wrote may be all that is left of that, and so is not the run's own.
func (w *ownWrites) noteCall(ctx context.Context, changes []Change) {
	known := maps.Clone(w.versions)
	destructive := slices.ContainsFunc(changes, func(c Change) bool { return c.Before.isAtRisk() && !w.has(c.Path, c.Before) })
	for _, c := range changes {
		delete(w.versions, c.Path)
		if !destructive && !c.Background && (c.After.isAtRisk() || c.After.Size > maxSourceSize) {
			w.versions[c.Path] = c.After
		}
	}
	// The changes don't show whether the call wrote deep inside a folder.
	for path, v := range w.versions {
		if v.Kind == Folder {
			v.Hash = w.fingerprint(ctx, path)
			w.versions[path] = v
		}
	}
	maps.DeleteFunc(w.versions, func(_ Path, v Version) bool { return v.Kind == Folder && (v.Hash == "" || destructive) })
	if w.file == "" || maps.Equal(known, w.versions) {
		return
	}
	if data, err := jsonx.Marshal(w.versions); err == nil {
		_ = writePrivate(w.file, data)
	}
}
