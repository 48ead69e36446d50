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

	"golang.org/x/mod/modfile"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/library"
)

// An importRule keeps some packages from importing others. Both are regular
// expressions, which a package matches with all that is under it. Ours are named
// "./FOLDER", and the root package "root".
type importRule struct {
	why              string
	packages, banned string
	// direct allows the banned packages to be reached through others.
	direct bool
}

var importRules = []importRule{
	{why: "model is the vocabulary of all the rest", packages: `./model`, banned: `root|\.`},
	{why: "sys is the bottom layer", packages: `./internal/sys`, banned: aboveText + `|./model`},
	{why: "text rests on sys and model alone", packages: `./internal/text`, banned: aboveText},
	{why: "a journal can be read without the engine", packages: `./(journal|internal/(answers|pace|store|resume))`, banned: `root|./(tool|sandbox|provider|config)`},
	{why: "a tool can be used without the engine", packages: `./(tool|sandbox)`, banned: `root|./(journal|provider|config)`},
	{why: "a provider can be used without the engine", packages: `./(provider|config)`, banned: `root|./(journal|tool)`},
	{why: "the engine knows of no pipe", packages: `root`, banned: `./internal/host/pipe`, direct: true},
	{
		why:      "what a workflow is compiled with stays thin",
		packages: `root|./(astralistest|sandbox$|mod|service)`,
		banned:   `net/http|charm.land|github.com/(openai|anthropics|aws|modelcontextprotocol|coder|spf13|jackc)|google.golang.org|go.(opentelemetry|temporal).io`,
	},
	{
		why:      "the library holds nothing of the command",
		packages: `root|./(astralistest|config|journal|mod|model|otelastralis|postgres|provider|sandbox|service|tool)`,
		banned:   `./internal/(agent|cluster|eval/load|front|session|settings|starter|host/(launcher|library))`,
	},
	{why: "host knows nothing of who starts a run", packages: `./internal/host`, banned: `./internal/(agent|cluster|eval|session|view)`},
	{why: "the cluster runs workflows for the session layer", packages: `./internal/cluster`, banned: `./internal/(agent|eval|session|view)`},
	{why: "the coding agent knows of no view or session", packages: `./internal/agent`, banned: `./internal/(cluster|session|view|host/launcher)|charm.land/(bubbletea|lipgloss)`},
	{why: "a view only reads events", packages: `./internal/view`, banned: `./internal/(cluster|session|agent/coder|host/launcher)`},
	{why: "every view rests on the feed", packages: `./internal/view/feed`, banned: `root|./internal/(agent|view)`},
	{why: "only the command uses a front end", packages: `./internal/(agent|cluster|eval|host|session|settings|starter|view)`, banned: `./internal/front`},
	// Under tui, mods are built by the launcher, but are no runs. The flags of cli fill in the cluster's client.
	{why: "a front end starts runs through the session layer", packages: `./internal/front/(acp|ask|cli|mcpserver|rpcgate|tui$)`, banned: `./internal/host/launcher`, direct: true},
	{why: "a front end reaches the cluster through the session layer", packages: `./internal/front/(acp|ask|mcpserver|rpcgate|tui)`, banned: `./internal/cluster`, direct: true},
	{why: "the stand-ins are for tests", packages: `./cmd`, banned: `./internal/dev`},
	// With html/template, the linker can't drop unused methods.
	{why: "each would cost every command megabytes", packages: `./cmd`, banned: `go.temporal.io|gocloud.dev|google.golang.org/grpc|html/template`},
}

const aboveText = `root|./(journal|tool|sandbox|provider|config|internal/(agent|cluster|eval|front|host|resume|session|settings|starter|store|view))`

func TestImportRules(t *testing.T) {
	listing := goCommand(t, "", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, "./...")
	listing = strings.NewReplacer(library.Module+"/", "./", library.Module, "root").Replace(listing)
	tree := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)(/|$)`) }
	for _, rule := range importRules {
		packages, banned := tree(rule.packages), tree(rule.banned)
		applies := false
		for line := range strings.Lines(listing) {
			columns := strings.Split(line, "|")
			if !packages.MatchString(columns[0]) {
				continue
			}
			applies = true
			imports := strings.Fields(columns[2])
			if rule.direct {
				imports = strings.Fields(columns[1])
			}
			if i := slices.IndexFunc(imports, banned.MatchString); i >= 0 {
				t.Errorf("%s imports %s, but %s", columns[0], imports[i], rule.why)
			}
		}
		if !applies {
			t.Errorf("no package matches %s", rule.packages)
		}
	}
}

// goCommand runs go in dir, and returns its output.
func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v", args[0], err)
	}
	return string(out)
}

// If this fails for a missing package, source.go must embed more.
func TestEmbeddedLibraryHasEveryPublicPackage(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "lib")
	if err := library.Write(dir); err != nil {
		t.Fatal(err)
	}
	public := slices.DeleteFunc(strings.Fields(goCommand(t, "", "list", "./...")), regexp.MustCompile(`/(internal|cmd|examples)\b`).MatchString)
	goCommand(t, dir, append([]string{"list", "-deps"}, public...)...)
	if _, err := os.Stat(filepath.Join(dir, "source.go")); err == nil {
		t.Error("the copy embeds itself")
	}
}

func TestANewModuleRequiresWhatAWorkflowNeeds(t *testing.T) {
	needed := strings.Fields(goCommand(t, "", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".", "./astralistest", "./mod", "./sandbox"))
	slices.Sort(needed)
	text, _ := library.ModuleFiles("workflow", "./lib")
	mod, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		t.Fatal(err)
	}
	var required []string
	for _, r := range mod.Require {
		required = append(required, r.Mod.Path)
	}
	slices.Sort(required)
	equal(t, required, slices.Compact(needed))
}

func TestAProgramDoesNotCarryTheSource(t *testing.T) {
	program := filepath.Join(t.TempDir(), "program")
	goCommand(t, "", "build", "-o", program, "./internal/dev/bench/workflow")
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
