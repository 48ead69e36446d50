package launcher

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/astralis-go/astralis/internal/host/library"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// A target is what to ask go to build, and where.
type target struct {
	// source is the file or folder that the user named, and sourceDir that folder or the file's.
	source, sourceDir string
	// Go runs in dir, with these flags, arguments and variables added.
	dir              string
	flags, args, env []string
}

// targetOf builds source in its own module if that says where the library is, and
// otherwise in the shared one, which it writes if need be.
func targetOf(ctx context.Context, source string) (target, error) {
	info, err := os.Stat(source)
	if err != nil {
		return target{}, err
	}
	t := target{source: source, sourceDir: filepath.Dir(source), args: []string{source}}
	if info.IsDir() {
		t.sourceDir = source
		t.args = []string{"."}
	}
	if _, mod := goMod(t.sourceDir); bytes.Contains(mod, []byte(library.Module)) {
		t.dir = t.sourceDir
		return t, nil
	}
	if info.IsDir() {
		t.args = goFiles(source)
	}
	if len(t.args) == 0 {
		return t, fmt.Errorf("%s has no Go file: name a workflow's file, or a folder that holds one", source)
	}
	t.flags = []string{"-mod=mod"}
	t.env = []string{"GOWORK=off", "GO111MODULE=on"}
	t.dir, err = sharedModule(ctx)
	return t, err
}

// goMod returns the go.mod of the module that dir is in, if it is in one.
func goMod(dir string) (path string, text []byte) {
	for _, file := range moduleFiles(dir) {
		if text, err := os.ReadFile(file); err == nil && filepath.Base(file) == "go.mod" {
			return file, text
		}
	}
	return "", nil
}

// moduleFiles returns the files, there or not, that decide which modules dir is built with.
func moduleFiles(dir string) (files []string) {
	for ; ; dir = filepath.Dir(dir) {
		files = append(files, filepath.Join(dir, "go.mod"), filepath.Join(dir, "go.work"), filepath.Join(dir, "vendor", "modules.txt"))
		if dir == filepath.Dir(dir) {
			return files
		}
	}
}

// goFiles returns the files in dir that go would consider for a build.
func goFiles(dir string) (files []string) {
	entries, _ := os.ReadDir(dir) // one that can't be read has none
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && name[0] != '.' && name[0] != '_' {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

// sharedModule returns the module in which files that have none of their own are built.
func sharedModule(ctx context.Context) (string, error) {
	dir, release, err := lockCacheDir(ctx, "library-"+library.Hash())
	if err != nil {
		return "", err
	}
	defer release()
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
		return dir, nil
	}
	mod, sum := library.ModuleFiles("workflow", "./lib")
	if err := errors.Join(library.Write(filepath.Join(dir, "lib")), os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o600)); err != nil {
		return "", err
	}
	// This comes last, since it marks the module as whole.
	return dir, atomicfile.Write(filepath.Join(dir, "go.mod"), mod, 0o600)
}

// goCommand runs go on the target, and returns its output. If go fails, the error explains why.
func (t target) goCommand(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("go", slices.Concat(args, t.flags, t.args)...)
	cmd.Dir = t.dir
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = append(cmd.Environ(), t.env...)
	exit, err := process.Run(ctx, cmd)
	if err == nil && exit.Code != 0 {
		err = t.explain(stderr.String())
	}
	return stdout.Bytes(), err
}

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
