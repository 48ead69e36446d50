package eval_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/model"
)

// judgedPlan has three cases that each need one call and one grade. Its judge first gives the given replies.
func judgedPlan(t *testing.T, first ...astralistest.Reply) (eval.Plan, *astralistest.Model) {
	w := astralis.Define("greet", func(ctx context.Context, name string) (string, error) {
		return astralis.Infer[string](ctx, "greet", astralis.Ask{Prompt: name})
	})
	m := &astralistest.Model{Script: astralistest.Script{
		"greet": {astralistest.Text("Hello.")},
		"judge": append(first, astralistest.Answer(map[string]any{"reason": "it greets", "passes": true})),
	}}
	plan := eval.Plan{Subject: eval.Subject{Run: eval.InProcess(w)}, Options: astralis.Options{Provider: m, RunsDir: t.TempDir()}}
	for _, name := range []string{"a", "b", "c"} {
		plan.Cases = append(plan.Cases, eval.Case{Name: name, Input: []byte(`"` + name + `"`), Requirement: "It greets."})
	}
	return plan, m
}

func TestTheBudgetCoversTheJudge(t *testing.T) {
	plan, m := judgedPlan(t)
	plan.Options.Budget.ModelCalls = 3
	if _, err := eval.Run(t.Context(), plan); !errors.Is(err, eval.ErrOverBudget) || len(m.Requests()) != 3 {
		t.Fatalf("%d calls, and %v", len(m.Requests()), err)
	}
	plan.Options.Budget.ModelCalls = 6
	report, err := eval.Run(t.Context(), plan)
	if err != nil || report.Models[0].Passed != 3 || len(m.Requests()) != 6 {
		t.Fatalf("%d calls, and %v\n%s", len(m.Requests()), err, report)
	}
	if result, err := eval.ReplayJudge(t.Context(), report.Trials[0].JudgeJournal); err != nil || !strings.Contains(string(result.Output), "it greets") {
		t.Errorf("the replay gave %s, %v", result.Output, err)
	}
}

func TestAJudgeThatFailsSaysNothingOfTheModel(t *testing.T) {
	plan, m := judgedPlan(t, astralistest.Fail(&model.Error{Status: 400, Message: "bad request"}))
	report, err := eval.Run(t.Context(), plan)
	if err == nil || report.Models[0].Unjudged != 3 || !strings.Contains(report.String(), "the judge: ") {
		t.Fatalf("%v\n%s", err, report)
	}
	report, err = eval.Run(t.Context(), plan)
	if err != nil || report.Models[0].Passed != 3 || len(m.Requests()) != 9 {
		t.Errorf("%d calls, and %v\n%s", len(m.Requests()), err, report)
	}
}
