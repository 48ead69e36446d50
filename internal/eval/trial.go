package eval

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A Status says how a trial stands.
type Status string

// The statuses. Only the first two are verdicts.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Errored is trouble that says nothing of the model, such as a server that is down.
	Errored Status = "error"
	Pending Status = "pending"
)

// A Trial is one run of one case on one model.
type Trial struct {
	Case  string `json:"case"`
	Model string `json:"model"`
	// Repeat counts from 1.
	Repeat int    `json:"repeat"`
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Seconds leaves out the check, and any pause before a resume.
	Seconds float64       `json:"seconds"`
	Spend   journal.Spend `json:"spend"`
	Journal string        `json:"journal,omitempty"`
}

func (t *Trial) judged() bool { return t.Status == Passed || t.Status == Failed }

type trial struct {
	Trial
	input     *Case
	runID     string
	workspace string // empty for a case with no folder
	// stuck marks a run that no resume can finish.
	stuck bool

	// The rest is read from the journal.
	begun      bool
	ended      bool
	answer     string
	budget     astralis.Budget
	overBudget bool
	unmetered  bool
}

func (t *trial) verdictFile() string { return filepath.Join(filepath.Dir(t.Journal), "check.json") }

// review sets how the trial stands from what is on record, so that one from an
// earlier sitting is judged just as a new one is.
func (e *evaluation) review(t *trial) {
	t.Status, t.Reason = Pending, ""
	if info, err := os.Stat(t.Journal); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return
	}
	run, err := journal.Load(t.Journal)
	if t.begun = true; err != nil {
		t.Status, t.Reason = Errored, err.Error()
		return
	}
	t.Spend, t.budget, t.ended, t.overBudget = run.Spend(), run.Launch.Budget, run.Status == journal.StatusDone, false
	t.measure(run)

	switch run.Status {
	case journal.StatusDone:
		end, _ := journal.Decode[journal.RunEnd](run.Last()) // the status came from that event
		t.judge(end)
	case journal.StatusFailed:
		failure, _ := run.Root.Failure() // likewise
		if t.Status, t.Reason, t.answer = Failed, failure.Error, "an error"; isOutOfReach(failure.Cause.Err()) {
			t.Status = Errored
		}
	case journal.StatusInterrupted:
		stop, _ := journal.Decode[journal.RunInterrupted](run.Last()) // likewise
		switch {
		case stop.Reason == journal.Canceled:
		case stop.Reason == journal.Crashed:
			t.Status, t.Reason, t.answer = Failed, stop.Message, "an error"
		case stop.Reason != journal.OverBudget:
			t.Status, t.Reason = Errored, stop.Message
		case stop.Limit == journal.LimitAgentDepth, e.Subject.program == nil && t.Spend.Calls >= coder.DefaultModelCalls:
			t.Status, t.Reason, t.answer = Failed, stop.Message, "an error" // at a limit of its own
		default:
			t.overBudget, t.Reason = true, stop.Message
		}
	}
}

func (t *trial) measure(run *journal.Run) {
	var busy time.Duration
	for i, event := range run.Events {
		if i > 0 && event.Type != journal.TypeRunResumed {
			busy += event.Time.Sub(run.Events[i-1].Time)
		}
		if event.Type == journal.TypeInferenceResponse && t.Spend.Reported < t.Spend.Calls {
			response, err := journal.Decode[journal.InferenceResponse](event)
			t.unmetered = t.unmetered || err == nil && response.Usage == nil
		}
	}
	t.Seconds = busy.Seconds()
}

func (t *trial) judge(end journal.RunEnd) {
	answer, misses := match(t.input.Expect, end.Output, "")
	if t.input.Folder != nil {
		var v verdict
		if text, err := os.ReadFile(t.verdictFile()); err != nil || jsonx.Unmarshal(text, &v) != nil {
			return
		}
		if t.input.Expect == nil {
			answer = ""
		}
		if v.Failure != "" {
			answer, misses = answer+" and a failed check", append(misses, v.Failure)
		}
	}
	if t.Status, t.answer, t.Reason = Passed, digest(answer), strings.Join(misses, "; "); misses != nil {
		t.Status = Failed
	}
}

