package save

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/secrets"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// files are those that a task began with, and the rules for which of them a case gets.
type files struct {
	task    *task
	archive *changes.Archive
	saved   *Saved
	start   map[changes.Path]changes.Version
	// unknown are the paths that something else changed before they were saved.
	unknown []changes.Path
	without []string

	// scratch is a private folder with the ignore files and the secret files of that time.
	scratch       string
	removeScratch func()
	// ignore has the rules of that time and today's, by folder.
	ignore  map[string][]*walk.Rules
	finder  *secrets.Finder
	secrets redact.Set
}

// openFiles finds the starting files. It notes in saved what becomes of them. They must be closed.
func openFiles(ctx context.Context, t *task, archive *changes.Archive, without []string, saved *Saved) (_ *files, err error) {
	f := &files{task: t, archive: archive, without: without, saved: saved}
	if f.start, f.unknown, err = archive.Start(t.records); err != nil {
		return nil, fmt.Errorf("the starting files of run %s are not known: %w", t.id, err)
	}
	if f.scratch, f.removeScratch, err = newScratch(); err != nil {
		return nil, err
	}
	f.fillScratch(ctx)
	f.ignore = map[string][]*walk.Rules{".": {walk.RulesOf(f.scratch), walk.RulesOf(t.workspace)}}
	others := []string{f.scratch}
	if root := dirs.Repository(t.workspace); root != t.workspace && dirs.CheckAdded(root) == nil { // as the task itself did
		others = append(others, root)
	}
	f.finder = secrets.Find(t.workspace, os.Environ(), nil, others...)
	if err := f.finder.Wait(ctx); err != nil {
		f.close()
		return nil, err
	}
	f.secrets = f.finder.Set()
	return f, nil
}

func (f *files) close() {
	f.finder.Close()
	f.removeScratch()
}

// fillScratch skips a file that it can't read. If the case needs that, writeStart says so.
func (f *files) fillScratch(ctx context.Context) {
	root, err := os.OpenRoot(f.scratch)
	if err != nil {
		return
	}
	defer root.Close()
	for name, v := range f.start {
		base := path.Base(string(name))
		if v.Kind != changes.Regular || base != ".gitignore" && base != ".ignore" && !tool.IsSecret(string(name)) {
			continue
		}
		if data, err := f.archive.Read(ctx, v); err == nil {
			_ = put(root, string(name), v, data)
		}
	}
}

// isIgnored reports whether the rules of that time or of today cover a path.
func (f *files) isIgnored(name string, isFolder bool) bool {
	return slices.ContainsFunc(f.rulesIn(path.Dir(name)), func(r *walk.Rules) bool { return r.Ignores(path.Base(name), isFolder) })
}

func (f *files) rulesIn(folder string) []*walk.Rules {
	if f.ignore[folder] == nil {
		for _, above := range f.rulesIn(path.Dir(folder)) {
			f.ignore[folder] = append(f.ignore[folder], above.Enter(path.Base(folder)))
		}
	}
	return f.ignore[folder]
}

// A fate is what becomes of a path.
type fate int

const (
	kept fate = iota
	dropped
	ignored
	secret
)

func (f *files) fateOf(name string, v changes.Version) fate {
	isTracked := v.Blob != ""
	switch {
	case !filepath.IsLocal(name), v.Kind == changes.Special, slices.Contains(strings.Split(name, "/"), ".git"):
		return dropped
	case slices.ContainsFunc(f.without, func(top string) bool { return realpath.Within(name, top) }):
		return dropped
	case v.Kind != changes.Folder && tool.IsSecret(name):
		return secret
	case !isTracked && (v.Rebuildable || f.isInRebuildable(name) || f.isIgnored(name, v.Kind == changes.Folder)):
		return ignored
	}
	return kept
}

func (f *files) isInRebuildable(name string) bool {
	above := path.Dir(name)
	return above != "." && (f.start[changes.Path(above)].Rebuildable || f.isInRebuildable(above))
}

// writeStart writes the starting files to an empty folder.
func (f *files) writeStart(ctx context.Context, folder string) error {
	for _, name := range f.unknown {
		if f.fateOf(string(name), f.start[name]) == kept {
			return f.notKnown(name, errChangedEarly)
		}
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	leftOut := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(f.start)) {
		switch f.fateOf(string(name), f.start[name]) {
		case kept:
			err = f.write(ctx, root, name)
		case secret:
			f.saved.Secret = append(f.saved.Secret, name)
		case ignored:
			leftOut[string(name)] = true
			if !leftOut[path.Dir(string(name))] {
				f.saved.Ignored = append(f.saved.Ignored, name)
			}
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

var errChangedEarly = errors.New("something else changed it after the task began, and before it was saved")

// write writes one of the starting files, without the secrets in it.
func (f *files) write(ctx context.Context, root *os.Root, name changes.Path) error {
	v := f.start[name]
	data, err := f.read(ctx, name, v)
	switch {
	case v.Kind == changes.Folder && v.Unsaved != "":
		return f.notKnown(name, errors.New(v.Unsaved))
	case v.Kind == changes.Regular && min(v.Modified, v.Touched) > f.task.began.UnixNano():
		return f.notKnown(name, errChangedEarly)
	case err != nil:
		return f.notKnown(name, err)
	}
	if safe := []byte(f.secrets.Text(string(data))); !bytes.Equal(safe, data) {
		data = safe
		f.saved.Redacted = append(f.saved.Redacted, name)
	}
	if v.Kind != changes.Folder {
		f.saved.Files++
	}
	return put(root, string(name), v, data)
}

// read returns a version's bytes from its copy or, if that has gone, from a file in the workspace that still has them.
func (f *files) read(ctx context.Context, name changes.Path, v changes.Version) ([]byte, error) {
	data, err := f.archive.Read(ctx, v)
	if err == nil {
		return data, nil
	}
	file := filepath.Join(f.task.workspace, string(name))
	if info, statErr := os.Lstat(file); statErr == nil && info.Mode().IsRegular() && info.Size() == v.Size && v.Hash != "" {
		if data, _ := os.ReadFile(file); fmt.Sprintf("%x", sha256.Sum256(data)) == v.Hash { // what can't be read has another hash
			return data, nil
		}
	}
	return nil, err
}

func (f *files) notKnown(name changes.Path, why error) error {
	return fmt.Errorf("%s is not known as it was before run %s: %w. If the case can do without it, add --without %s", name, f.task.id, why, session.Quote(string(name)))
}

// writeChanges makes the task's changes in a copy of the starting files.
func (f *files) writeChanges(ctx context.Context, folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	last := map[changes.Path]changes.Version{}
	for _, call := range f.archive.Calls(f.task.records) {
		for _, c := range call.Changes {
			last[c.Path] = c.After
		}
	}
	delete(last, "")
	for _, name := range slices.Sorted(maps.Keys(last)) {
		v := last[name]
		if info, err := root.Lstat(string(name)); err == nil && (!info.IsDir() || v.Kind != changes.Folder) {
			if err := root.RemoveAll(string(name)); err != nil {
				return err
			}
		} else if err != nil && f.fateOf(string(name), v) != kept {
			continue
		}
		data, err := f.read(ctx, name, v)
		if err == nil {
			err = put(root, string(name), v, data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// put creates a file, a link or a folder, and the folders above it.
func put(root *os.Root, name string, v changes.Version, data []byte) error {
	switch v.Kind {
	case changes.Folder:
		return root.MkdirAll(name, 0o755)
	case changes.Symlink:
		return errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.Symlink(string(v.Target), name))
	case changes.Regular:
		return errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, data, 0o600|v.Mode&0o755))
	}
	return nil
}
