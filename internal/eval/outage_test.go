package eval_test

import (
	"context"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/model"
)

func greet(ctx context.Context, name string) (string, error) {
	return astralis.Infer[string](ctx, "greet", astralis.Ask{Prompt: name})
}

// greetingPlan has one case, which expects a greeting from a model that gives these replies.
func greetingPlan(t *testing.T, body func(context.Context, string) (string, error), replies ...astralistest.Reply) (eval.Plan, *astralistest.Model) {
	m := &astralistest.Model{Script: astralistest.Script{"greet": replies}}
	return eval.Plan{
		Subject: eval.Subject{Run: eval.InProcess(astralis.Define("greet", body))},
		Options: astralis.Options{Provider: m, RunsDir: t.TempDir()},
		Cases:   []eval.Case{{Name: "a", Input: []byte(`"a"`), Expect: []byte(`"Hello."`)}},
	}, m
}

func TestARunThatWentOnWithoutItsModelHasNoVerdict(t *testing.T) {
	for name, body := range map[string]func(context.Context, string) (string, error){
		"a fallback": func(ctx context.Context, name string) (string, error) {
			return astralis.Infer[string](ctx, "greet", astralis.Ask{Prompt: name, Fallback: []string{"lab/other"}})
		},
		"a failed item": func(ctx context.Context, name string) (string, error) {
			outcomes, err := astralis.FanoutWorkflowAll(ctx, "each", []string{name}, 1, astralis.Define("one", greet))
			if err != nil {
				return "", err
			}
			return outcomes[0].Value, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			down := true
			reply := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
				if down && req.Model == "lab/tested" {
					return nil, &model.Error{Kind: model.Outage, Status: 503}
				}
				return astralistest.Text("Hello.")(ctx, req)
			}
			plan, _ := greetingPlan(t, body, reply, reply, reply)
			plan.Models = []string{"lab/tested"}
			report, err := eval.Run(t.Context(), plan)
			if err == nil || report.Models[0].Unjudged != 1 {
				t.Fatalf("%v\n%s", err, report)
			}
			down = false
			report, err = eval.Run(t.Context(), plan)
			if err != nil || report.Models[0].Passed != 1 {
				t.Errorf("%v\n%s", err, report)
			}
		})
	}
}

func TestANewRateLimitKeepsTheVerdictsSoFar(t *testing.T) {
	plan, m := greetingPlan(t, greet, astralistest.Text("Hello."))
	plan.Repeat = 2
	plan.Options.Budget.ModelCalls = 1
	if _, err := eval.Run(t.Context(), plan); err == nil {
		t.Fatal("one call was enough for two runs")
	}
	m.Info.Pace.RequestsPerMinute = 60_000
	plan.Options.Budget.ModelCalls = 0
	if _, err := eval.Run(t.Context(), plan); err != nil || len(m.Requests()) != 2 {
		t.Errorf("%d calls, and %v", len(m.Requests()), err)
	}
}

func TestRepeatsShareNoCachedAnswer(t *testing.T) {
	plan, m := greetingPlan(t, greet, astralistest.Text("Hello."))
	plan.Repeat = 3
	plan.Options.Cache = true
	if _, err := eval.Run(t.Context(), plan); err != nil || len(m.Requests()) != 3 {
		t.Errorf("%d calls, and %v", len(m.Requests()), err)
	}
}
