package launcher

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/astralis-go/astralis/internal/host/library"
)

// selectFiles is for a target that is built in the shared module, as a list of files.
// It drops those that build constraints exclude, since go ignores constraints in such
// a list. It fails if they import the user's own module, for which go would download
// whatever has that name.
func (t target) selectFiles(ctx context.Context) (target, error) {
	here := target{dir: t.sourceDir, args: []string{"."}, env: []string{"GO111MODULE=off"}}
	modFile, mod := goMod(t.sourceDir)
	if t.source != t.sourceDir {
		if modFile == "" {
			return t, nil
		}
		here.args = []string{t.source}
	}
	out, err := here.goCommand(ctx, "list", "-e", "-json=GoFiles,CgoFiles,Imports")
	if err != nil {
		return t, err
	}
	var p struct{ GoFiles, CgoFiles, Imports []string }
	if err := json.Unmarshal(out, &p); err != nil {
		return t, err
	}
	for _, module := range localModules(mod) {
		if i := slices.IndexFunc(p.Imports, func(path string) bool { return strings.HasPrefix(path+"/", module+"/") }); i >= 0 {
			return t, fmt.Errorf("it can't import %s, since %s does not require the library. Run these beside that file:\n"+
				"  go mod edit -require=%s@v0.0.0 -replace=%[3]s=./.astralis/lib\n  astralis init --update", p.Imports[i], fromHere(modFile), library.Module)
		}
	}
	if names := slices.Concat(p.GoFiles, p.CgoFiles); len(names) > 0 { // otherwise the build says what is wrong
		t.args = nil
		for _, name := range names {
			t.args = append(t.args, filepath.Join(t.sourceDir, name))
		}
	}
	return t, nil
}

// localModules returns the module that a go.mod declares, and those that it replaces.
func localModules(text []byte) (paths []string) {
	if own := modfile.ModulePath(text); own != "" {
		paths = append(paths, own)
	}
	if mod, err := modfile.Parse("go.mod", text, nil); err == nil {
		for _, r := range mod.Replace {
			paths = append(paths, r.Old.Path)
		}
	}
	return paths
}
