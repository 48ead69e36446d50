package templates

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/host/library"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// LibDir is where a project keeps its copy of the library.
const LibDir = ".astralis/lib"

// A Project is what [Template.Create] made. Its paths start from its folder.
type Project struct {
	Readme string
	// Created lists the new files, and LibDir as one entry.
	Created []string
}

// Create writes the template into dir, with the given config, or an example if
// that is nil. If any of its files is there already, it writes none.
//
// Where dir already holds Go code of another kind, the workflow becomes a module
// of its own under .astralis. There that code's builds don't see it, and its
// agent can't change it. A config or library that dir has is then kept.
func (t Template) Create(dir string, c *config.Config) (Project, error) {
	home, lib := ".", "./"+LibDir
	nested := holdsOtherCode(dir)
	if nested {
		home, lib = path.Join(".astralis", t.Name), "../lib"
	}
	p := Project{Readme: path.Join(home, "README.md")}
	files, err := t.files(home, lib, inWorkspace(dir))
	if err != nil {
		return p, err
	}
	if !nested || !exists(dir, config.FileName) {
		if files[config.FileName], err = configFile(c); err != nil {
			return p, err
		}
	}
	p.Created = slices.Sorted(maps.Keys(files))
	if !nested || !exists(dir, LibDir) {
		p.Created = append(p.Created, LibDir)
	}
	if taken := obstacles(dir, p.Created); len(taken) > 0 {
		return p, fmt.Errorf("nothing was written, because these are in the way:\n  %s\nname another folder, or move them", strings.Join(taken, "\n  "))
	}
	return p, writeAll(dir, p.Created, files)
}

// writeAll writes the named files under dir, and the library if LibDir is among
// the names. If one fails, it removes those before it.
func writeAll(dir string, names []string, files map[string][]byte) (err error) {
	for i, name := range names {
		if name == LibDir {
			err = library.Write(filepath.Join(dir, name))
		} else {
			err = writeNew(filepath.Join(dir, name), files[name])
		}
		if err != nil {
			for _, written := range names[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(dir, written)))
			}
			return err
		}
	}
	return nil
}

// files returns those of the workflow's module, by their paths from the project.
// The module is in the folder home, from which lib leads to the library.
func (t Template) files(home, lib string, needsWorkFile bool) (map[string][]byte, error) {
	mod, sum := library.ModuleFiles(t.Name, lib)
	files := map[string][]byte{path.Join(home, "go.mod"): mod, path.Join(home, "go.sum"): sum}
	if needsWorkFile {
		files[path.Join(home, "go.work")] = fmt.Appendf(nil, "// This keeps the module out of the workspace around it.\ngo %s\n\nuse .\n", library.GoVersion())
	}
	return files, fs.WalkDir(source, t.Name, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := source.ReadFile(name)
		if entry.Name() == "README.md" && home != "." {
			data = []byte(strings.NewReplacer("run workflow.go", "run "+home, "\ngo test\n", "\ngo test -C "+home+"\n").Replace(string(data)))
		}
		files[path.Join(home, strings.TrimPrefix(name, t.Name))] = data
		return err
	})
}

// configFile returns the text of c, or of an example if c is nil.
func configFile(c *config.Config) ([]byte, error) {
	const example = "EXAMPLE-replace-with-your-model"
	content := config.Config{
		DefaultModel: "local/" + example,
		Providers: map[string]config.Provider{"local": {
			BaseURL: "http://127.0.0.1:8080/v1",
			Models:  []config.Model{{ID: example, ContextWindow: 32768, MaxTokens: 8192}},
		}},
	}
	if c != nil {
		content = *c
	}
	content.Schema = "./" + LibDir + "/config/schema.json"
	var text bytes.Buffer
	err := jsonx.Print(&text, content)
	return text.Bytes(), err
}

// holdsOtherCode reports whether dir has Go code that is not a project of ours.
func holdsOtherCode(dir string) bool {
	if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
		return !bytes.Contains(mod, []byte(LibDir))
	}
	entries, _ := os.ReadDir(dir) // one that is missing has none
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == "go.work" || path.Ext(e.Name()) == ".go" && e.Name() != "workflow.go" && e.Name() != "workflow_test.go"
	})
}

// inWorkspace reports whether dir is under a go.work, where go builds only the listed modules.
func inWorkspace(dir string) bool {
	dir, _ = filepath.Abs(dir) // with no working folder, writing fails next
	for ; !exists(dir, "go.work"); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}

// obstacles returns the names that exist, and files where a name needs a folder.
func obstacles(dir string, names []string) (taken []string) {
	for _, name := range names {
		if exists(dir, name) {
			taken = append(taken, filepath.Join(dir, name))
		}
		for name != "." {
			name = path.Dir(name)
			if info, err := os.Stat(filepath.Join(dir, name)); exists(dir, name) && (err != nil || !info.IsDir()) {
				taken = append(taken, filepath.Join(dir, name))
			}
		}
	}
	slices.Sort(taken)
	return slices.Compact(taken)
}

func exists(dir, name string) bool { return dirs.Exists(filepath.Join(dir, name)) }

// writeNew creates a file that must not exist, and leaves none if it fails.
func writeNew(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}
