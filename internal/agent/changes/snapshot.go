package changes

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A snapshot is a stored tree, as the changes from an earlier one.
type snapshot struct {
	Parent string `json:"parent,omitzero"`
	Files  []File `json:"files"`
}

// snapshotPart bounds the files of one snapshot, to keep the memory for encoding small.
const snapshotPart = 2000

// save stores the tree, at no cost if it has not changed, and returns its hash.
func (t *tree) save(ctx context.Context) (string, error) {
	files := slices.Values(t.since)
	if t.snapshot == "" {
		files = t.files()
	}
	var encoded bytes.Buffer
	part := snapshot{Parent: t.snapshot}
	flush := func() error {
		if len(part.Files) == 0 {
			return nil
		}
		encoded.Reset()
		if err := jsonx.Append(&encoded, &part); err != nil {
			return err
		}
		part = snapshot{hashOf(encoded.Bytes()), part.Files[:0]}
		if err := t.store.put(part.Parent, encoded.Bytes()); err != nil {
			return err
		}
		return ctx.Err()
	}
	for file := range files {
		part.Files = append(part.Files, file)
		if len(part.Files) < snapshotPart {
			continue
		}
		if err := flush(); err != nil {
			return "", err
		}
	}
	if err := flush(); err != nil {
		return "", err
	}
	t.snapshot = part.Parent
	t.since = nil
	return t.snapshot, nil
}

// files yields all that the tree has, a folder before its entries.
func (t *tree) files() iter.Seq[File] {
	return func(yield func(File) bool) {
		t.top.each("", func(path Path, n *node) bool { return yield(File{path, t.versionOf(path, n)}) })
	}
}

// load replaces what the tree knows with a stored snapshot.
func (t *tree) load(hash string) error {
	if hash == "" { // the parent of the first
		t.top = storedNode("", t.top.version())
		t.top.reach = listed
		return nil
	}
	var s snapshot
	if err := t.store.getJSON(hash, &s); err != nil {
		return err
	}
	if err := t.load(s.Parent); err != nil {
		return err
	}
	for _, f := range s.Files {
		n := storedNode(f.Path.base(), f.Version)
		if n.kind() == Folder {
			n.reach = listed
			if n.unsaved != "" {
				n.reach = opaque
			}
			if old := t.find(f.Path); old != nil {
				n.children = old.children
			}
		}
		listIf(n.kind() == Folder, t.folders, f.Path, n)
		if f.Path == "" {
			t.top = n
		} else if parent := t.find(f.Path.parent()); parent != nil {
			parent.put(n)
		}
	}
	return nil
}