// startOver forgets the trial's run, which the next attempt then replaces.
func (t *trial) startOver() {
	*t = trial{
		Trial: Trial{Case: t.Case, Model: t.Model, Repeat: t.Repeat, Status: Pending, Journal: t.Journal},
		input: t.input, runID: t.runID, workspace: t.workspace,
	}
}

// needsAChoice reports whether a resumed run stopped where only a person could take it further.
func needsAChoice(err error) bool {
	stop, ok := errors.AsType[*astralis.InterruptedError](err)
	return ok && (stop.Reason == journal.UnknownOutcome || stop.Reason == journal.Outdated || stop.Reason == journal.Diverged)
}

// isOutOfReach reports whether a run failed for want of a model to talk to.
func isOutOfReach(err error) bool {
	failed, ok := errors.AsType[*astralis.GatewayError](err)
	return ok && (failed.Kind == model.Auth || failed.Kind == model.Quota || failed.Transient() ||
		failed.Status == http.StatusNotFound || failed.Status == http.StatusProxyAuthRequired)
}

// attempt takes a trial as far as it can go on the given allowance.
func (e *evaluation) attempt(ctx context.Context, t *trial, allowance astralis.Budget) {
	if t.stuck = t.begun && t.workspace != "" && !exists(t.workspace); t.stuck {
		return
	}
	err := e.prepare(t)
	if err == nil && !t.ended {
		opts := e.Options
		opts.Model, opts.RunsDir, opts.RunID, opts.Title = t.Model, e.absDir, t.runID, "eval: "+t.Case
		opts.Budget = e.budgetOf(t, allowance)
		err = e.Subject.run(ctx, t, e.Sandbox, opts)
		t.stuck = t.begun && needsAChoice(err)
		e.review(t)
	}
	if t.ended && !t.judged() {
		err = e.check(ctx, t)
		e.review(t)
	}
	if t.Status == Pending && !t.overBudget && err != nil && ctx.Err() == nil {
		t.Status, t.Reason = Errored, err.Error()
	}
	if t.judged() && t.workspace != "" {
		_ = os.RemoveAll(t.workspace) // one that stays does no harm
	}
}

// prepare makes the trial's copy of its folder, unless it has begun.
func (e *evaluation) prepare(t *trial) error {
	if t.begun {
		return nil
	}
	runs.MarkOwn(t.Journal, e.Subject.source)
	if err := os.RemoveAll(filepath.Dir(t.Journal)); err != nil || t.workspace == "" {
		return err
	}
	if err := errors.Join(os.RemoveAll(t.workspace), os.MkdirAll(t.workspace, 0o700)); err != nil {
		return err
	}
	return copyInto(t.workspace, t.input.Folder, ".")
}

func (e *evaluation) check(ctx context.Context, t *trial) error {
	v, err := t.input.check(ctx, coder.SandboxConfig(t.workspace, e.Sandbox), e.CheckTimeout)
	if err != nil {
		return err
	}
	text, err := jsonx.Marshal(v)
	if err != nil {
		return err
	}
	return renameio.WriteFile(t.verdictFile(), text, 0o600)
}

// budgetOf returns the caps of a run that may spend the allowance on top of what it has.
func (e *evaluation) budgetOf(t *trial, allowance astralis.Budget) astralis.Budget {
	b := astralis.Budget{
		Tokens:     raised(t.budget.Tokens, t.Spend.Usage.Total, allowance.Tokens),
		USD:        raised(t.budget.USD, t.Spend.USD(), allowance.USD),
		ModelCalls: raised(t.budget.ModelCalls, t.Spend.Calls, allowance.ModelCalls),
	}
	if e.Subject.program == nil {
		b.ModelCalls = min(b.ModelCalls, coder.DefaultModelCalls)
	}
	return b
}

func raised[N int | float64](was, spent, allowance N) N {
	switch {
	case allowance > 0:
		return spent + allowance
	case was > 0:
		return math.MaxInt32 // since a resumed run keeps a cap that it is not given
	}
	return 0
}
