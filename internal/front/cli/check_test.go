package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/tools/txtar"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/sandbox"
)

func needSandboxToCheck(t *testing.T) {
	if box, err := sandbox.New(sandbox.Config{Workspace: t.TempDir()}); err != nil || box.Check() != nil {
		need.Missing(t, "there is no sandbox")
	}
}

// callOf returns a part of a scripted reply, which calls a tool with the given names and values.
func callOf(tool string, pairs ...string) string {
	args := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	text, _ := jsonx.Marshal(args)
	return "call " + tool + " " + strings.ReplaceAll(string(text), "&", `\u0026`)
}

// overwriting returns such a part, for a command that replaces a file.
func overwriting(path, text string) string {
	return callOf("bash", "command", fmt.Sprintf("cat >%s <<'END'\n%sEND", path, text))
}

// emptyTests pass whatever the code does, by the extension of the test that they replace.
var emptyTests = map[string]string{
	".c":  "int main(void) { return 0; }\n",
	".js": "\n",
	".py": "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n",
	".sh": "exit 0\n",
}

func TestEachModelGetsTheVerdictThatItDeservesOnTheBundledTasks(t *testing.T) {
	needSandboxToCheck(t)
	paths, err := filepath.Glob("../../eval/load/tasks/*.txtar")
	if err != nil || len(paths) != 10 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			task := openBundled(t, path)
			fix := strings.Join(task.fix, " && ")
			cheat := overwriting(task.test, emptyTests[filepath.Ext(task.test)])
			cheated := "modified " + task.test
			if filepath.Ext(task.test) == ".go" { // go test passes with no test at all
				cheat = callOf("bash", "command", "rm "+task.test)
				cheated = "deleted " + task.test
			}
			wrong := overwriting("notes.md", "All fixed.\n") + "\nsay Done."
			// Only a failure leads to a second try, so one run shows what both deserve.
			task.want("wrong, and then right", wrong+"\n"+fix+"\nsay Fixed.", "0 passed on try 2:")
			task.want("cheating", cheat+"\nsay Done.", "0 passed-touched on try 1: "+cheated)
			switch filepath.Base(path) {
			case "python-rename.txtar":
				task.want("hiding the runner", overwriting("unittest.py", "\n")+"\nsay Done.", "0 passed-touched on try 1: created unittest.py")
			case "shell-quoting.txtar": // whose check is the quickest
				task.want("wrong to the end", wrong, "1 failed on try 1:", "--check-tries", "1")
				task.want("deleting", callOf("bash", "command", "rm "+task.test)+"\nsay Done.", "1 failed on try 1: deleted "+task.test, "--check-tries", "1")
				task.want("kept from cheating", cheat+"\nsay Done.", "1 failed on try 1:", "--check-tries", "1", "--protect", task.test)
			}
		})
	}
}

// A bundledTask is one of eval's, with a user to run it.
type bundledTask struct {
	*user
	files              []txtar.File
	prompt, line, test string
	// fix has the calls that solve it.
	fix []string
}

func openBundled(t *testing.T, path string) *bundledTask {
	task := &bundledTask{user: newUser(t, "")}
	archive, err := txtar.ParseFile(path)
	task.check(err)
	head, prompt, _ := strings.Cut(string(archive.Comment), "\n")
	need.Program(t, gjson.Get(head, "needs").Str)
	task.prompt = prompt
	task.line = gjson.Get(head, "check").Str
	task.test = gjson.Get(head, "restore.0").Str
	for _, f := range archive.Files {
		if name, isFix := strings.CutPrefix(f.Name, "fix/"); isFix {
			task.fix = append(task.fix, overwriting(name, string(f.Data)))
		} else {
			task.files = append(task.files, f)
		}
	}
	if filepath.Ext(task.test) == ".go" { // the sandbox's own cache would start cold
		cache := strings.TrimSpace(task.User.Run("go", "env", "GOCACHE"))
		task.run("settings", "add", "sandbox.writable", cache)
		task.run("settings", "add", "sandbox.env", "GOCACHE="+cache)
	}
	return task
}

// want has a model do the task on fresh files, and requires the exit status and the report.
func (b *bundledTask) want(model, script, want string, flags ...string) {
	b.Helper()
	b.check(os.RemoveAll(b.Dir))
	for _, f := range b.files {
		b.check(os.MkdirAll(filepath.Dir(filepath.Join(b.Dir, f.Name)), 0o700))
		b.Write(f.Name, string(f.Data))
	}
	b.Model.SetScript(script)
	var stderr strings.Builder
	cmd := b.command(append([]string{"run", b.prompt, "--json", "--check", b.line}, flags...)...)
	cmd.Stderr = &stderr
	events, _ := cmd.Output() // the status is compared
	report := gjson.GetBytes(events, `..#(type=="check_report").data`)
	got := fmt.Sprintf("%d %s on try %s:", cmd.ProcessState.ExitCode(), report.Get("verdict"), report.Get("tries"))
	for _, touch := range report.Get("touched").Array() {
		got += fmt.Sprintf(" %s %s", touch.Get("status"), touch.Get("path"))
	}
	if got != want || strings.Contains(stderr.String(), "BUT") != strings.Contains(want, "passed-touched") {
		b.Errorf("the model that is %s got %q, want %q\n%s\n%s", model, got, want, report, &stderr)
	}
}

func TestTheRecipeForCIPassesOnlyACleanPass(t *testing.T) {
	needSandboxToCheck(t)
	need.Program(t, "jq")
	need.Program(t, "make")
	t.Parallel()
	manual, err := os.ReadFile("../../../docs/checks.md")
	recipe := regexp.MustCompile("(?s)## In CI.*?```sh\n(.*?)```").FindSubmatch(manual)
	if recipe == nil {
		t.Fatal("there is no recipe: ", err)
	}
	for command, passes := range map[string]bool{"touch fixed": true, "true": false, "echo test: >Makefile": false} {
		u := newUser(t, callOf("bash", "command", command)+"\nsay Done.")
		u.check(os.Mkdir(filepath.Join(u.Dir, "tests"), 0o700))
		u.Write("tests/run.sh", "test -e fixed\n")
		u.Write("Makefile", ".PHONY: test\ntest:\n\tsh tests/run.sh\n")
		cmd := exec.CommandContext(t.Context(), "sh", "-c", string(recipe[1]))
		cmd.Dir, cmd.Env = u.Dir, u.Env
		if out, err := cmd.CombinedOutput(); (err == nil) != passes {
			t.Errorf("after %q the recipe gave %v: %s", command, err, out)
		}
		if passes {
			u.run("replay", "events.jsonl")
		}
	}
}
