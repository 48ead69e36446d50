package changes

import (
	"context"
	"slices"
)

// A snapshot is a stored tree, as the changes from an earlier one.
type snapshot struct {
	Parent string `json:"parent,omitzero"`
	Files  []File `json:"files"`
}

// save stores the tree, at no cost if it has not changed, and returns its hash.
func (t *tree) save(ctx context.Context) (string, error) {
	// Parts keep the memory for encoding small.
	for len(t.since) > 0 || t.snapshot == "" {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		part, _ := firstN(t.since, 2000)
		hash, err := t.store.putJSON(snapshot{t.snapshot, part})
		if err != nil {
			return "", err
		}
		t.snapshot = hash
		t.since = t.since[len(part):]
	}
	t.since = nil
	return t.snapshot, nil
}

// load replaces what the tree knows with a stored snapshot.
func (t *tree) load(hash string) error {
	var parts [][]File
	for hash != "" {
		var s snapshot
		if err := t.store.getJSON(hash, &s); err != nil {
			return err
		}
		parts = append(parts, s.Files)
		hash = s.Parent
	}
	t.top = &node{Version: t.top.Version, reach: listed}
	for _, part := range slices.Backward(parts) {
		for _, f := range part {
			if f.Path == "" {
				t.top.Version = f.Version
				continue
			}
			n := &node{Version: f.Version}
			if n.Kind == Folder {
				n.reach = listed
				if n.Unsaved != "" {
					n.reach = opaque
				}
				if old := t.find(f.Path); old != nil {
					n.children = old.children
				}
			}
			if parent := t.find(f.Path.parent()); parent != nil {
				parent.set(f.Path.base(), n)
			}
		}
	}
	return nil
}
