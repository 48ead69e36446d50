package astralis_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/library"
)

// imports returns all that the packages import, directly or not, with our own by their folders.
func imports(t *testing.T, packages ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list", "-f", `{{join .Deps "\n"}}`}, packages...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(strings.NewReplacer(library.Module+"/", "./", library.Module, ".").Replace(string(out)))
}

func TestImportRules(t *testing.T) {
	const heavy = `^(net/http$|charm\.land/|github\.com/(openai|anthropics|aws|modelcontextprotocol|coder|spf13)/|google\.golang\.org/|go\.(opentelemetry|temporal)\.io/)`
	for _, rule := range []struct{ packages, mayNotImport string }{
		{"./model", `^\.`},
		{"./journal", `^\.(/tool|/sandbox|/provider|/config|$)`},
		{"./tool ./sandbox", `^\.(/journal|/provider|/config|$)`},
		{"./provider/... ./config", `^\.(/journal|/tool|$)`},
		// All that a workflow is compiled with stays thin.
		{". ./astralistest ./sandbox", heavy},
		{". ./astralistest ./tool/... ./provider/...", `^\./internal/(agent|front|session|view|host/launcher)\b`},
		// The coding agent knows of no view.
		{"./internal/agent/coder", `^(\./internal/(front|view)\b|charm\.land/(bubble|lipgloss))`},
		// Each of these costs every command megabytes; html/template keeps the linker from dropping unused methods.
		{"./cmd/astralis", `^(go\.temporal\.io/|gocloud\.dev/|google\.golang\.org/grpc$|html/template$)`},
	} {
		forbidden := regexp.MustCompile(rule.mayNotImport)
		if list := imports(t, strings.Fields(rule.packages)...); slices.ContainsFunc(list, forbidden.MatchString) {
			t.Errorf("%s imports %s", rule.packages, list[slices.IndexFunc(list, forbidden.MatchString)])
		}
	}
}

func TestEmbeddedLibraryHasEveryPublicPackage(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "lib")
	if err := library.Write(dir); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "list", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	public := slices.DeleteFunc(strings.Fields(string(out)), regexp.MustCompile(`/(internal|cmd|examples)\b`).MatchString)
	cmd := exec.Command("go", append([]string{"list", "-deps"}, public...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("source.go must embed more: %s", regexp.MustCompile(`(?m)^\S+\n`).ReplaceAll(out, nil))
	}
	if _, err := os.Stat(filepath.Join(dir, "source.go")); err == nil {
		t.Error("the copy embeds itself")
	}
}

func TestAProgramDoesNotCarryTheSource(t *testing.T) {
	program := filepath.Join(t.TempDir(), "program")
	if out, err := exec.Command("go", "build", "-o", program, "./internal/dev/bench/workflow").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	binary, err := os.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	embedded, err := fs.ReadFile(astralis.Source(), "doc.go")
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(binary, embedded) {
		t.Error("a workflow's program holds the library's source")
	}
}
