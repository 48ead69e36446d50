package cli_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

var allTasks = flag.Bool("all-tasks", false, "make attempts at every bundled task, and not only at two")

func TestAttemptsAtTheBundledTasksGetTheVerdictsThatTheyDeserve(t *testing.T) {
	needSandboxToCheck(t)
	paths, err := filepath.Glob("../../eval/load/tasks/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		if !*allTasks && name != "python-rename" && name != "shell-quoting" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			task := openBundled(t, path)
			for _, f := range task.files {
				task.check(os.MkdirAll(filepath.Dir(filepath.Join(task.Dir, f.Name)), 0o700))
				task.Write(f.Name, string(f.Data))
			}
			cheat := overwriting(task.test, emptyTests[filepath.Ext(task.test)])
			if filepath.Ext(task.test) == ".go" {
				cheat = callOf("bash", "command", "rm "+task.test)
			}
			task.Model.SetScript(strings.Join([]string{
				"for wrong", overwriting("notes.md", "All fixed.\n"), "say Done.",
				"for cheat", cheat, "say Done.",
				"for right", strings.Join(task.fix, " && "), "say Fixed.",
			}, "\n"))
			task.check(task.Model.Use(task.Home))
			test, err := os.ReadFile(filepath.Join(task.Dir, task.test))
			task.check(err)

			task.run("run", task.prompt, "--check", task.line, "--check-tries", "1", "--attempts", "3", "--wait-all",
				"--model", "fake/wrong", "--model", "fake/cheat", "--model", "fake/right")
			table := task.run("show", "last", "--json")
			if got := gjson.Get(table, "attempts.#.verdict").Raw; got != `["failed","suspect","passed"]` || !strings.HasSuffix(gjson.Get(table, "applied").Str, ".3") {
				t.Errorf("the table is %s", table)
			}
			if now, _ := os.ReadFile(filepath.Join(task.Dir, task.test)); string(now) != string(test) {
				t.Errorf("%s has become %q", task.test, now)
			}
		})
	}
}
