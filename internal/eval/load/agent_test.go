package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/sandbox"
)

// chores is a plan of six tasks, each of which takes the model three calls.
// It adds to spent the tokens that they use.
func chores(t *testing.T, spent *atomic.Int64) eval.Plan {
	for _, variable := range []string{"XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	if box, err := sandbox.New(sandbox.Config{Workspace: t.TempDir()}); err != nil || box.Check() != nil {
		need.Missing(t, "there is no sandbox")
	}
	metered := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		reply, output := astralistest.Text("Done."), min(500, req.Options.MaxTokens)
		if turn := len(req.Messages) / 2; turn < 2 {
			reply = astralistest.Call("write", map[string]string{"path": fmt.Sprint("file", turn), "content": "x"})
		}
		spent.Add(int64(300 + output))
		return reply.WithUsage(300, output)(ctx, req)
	}
	scripted := &astralistest.Model{
		Script: astralistest.Script{"*": {metered, metered, metered}},
		Info:   model.Info{MaxTokens: 500, Price: &model.Price{Input: 1e3, Output: 1e3}},
	}
	plan := eval.Plan{Subject: agentSubject(session.Session{}, settings.Sandbox{}), Sandbox: confinement(settings.Sandbox{}), Concurrency: 4, Options: astralis.Options{Provider: scripted, RunsDir: t.TempDir()}}
	for i := range 6 {
		plan.Cases = append(plan.Cases, eval.Case{Name: fmt.Sprint(i), Input: []byte(`{"task":"Write two files."}`), Folder: fstest.MapFS{}, Check: "test -f file0 -a -f file1"})
	}
	return plan
}

func TestOneBudgetCoversEveryRunAndEverySitting(t *testing.T) {
	// Each of these is 9,000 tokens, or 11 calls of the 18.
	for _, budget := range []astralis.Budget{{Tokens: 9000}, {USD: 9}, {ModelCalls: 11}} {
		var spent atomic.Int64
		plan := chores(t, &spent)
		plan.Options.Budget = budget
		for range 2 {
			report, err := eval.Run(t.Context(), plan)
			if !errors.Is(err, eval.ErrOverBudget) {
				t.Fatalf("%+v: %v", budget, err)
			}
			if score := report.Models[0]; spent.Load() > 9000 || spent.Load() < 7000 || score.Spend.Usage.Total != int(spent.Load()) || score.Failed > 0 {
				t.Fatalf("%+v: %d tokens were spent, and the score is %+v", budget, spent.Load(), score)
			}
		}
		plan.Options.Budget = astralis.Budget{}
		report, err := eval.Run(t.Context(), plan)
		if err != nil || report.Models[0].Passed != 6 || report.Models[0].Spend.Calls != 18 {
			t.Fatalf("%+v, and then no budget: %v\n%s", budget, err, report)
		}
		if copies, _ := os.ReadDir(filepath.Join(os.Getenv("XDG_STATE_HOME"), "astralis", "eval")); len(copies) > 0 {
			t.Errorf("%d copies are left", len(copies))
		}
	}
}

func TestAChangedCaseIsRunAgain(t *testing.T) {
	plan := chores(t, new(atomic.Int64))
	plan.Concurrency, plan.Options.Budget.ModelCalls = 1, 6
	if _, err := eval.Run(t.Context(), plan); !errors.Is(err, eval.ErrOverBudget) {
		t.Fatal(err)
	}
	for i := 1; i < len(plan.Cases); i++ {
		plan.Cases[i].Folder = fstest.MapFS{"new": {}}
	}
	plan.Options.Budget.ModelCalls = 0
	var first *eval.Progress
	plan.OnProgress = func(p eval.Progress) {
		if first == nil {
			first = &p
		}
	}
	if _, err := eval.Run(t.Context(), plan); err != nil || first.Passed != 1 {
		t.Errorf("it began at %+v: %v", first, err)
	}
}

func TestARunWhoseCopyIsGoneStartsAgain(t *testing.T) {
	plan := chores(t, new(atomic.Int64))
	plan.Cases, plan.Options.Budget.ModelCalls = plan.Cases[:1], 1
	if _, err := eval.Run(t.Context(), plan); !errors.Is(err, eval.ErrOverBudget) {
		t.Fatal(err)
	}
	plan.Options.Provider = chores(t, new(atomic.Int64)).Options.Provider // with a new state folder, which has no copies
	plan.Options.Budget.ModelCalls = 4
	if report, err := eval.Run(t.Context(), plan); err != nil || report.Models[0].Passed != 1 {
		t.Errorf("%v: %v", err, report)
	}
}

func TestABudgetInTokensNeedsThemReported(t *testing.T) {
	plan := chores(t, new(atomic.Int64))
	plan.Concurrency, plan.Options.Budget.Tokens = 1, 100_000
	plan.Options.Provider = &astralistest.Model{Script: astralistest.Script{"*": {astralistest.Text("Done.")}}}
	report, err := eval.Run(t.Context(), plan)
	if err == nil || !strings.Contains(err.Error(), "how many tokens") || report.Models[0].Spend.Calls != 1 {
		t.Errorf("%v\n%s", err, report)
	}
}
