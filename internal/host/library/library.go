// Package library writes out the library's source, so that a workflow can be
// built with no checkout of it.
package library

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// Module is the library's import path.
const Module = "github.com/astralis-go/astralis"

// thin lists the modules that a workflow needs unless it imports a provider or the MCP client.
var thin = []string{
	"github.com/bmatcuk/doublestar/v4", "github.com/go-json-experiment/json",
	"github.com/gofrs/flock", "github.com/google/renameio/v2", "github.com/santhosh-tekuri/jsonschema/v6",
	"github.com/rogpeppe/go-internal", "go.yaml.in/yaml/v3", "golang.org/x/image", "golang.org/x/sys", "golang.org/x/text",
}

func each(f func(name string, data []byte) error) error {
	return fs.WalkDir(astralis.Source(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path.Base(name) == "testdata":
			return fs.SkipDir
		case entry.IsDir() || name == "source.go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		data, err := fs.ReadFile(astralis.Source(), name)
		if err != nil {
			return err
		}
		return f(name, data)
	})
}

// Hash identifies this version of the source.
func Hash() (string, error) {
	h := sha256.New()
	err := each(func(name string, data []byte) error {
		_, err := fmt.Fprintf(h, "%s %d\n%s", name, len(data), data)
		return err
	})
	return hex.EncodeToString(h.Sum(nil)[:8]), err
}

// Write puts the source in dir, in place of any that is there.
func Write(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	fresh, err := os.MkdirTemp(filepath.Dir(dir), ".lib")
	if err != nil {
		return err
	}
	defer process.Temporary(fresh)()
	err = each(func(name string, data []byte) error {
		file := filepath.Join(fresh, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		return os.WriteFile(file, data, 0o644)
	})
	if err == nil {
		err = os.Chmod(fresh, 0o755)
	}
	if err == nil {
		err = os.RemoveAll(dir)
	}
	if err != nil {
		return err
	}
	return os.Rename(fresh, dir)
}

// IsCurrent reports whether dir holds this version of the source, whatever its line endings.
func IsCurrent(dir string) bool {
	return each(func(name string, data []byte) error {
		copied, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil && !bytes.Equal(copied, data) && !bytes.Equal(bytes.ReplaceAll(copied, []byte("\r\n"), []byte("\n")), data) {
			return fs.ErrInvalid
		}
		return err
	}) == nil
}

// GoVersion returns the oldest version of Go that builds the library, such as "1.26.0".
func GoVersion() string {
	own, _ := fs.ReadFile(astralis.Source(), "go.mod") // it is embedded
	_, rest, _ := strings.Cut(string(own), "\ngo ")
	version, _, _ := strings.Cut(rest, "\n")
	return version
}

// ModuleFiles returns the go.mod and go.sum of a module, with the given name,
// whose copy of the library is in the relative folder lib.
func ModuleFiles(name, lib string) (mod, sum []byte, err error) {
	own, err := fs.ReadFile(astralis.Source(), "go.mod")
	if err != nil {
		return nil, nil, err
	}
	var requires string
	for line := range strings.Lines(string(own)) {
		if words := strings.Fields(line); len(words) >= 2 && slices.Contains(thin, words[0]) {
			requires += fmt.Sprintf("\t%s %s // indirect\n", words[0], words[1])
		}
	}
	if !strings.HasPrefix(lib, "../") {
		lib = "./" + lib
	}
	mod = fmt.Appendf(nil, "module %s\n\ngo %s\n\nrequire %s v0.0.0\n\nrequire (\n%s)\n\nreplace %[3]s => %[5]s\n", name, GoVersion(), Module, requires, lib)
	sum, err = fs.ReadFile(astralis.Source(), "go.sum")
	return mod, sum, err
}
