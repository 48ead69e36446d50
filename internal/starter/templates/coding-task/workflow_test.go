package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/sandbox"
)

type args = map[string]any

// The model is scripted. The tools, the sandbox and the tests that it runs are real.
func TestItRepairsAFailingProject(t *testing.T) {
	useProject(t, fstest.MapFS{
		"go.mod":      {Data: []byte("module sums\n\ngo 1.22\n")},
		"sum.go":      {Data: []byte("package sums\n\nfunc Sum(a, b int) int { return a - b }\n")},
		"sum_test.go": {Data: []byte("package sums\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n")},
	})
	runTests := astralistest.Call("bash", args{"command": "go test ./..."})
	model := &astralistest.Model{Script: astralistest.Script{
		"plan": {astralistest.Answer(Plan{Steps: []string{"Find the fault.", "Fix it."}, Files: []string{"sum.go"}})},
		"implement": {
			runTests,
			astralistest.Call("edit", args{"path": "sum.go", "edits": []args{{"oldText": "a - b", "newText": "a + b"}}}),
			runTests,
			astralistest.Answer(Outcome{Summary: "Sum adds.", ChangedFiles: []string{"sum.go"}}),
		},
		"verify-change": {astralistest.Answer(args{"verdict": "pass", "findings": []string{}})},
	}}

	result, err := workflow.Run(t.Context(), Input{"Make the tests pass."}, astralis.Options{Provider: model, RunsDir: t.TempDir()})
	if err != nil || !slices.Equal(result.Output.ChangedFiles, []string{"sum.go"}) {
		t.Fatalf("the run gave %+v, %v", result.Output, err)
	}
	for request, want := range map[int]string{2: "--- FAIL: TestSum", 4: "ok  \tsums", 5: "return a + b"} {
		messages := model.Requests()[request].Messages
		if got := messages[len(messages)-1].Content.Text(); !strings.Contains(got, want) {
			t.Errorf("request %d lacks %q:\n%s", request, want, got)
		}
	}
}

func TestPolicy(t *testing.T) {
	for _, call := range []struct {
		tool    string
		args    args
		allowed bool
	}{
		{"write", args{"path": "store/store.go", "content": ""}, true},
		{"write", args{"path": "go.mod", "content": ""}, false},
		{"write", args{"path": "workflow.go", "content": ""}, false},
		{"read", args{"path": "../notes.txt"}, false},
		{"read", args{"path": ".env"}, false},
		{"bash", args{"command": "go vet ./... && git diff --stat"}, true},
		{"bash", args{"command": "go test ./... && git push"}, false},
	} {
		if err := policy().Check(call.tool, call.args); (err == nil) != call.allowed {
			t.Errorf("%s %v: allowed should be %v, and the policy says: %v", call.tool, call.args, call.allowed, err)
		}
	}
}

// useProject points the workflow at a temporary project.
func useProject(t *testing.T, files fstest.MapFS) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	before := confinement
	t.Cleanup(func() { confinement = before })
	// A sandbox's own build cache starts cold. A script can be trusted with ours.
	shared := strings.TrimSpace(string(cache))
	confinement = sandbox.Config{Workspace: t.TempDir(), Writable: []string{shared}, Env: map[string]string{"GOCACHE": shared}}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	if err := os.CopyFS(confinement.Workspace, files); err != nil {
		t.Fatal(err)
	}
	box, err := sandbox.New(confinement)
	if err != nil {
		t.Fatal(err)
	}
	if err := box.Check(); err != nil {
		t.Skip(err)
	}
}
