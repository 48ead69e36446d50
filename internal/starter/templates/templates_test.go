package templates_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/starter/templates"
)

func create(t *testing.T, name, dir string) (templates.Project, error) {
	t.Helper()
	template, err := templates.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return template.Create(dir, nil)
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func goIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s in %s: %v\n%s", args, dir, err, out)
	}
	return string(out)
}

func TestANewProjectPassesItsTestsAfterItIsMoved(t *testing.T) {
	t.Parallel()
	made, moved := filepath.Join(t.TempDir(), "a", "b"), filepath.Join(t.TempDir(), "my project")
	if _, err := create(t, "Research-With-Memory", made); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(made, moved); err != nil {
		t.Fatal(err)
	}
	if out := goIn(t, moved, "test", "-vet=off", "./..."); !strings.HasPrefix(out, "ok") {
		t.Error(out)
	}
	files := contents(t, moved)
	if text := files[config.FileName]; !strings.Contains(text, `"$schema": "./.astralis/lib/config/schema.json"`) || !strings.Contains(text, "EXAMPLE-") {
		t.Errorf("the config is\n%s", text)
	}
	if files[".astralis/lib/config/schema.json"] == "" {
		t.Error("the config's schema is missing")
	}
}

func TestAnExistingGoProjectIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	own := map[string]string{
		"go.mod": "module shop\n\ngo 1.22\n", "go.work": "go 1.22\n\nuse .\n", "shop.go": "package shop\n",
		"README.md": "# Shop\n", config.FileName: "{}",
	}
	write(t, dir, own)
	for _, template := range templates.All() {
		project, err := template.Create(dir, nil)
		if err != nil {
			t.Fatal(err)
		}
		goIn(t, filepath.Join(dir, filepath.Dir(project.Readme)), "list", "-deps", "-test")
	}
	goIn(t, filepath.Join(dir, ".astralis/coding-task"), "test", "-vet=off")
	if packages := goIn(t, dir, "list", "./..."); packages != "shop\n" {
		t.Errorf("the project's packages are now %q", packages)
	}
	now := contents(t, dir)
	if !strings.Contains(now[".astralis/pipeline/README.md"], "astralis run .astralis/pipeline --input") {
		t.Error("the README does not say where the workflow is")
	}
	maps.DeleteFunc(now, func(name, _ string) bool { return strings.HasPrefix(name, ".astralis/") })
	if !maps.Equal(now, own) {
		t.Errorf("the project is now %q", now)
	}
	if _, err := create(t, "pipeline", dir); err == nil {
		t.Error("a template was written over itself")
	}
}

func TestNothingIsWrittenIfAnythingIsInTheWay(t *testing.T) {
	for _, names := range [][]string{{"workflow.go", "README.md"}, {config.FileName}, {"skills"}, {".astralis"}} {
		dir, own := t.TempDir(), map[string]string{}
		for _, name := range names {
			own[name] = "mine"
		}
		write(t, dir, own)
		_, err := create(t, "research-with-memory", dir)
		for _, name := range names {
			if err == nil || !strings.Contains(err.Error(), filepath.Join(dir, name)+"\n") {
				t.Errorf("with %s in the way: %v", name, err)
			}
		}
		if now := contents(t, dir); !maps.Equal(now, own) {
			t.Errorf("with %s in the way, there is now %s", names, slices.Collect(maps.Keys(now)))
		}
	}
}

func TestUpdateRewritesOnlyTheLibraryAndItsRequirements(t *testing.T) {
	dir := t.TempDir()
	if _, err := templates.Update(dir); err == nil || len(contents(t, dir)) > 0 {
		t.Fatalf("in an empty folder: %v", err)
	}
	if _, err := create(t, "pipeline", dir); err != nil {
		t.Fatal(err)
	}
	const ownSum = "example.com/mine v1.2.3 h1:abc=\n"
	write(t, dir, map[string]string{"workflow.go": "edited", "go.mod": contents(t, dir)["go.mod"] + "\nrequire example.com/mine v1.2.3 // ours\n"})
	want := contents(t, dir)
	older := regexp.MustCompile(`jsonschema/v6 v\S+`).ReplaceAllString(want["go.mod"], "jsonschema/v6 v6.0.0")
	older = regexp.MustCompile(`(?m)^go \S+`).ReplaceAllString(older, "go 1.21")
	write(t, dir, map[string]string{"go.mod": older, "go.sum": ownSum, ".astralis/lib/agent.go": "old", ".astralis/lib/gone.go": "old"})

	updated, err := templates.Update(dir)
	if err != nil || !slices.Equal(updated, []string{".astralis/lib", "go.mod", "go.sum"}) {
		t.Fatal(updated, err)
	}
	now := contents(t, dir)
	for line := range strings.Lines(want["go.sum"] + ownSum) {
		if !strings.Contains(now["go.sum"], line) {
			t.Errorf("go.sum lacks %s", line)
		}
	}
	for name, text := range now {
		if name != "go.sum" && text != want[name] {
			t.Errorf("%s is now\n%s", name, text)
		}
	}
	if updated, err := templates.Update(dir); err != nil || len(updated) != 1 {
		t.Error("a second update:", updated, err)
	}
}
