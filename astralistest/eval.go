package astralistest

import (
	"cmp"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/text/schema"
)

// An Evaluation says how [Eval] scores a workflow. Cases and Options.Provider are required.
type Evaluation struct {
	// Cases is the path of a JSONL or CSV file, as `astralis eval` reads.
	Cases string
	// Options are those of each run, except that the budget is for them all. The
	// journals go to the test's artifact folder, unless RunsDir is set.
	Options astralis.Options
	// Models are those to score, and Judge is the one that grades free text. Each
	// defaults to the model of Options.
	Models []string
	Judge  string
	// Repeat is how often each case runs on each model, and Concurrency how many
	// runs go on at once. Each defaults to 1.
	Repeat, Concurrency int
	// MinPass is the share of its runs that each model must pass. The default is all of them.
	MinPass float64
}

// Eval runs a workflow on each case, and logs the failures and the scores. It fails
// the test if a model passes too few, or if a run has no verdict.
func Eval[In, Out any](t testing.TB, w *astralis.Workflow[In, Out], e Evaluation) {
	t.Helper()
	if e.Options.Provider == nil || e.MinPass < 0 || e.MinPass > 1 {
		t.Fatal("an Evaluation needs Options.Provider, and a MinPass from 0 to 1")
	}
	input, _ := schema.For[In]() // Define has checked both
	output, _ := schema.For[Out]()
	plan := eval.Plan{
		Subject: eval.Subject{Source: w.Name(), Input: input.JSON, Output: output.JSON, Run: eval.InProcess(w)},
		Options: e.Options, Models: e.Models, Judge: e.Judge, Repeat: e.Repeat, Concurrency: e.Concurrency,
		Fresh: true, // nothing tells whether the code has changed
	}
	plan.Options.RunsDir = cmp.Or(e.Options.RunsDir, t.ArtifactDir())
	ignored, err := plan.Read(e.Cases)
	if err != nil {
		t.Fatal(err)
	}
	if len(ignored) > 0 {
		t.Logf("ignored, since neither the input nor the output has such a field: %q", ignored)
	}
	report, err := eval.Run(t.Context(), plan)
	if report != nil {
		t.Logf("evaluating %s:\n%s", w.Name(), report)
	}
	if err != nil {
		t.Fatal(err)
	}
	minPass := cmp.Or(e.MinPass, 1)
	for _, score := range report.Below(minPass) {
		t.Errorf("%s passed %s, and must pass %s", score.Model, eval.Percent(score.PassRate), eval.Percent(&minPass))
	}
}
