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

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/view/feed"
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

// A trial is a [Trial] with what it takes to run and score it.
type trial struct {
	Trial
	input     *Case
	runID     string
	workspace string // empty for a case with no folder
	// stuck marks a run that no resume can finish.
	stuck bool

	// The rest is read from the journal.
	begun bool
	// ended says that the run has a result.
	ended bool
	// answer stands for what the repeats of a case must agree on.
	answer     string
	budget     astralis.Budget
	overBudget bool
	// unmetered says that a model did not report its tokens.
	unmetered bool
}

func (t *trial) set(status Status, reason string) {
	t.Status = status
	t.Reason = reason
}

// failWithError gives the verdict on a run that has no result, and that is to blame for it.
func (t *trial) failWithError(reason string) {
	t.set(Failed, reason)
	t.answer = "an error"
}

func (t *trial) verdictFile() string { return filepath.Join(filepath.Dir(t.Journal), "check.json") }

// review sets how the trial stands from what is on record, so that one that an
// earlier command ran is judged just as a new one is.
func (e *evaluation) review(t *trial) {
	t.set(Pending, "")
	if info, err := os.Stat(t.Journal); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return
	}
	t.begun = true
	run, err := journal.Load(t.Journal)
	if err != nil {
		t.set(Errored, err.Error())
		return
	}
	t.Spend = run.Spend()
	t.budget = run.Launch.Budget
	t.ended = run.Status == journal.StatusDone
	t.overBudget = false
	t.measure(run)

	switch run.Status {
	case journal.StatusDone:
		end, _ := journal.Decode[journal.RunEnd](run.Last()) // the status came from that event
		t.judge(end)
	case journal.StatusFailed:
		failure, _ := run.Root.Failure() // likewise
		t.failWithError(failure.Error)
		if isOutOfReach(failure.Cause.Err()) {
			t.Status = Errored
		}
	case journal.StatusInterrupted:
		stop, _ := journal.Decode[journal.RunInterrupted](run.Last()) // likewise
		switch {
		case stop.Reason == journal.Canceled:
		case stop.Reason == journal.Crashed:
			t.failWithError(stop.Message)
		case stop.Reason != journal.OverBudget:
			t.set(Errored, stop.Message)
		case stop.Limit == journal.LimitAgentDepth, e.Subject.isAgent() && t.Spend.Calls >= coder.DefaultModelCalls:
			t.failWithError(stop.Message) // the limit is the run's own
		default:
			t.overBudget = true
			t.Reason = stop.Message
		}
	}
}

// measure sets how long the run worked, and whether its tokens are all known.
func (t *trial) measure(run *journal.Run) {
	var clock feed.Clock
	for _, e := range run.Events {
		clock.Add(e)
		if e.Type == journal.TypeInferenceResponse && t.Spend.Reported < t.Spend.Calls {
			reply, err := journal.Decode[journal.InferenceResponse](e)
			t.unmetered = t.unmetered || err == nil && reply.Usage == nil
		}
	}
	t.Seconds = clock.Elapsed.Seconds()
}

// judge gives the verdict on a run that has a result. One whose check is still to
// be run stays pending.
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
			answer += " and a failed check"
			misses = append(misses, v.Failure)
		}
	}
	t.answer = digest(answer)
	t.Status = Passed
	if misses != nil {
		t.set(Failed, strings.Join(misses, "; "))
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
	failed, ok := errors.AsType[*model.Error](err)
	return ok && (failed.Kind == model.Auth || failed.Kind == model.Quota || failed.Transient() ||
		failed.Status == http.StatusNotFound || failed.Status == http.StatusProxyAuthRequired)
}

// attempt takes a trial as far as it can go on the given allowance.
func (e *evaluation) attempt(ctx context.Context, t *trial, allowance astralis.Budget) {
	t.stuck = t.begun && t.workspace != "" && !dirs.Exists(t.workspace)
	if t.stuck {
		return
	}
	err := t.prepare()
	if err == nil && !t.ended {
		opts := e.Options
		opts.Model = t.Model
		opts.RunID = t.runID
		opts.Title = "eval: " + t.Case
		opts.Budget = e.budgetOf(t, allowance)
		_, err = e.run(ctx, t, opts)
		t.stuck = t.begun && needsAChoice(err)
		e.review(t)
	}
	if t.ended && !t.judged() {
		err = e.check(ctx, t)
		e.review(t)
	}
	if t.Status == Pending && !t.overBudget && err != nil && ctx.Err() == nil {
		t.set(Errored, err.Error())
	}
	if t.judged() && t.workspace != "" {
		_ = os.RemoveAll(t.workspace) // one that stays does no harm
	}
}

// prepare makes the trial's copy of its folder, unless it has begun.
func (t *trial) prepare() error {
	if t.begun {
		return nil
	}
	if err := os.RemoveAll(filepath.Dir(t.Journal)); err != nil || t.workspace == "" {
		return err
	}
	if err := errors.Join(os.RemoveAll(t.workspace), os.MkdirAll(t.workspace, 0o700)); err != nil {
		return err
	}
	return copyInto(t.workspace, t.input.Folder, ".")
}

// check runs the case's check, and keeps the verdict beside the journal.
func (e *evaluation) check(ctx context.Context, t *trial) error {
	v, err := t.input.check(ctx, coder.SandboxConfig(t.workspace, e.Sandbox), e.CheckTimeout)
	if err != nil {
		return err
	}
	text, _ := jsonx.Marshal(v) // plain data
	return atomicfile.Write(t.verdictFile(), text, 0o600)
}

// budgetOf returns the caps of a run that may spend the allowance on top of what it has.
func (e *evaluation) budgetOf(t *trial, allowance astralis.Budget) astralis.Budget {
	b := astralis.Budget{
		Tokens:     raised(t.budget.Tokens, t.Spend.Usage.Total, allowance.Tokens),
		USD:        raised(t.budget.USD, t.Spend.USD(), allowance.USD),
		ModelCalls: raised(t.budget.ModelCalls, t.Spend.Calls, allowance.ModelCalls),
	}
	if e.Subject.isAgent() {
		b.ModelCalls = min(b.ModelCalls, coder.DefaultModelCalls)
	}
	return b
}

// raised returns one cap for a run: what it has spent and the allowance, or else no limit.
func raised[N int | float64](was, spent, allowance N) N {
	switch {
	case allowance > 0:
		return spent + allowance
	case was > 0:
		return math.MaxInt32 // since a resumed run keeps a cap that it is not given
	}
	return 0
}
