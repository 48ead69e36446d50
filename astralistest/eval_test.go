package astralistest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
)

type Letter struct {
	Scan model.File `json:"scan"`
}

type Answer struct {
	Reply string `json:"reply"`
}

// answerLetter drafts with the model under test, and checks with one of its own.
var answerLetter = astralis.Define("answer", func(ctx context.Context, letter Letter) (Answer, error) {
	reply, err := astralis.Infer[string](ctx, "draft", astralis.Ask{Prompt: string(letter.Scan.Data)})
	if err != nil {
		return Answer{}, err
	}
	_, err = astralis.Infer[string](ctx, "proofread", astralis.Ask{Prompt: reply, Model: "lab/strong"})
	return Answer{Reply: reply}, err
})

func ExampleEval() {
	_ = func(t *testing.T, provider model.Provider) {
		astralistest.Eval(t, answerLetter, astralistest.Evaluation{
			Cases:   "testdata/letters.csv",
			Options: astralis.Options{Provider: provider},
			Judge:   "anthropic/claude-sonnet-4-5",
			MinPass: 0.9,
		})
	}
}

// A transcript is a test that keeps what it is told.
type transcript struct {
	*testing.T
	log, errors strings.Builder
}

func (t *transcript) Logf(format string, args ...any)   { fmt.Fprintf(&t.log, format+"\n", args...) }
func (t *transcript) Errorf(format string, args ...any) { fmt.Fprintf(&t.errors, format+"\n", args...) }

func TestEvalJudgesFreeTextAndCostsItApart(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"refund.txt": "Where is my refund?",
		"cases.csv":  "Scan,Judge,Remarks\nrefund.txt,It apologizes.,from March\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	draft := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		if req.Model == "lab/rude" || req.Messages[0].Content.Text() != "Where is my refund?" {
			return astralistest.Text("Wait.").WithUsage(10, 0)(ctx, req)
		}
		return astralistest.Text("Sorry!").WithUsage(68, 0)(ctx, req)
	}
	judge := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		shown := req.Messages[0].Content.Text()
		if req.Model != "lab/judge" || strings.Contains(shown, "lab/") || !strings.Contains(shown, "It apologizes.") {
			t.Errorf("%s was shown %s", req.Model, shown)
		}
		grade := map[string]any{"reason": "no apology", "passes": strings.Contains(shown, "Sorry")}
		return astralistest.Answer(grade).WithUsage(500, 0)(ctx, req)
	}
	script := astralistest.Script{"draft": {draft}, "proofread": {astralistest.Text("Fine.").WithUsage(200, 0)}, "judge": {judge}}

	told := &transcript{T: t}
	astralistest.Eval(told, answerLetter, astralistest.Evaluation{
		Cases: filepath.Join(dir, "cases.csv"), Options: astralistest.Options(t, script),
		Models: []string{"lab/rude", "lab/kind"}, Judge: "lab/judge", Concurrency: 2,
	})
	if got := told.errors.String(); got != "lab/rude passed 0%, and must pass 100%\n" {
		t.Errorf("the test failed with %q", got)
	}
	for _, want := range []string{
		`ignored.*"Remarks"`, `the judge: no apology`,
		`lab/rude +0/1 .* 1 +10 +-`, `lab/kind +1/1 .* 1 +68 +-`,
		`\(steps with their own model\) +2 +400 +-`, `\(judge: lab/judge\) +2 +1000 +-`,
	} {
		if !regexp.MustCompile(want).MatchString(told.log.String()) {
			t.Errorf("the log lacks %s:\n%s", want, &told.log)
		}
	}
}
