package changes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// made knows the large files and folders that a run's own calls wrote. They need no
// lock even if they have no copy, since undo goes back to before them. The list is
// kept in the store, for the run's later turns. Losing it only locks more.
type made struct {
	tree *tree
	file string // "" if there is no run to keep it for
	// versions has each as a call left it. A folder's Hash is its fingerprint.
	versions map[Path]Version
}

func loadMade(t *tree, run string) *made {
	m := &made{tree: t, versions: map[Path]Version{}}
	if run == "" {
		return m
	}
	m.file = t.store.object(hashOf([]byte("made " + run + " " + t.dir)))
	data, err := os.ReadFile(m.file)
	if err == nil && jsonx.Unmarshal(data, &m.versions) != nil {
		m.versions = map[Path]Version{}
	}
	return m
}

// has reports whether a call left the path as v.
func (m *made) has(path Path, v Version) bool {
	left, ok := m.versions[path]
	return ok && left.same(v)
}

// disown drops the folders in which something has changed since the last call.
func (m *made) disown(ctx context.Context) {
	maps.DeleteFunc(m.versions, func(path Path, v Version) bool {
		if v.Kind != Folder {
			return false
		}
		now, err := fingerprint(ctx, m.tree.absolute(path))
		return err != nil || now != v.Hash
	})
}

// learn takes in the changes of a call. If it changed something that had no copy,
// what it wrote may be all that is left of that, and so is not the run's own.
func (m *made) learn(ctx context.Context, changes []Change) {
	known := maps.Clone(m.versions)
	destructive := slices.ContainsFunc(changes, func(c Change) bool { return c.Before.isAtRisk() && !m.has(c.Path, c.Before) })
	for _, c := range changes {
		delete(m.versions, c.Path)
		if !destructive && (c.After.isAtRisk() || c.After.Size > maxSourceSize) {
			m.versions[c.Path] = c.After
		}
	}
	// The changes don't show whether the call wrote deep inside a folder.
	for path, v := range m.versions {
		if v.Kind != Folder {
			continue
		}
		var err error
		v.Hash, err = fingerprint(ctx, m.tree.absolute(path))
		m.versions[path] = v
		if err != nil || destructive {
			delete(m.versions, path)
		}
	}
	if m.file == "" || maps.Equal(known, m.versions) {
		return
	}
	if data, err := jsonx.Marshal(m.versions); err == nil {
		_ = writePrivate(m.file, data)
	}
}

// fingerprint returns a hash of the names, sizes and times of all that is in a folder.
func fingerprint(ctx context.Context, dir string) (string, error) {
	hash := sha256.New()
	err := filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		fmt.Fprintf(hash, "%s\x00%d %d\x00", name, info.Size(), info.ModTime().UnixNano())
		return ctx.Err()
	})
	return hex.EncodeToString(hash.Sum(nil)), err
}
