package templates

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/astralis-go/astralis/internal/host/library"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
)

// Update replaces the library of the project in dir with this binary's, and
// raises the requirements of the modules that use it as far as it needs. It
// returns what it rewrote. If a go.mod is malformed, it writes nothing.
func Update(dir string) (updated []string, err error) {
	files, err := updatedModuleFiles(dir)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no go.mod in %s uses %s: run this in a folder that \"astralis init TEMPLATE\" set up", dir, LibDir)
	}
	if err := library.Write(filepath.Join(dir, LibDir)); err != nil {
		return nil, err
	}
	updated = []string{LibDir}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := filepath.Join(dir, name)
		if library.HasText(file, files[name]) {
			continue
		}
		if err := atomicfile.Write(file, files[name], 0o644); err != nil {
			return updated, err
		}
		updated = append(updated, name)
	}
	return updated, nil
}

// updatedModuleFiles returns, by their paths from dir, the new go.mod and go.sum
// of each module that uses the project's library.
func updatedModuleFiles(dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	nested, _ := fs.Glob(os.DirFS(dir), ".astralis/*/go.mod") // the pattern is valid
	for _, name := range append(nested, "go.mod") {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || !bytes.Contains(text, []byte(library.Module)) {
			continue
		}
		mod, err := modfile.Parse(filepath.Join(dir, name), text, nil)
		if err != nil {
			return nil, err
		}
		home := path.Dir(name)
		if !slices.ContainsFunc(mod.Replace, func(r *modfile.Replace) bool { return path.Join(home, r.New.Path) == LibDir }) {
			continue
		}
		if err := library.MeetRequirements(mod); err != nil {
			return nil, err
		}
		sums, _ := os.ReadFile(filepath.Join(dir, home, "go.sum")) // a missing one is made
		files[name] = modfile.Format(mod.Syntax)
		files[path.Join(home, "go.sum")] = library.AddSums(sums)
	}
	return files, nil
}
