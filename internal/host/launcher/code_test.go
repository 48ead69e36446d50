package launcher_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/host/library"
)

// project needs nothing of the library, so that it builds at once.
var project = map[string]string{
	"go.mod":             "module shop\n\ngo 1.26\n\n// " + library.Module + "\n",
	"main.go":            "package main\n\nimport _ \"shop/rules\"\n\nfunc main() {}\n",
	"rules/rules.go":     "package rules\n\nimport _ \"embed\"\n\n//go:embed prompt.txt\nvar Prompt string\n",
	"rules/prompt.txt":   "Be brief.",
	"rules/one_arm64.go": "package rules\n\nimport _ \"shop/arm\"\n",
	"rules/one_amd64.go": "package rules\n",
	"arm/arm.go":         "package arm\n",
}

func write(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCode(t *testing.T) {
	cache, err := os.UserCacheDir()
	if os.Getenv("GOCACHE") == "" && err == nil {
		t.Setenv("GOCACHE", filepath.Join(cache, "go-build"))
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	// built returns the project in a new folder, with some files replaced.
	built := func(target string, changes map[string]string) *launcher.Program {
		dir, files := t.TempDir(), maps.Clone(project)
		maps.Copy(files, changes)
		write(t, dir, files)
		program, err := launcher.Build(t.Context(), filepath.Join(dir, target), nil)
		if err != nil {
			t.Fatal(err)
		}
		return program
	}
	code := func(target string, changes map[string]string) string {
		code, err := built(target, changes).Code(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return code
	}
	usual := code(".", nil)
	if code("main.go", map[string]string{
		"main.go": strings.ReplaceAll(project["main.go"], "\n", "\r\n"), "rules/rules_test.go": "package rules\n", "other/other.go": "package other\n",
	}) != usual {
		t.Error("the code depends on the folder, the line endings or files that are not built")
	}
	for _, name := range []string{"main.go", "rules/rules.go", "rules/prompt.txt", "arm/arm.go"} {
		if code(".", map[string]string{name: project[name] + "// more\n"}) == usual {
			t.Errorf("the code does not depend on %s", name)
		}
	}

	program := built(".", nil)
	write(t, program.Source, map[string]string{"main.go": "package main\n\nfunc main() { println() }\n"})
	if code, err := program.Code(t.Context()); err == nil {
		t.Errorf("a program has the code %s of a source that it was not built from", code)
	}
}
