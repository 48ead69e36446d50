package load

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/sandbox"
)

func TestEachBundledCheckFailsUntilItsFix(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	if box, err := sandbox.New(withGoCache(t.TempDir())); err != nil || box.Check() != nil {
		need.Missing(t, "there is no sandbox")
	}
	cases, leftOut, err := Bundled(agentSubject(session.Session{}, settings.Sandbox{}))
	if err != nil || len(cases)+len(leftOut) != 10 {
		t.Fatal(len(cases), leftOut, err)
	}
	for _, why := range leftOut {
		t.Run("left out", func(t *testing.T) { need.Missing(t, why) })
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			if _, err := fs.Stat(c.Folder, "fix"); err == nil {
				t.Fatal("a model would be given the fix")
			}
			report, err := eval.Run(t.Context(), eval.Plan{
				Subject: eval.Subject{Run: fixer(c.Name)}, Cases: []eval.Case{c}, Models: []string{"idle", "fixing"},
				Sandbox: withGoCache, Options: astralistest.Options(t, nil),
			})
			if err != nil {
				t.Fatal(err)
			}
			if before := report.Trials[0]; !strings.HasPrefix(before.Reason, "the check exited with 1") {
				t.Errorf("before the fix: %+v", before)
			}
			if after := report.Trials[1]; after.Status != eval.Passed {
				t.Errorf("after the fix: %+v", after)
			}
		})
	}
}

// goCache is shared with the sandbox, whose own would start cold.
var goCache = func() string {
	out, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out))
}()

func withGoCache(workspace string) sandbox.Config {
	return sandbox.Config{Workspace: workspace, Writable: []string{goCache}, Env: map[string]string{"GOCACHE": goCache}}
}

// fixer returns a subject that applies the known fix of a task, if its model is named "fixing".
func fixer(task string) func(context.Context, eval.Attempt) error {
	return func(ctx context.Context, a eval.Attempt) error {
		return eval.InProcess(astralis.Define("fixer", func(context.Context, agentInput) (string, error) {
			if a.Options.Model != "fixing" {
				return "", nil
			}
			return "", applyFix(task, a.Workspace)
		}))(ctx, a)
	}
}

func applyFix(task, dir string) error {
	archive, err := txtar.ParseFile("tasks/" + task + ".txtar")
	if err != nil {
		return err
	}
	for _, f := range archive.Files {
		if name, ok := strings.CutPrefix(f.Name, "fix/"); ok {
			if err := os.WriteFile(filepath.Join(dir, name), f.Data, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}
