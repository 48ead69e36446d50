package templates

import (
	"bytes"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/library"
)

// Update replaces the library of the project in dir with this binary's, and
// raises the requirements of the modules that use it as far as it needs. It
// returns what it rewrote.
func Update(dir string) (updated []string, err error) {
	guests, _ := fs.Glob(os.DirFS(dir), ".astralis/*/go.mod") // the pattern is valid
	type rewrite struct {
		name string
		data []byte
	}
	var rewrites []rewrite
	for _, name := range append(guests, "go.mod") {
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
		sums, _ := os.ReadFile(filepath.Join(dir, home, "go.sum")) // a missing one is made
		if text, sums, err = meetRequirements(mod, sums); err != nil {
			return nil, err
		}
		rewrites = append(rewrites, rewrite{name, text}, rewrite{path.Join(home, "go.sum"), sums})
	}
	if rewrites == nil {
		return nil, fmt.Errorf("no go.mod in %s uses %s: run this in a folder that \"astralis init TEMPLATE\" set up", dir, LibDir)
	}
	if err := library.Write(filepath.Join(dir, LibDir)); err != nil {
		return nil, err
	}
	updated = []string{LibDir}
	for _, r := range rewrites {
		file := filepath.Join(dir, r.name)
		if old, _ := os.ReadFile(file); bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), r.data) {
			continue
		}
		if err := renameio.WriteFile(file, r.data, 0o644); err != nil {
			return updated, err
		}
		updated = append(updated, r.name)
	}
	return updated, nil
}

// meetRequirements returns a module's go.mod and go.sum, with what the library
// needs added. It removes and lowers nothing.
func meetRequirements(mod *modfile.File, sums []byte) (newMod, newSums []byte, err error) {
	// Every workflow needs the first file's modules. The second has those that some do.
	always, ownSums, err := library.ModuleFiles("workflow", LibDir)
	if err != nil {
		return nil, nil, err
	}
	sometimes, err := fs.ReadFile(astralis.Source(), "go.mod")
	if err != nil {
		return nil, nil, err
	}
	for i, text := range [][]byte{always, sometimes} {
		needs, err := modfile.Parse("go.mod", text, nil)
		if err == nil {
			err = raise(mod, needs, i == 0)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	mod.Cleanup()
	lines := strings.FieldsFunc(string(sums)+"\n"+string(ownSums), func(r rune) bool { return r == '\n' || r == '\r' })
	slices.Sort(lines)
	if lines = slices.Compact(lines); len(lines) > bytes.Count(sums, []byte("\n")) {
		sums = []byte(strings.Join(lines, "\n") + "\n")
	}
	return modfile.Format(mod.Syntax), sums, nil
}

func raise(mod, needs *modfile.File, addMissing bool) error {
	for _, need := range needs.Require {
		i := slices.IndexFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == need.Mod.Path })
		if i < 0 && addMissing {
			mod.AddNewRequire(need.Mod.Path, need.Mod.Version, need.Indirect)
		} else if i >= 0 && semver.Compare(mod.Require[i].Mod.Version, need.Mod.Version) < 0 {
			if err := mod.AddRequire(need.Mod.Path, need.Mod.Version); err != nil {
				return err
			}
		}
	}
	if mod.Go == nil || version.Compare("go"+mod.Go.Version, "go"+needs.Go.Version) < 0 {
		return mod.AddGoStmt(needs.Go.Version)
	}
	return nil
}
