package eval

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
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
	Seconds float64 `json:"seconds"`
	Costs
	Journal string `json:"journal,omitempty"`
	// JudgeJournal is that of the run that graded the output, if one has.
	JudgeJournal string `json:"judgeJournal,omitempty"`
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
	// fellBack says that another model has answered in place of the one under test.
	fellBack bool
	// due is the judgement that the output waits for, if it does.
	due *judgement
}

// caller names the model that the trial's next attempt calls.
func (t *trial) caller() string {
	if t.due != nil {
		return "the judge"
	}
	return t.Model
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
	t.due = nil
	run, err := loadRun(t.Journal)
	t.begun = run != nil || err != nil
	if err != nil {
		t.set(Errored, err.Error())
	}
	if run == nil {
		return
	}
	t.Costs = costsOf(run)
	t.budget = run.Launch.Budget
	t.ended = run.Status == journal.StatusDone
	t.overBudget = false
	t.unmetered = isUnmetered(run)
	t.Seconds = elapsed(run).Seconds()
	var excuse string
	if excuse, t.fellBack = fallbackFrom(run, t.Model); !t.fellBack && t.ended {
		excuse = itemOutOfReach(run)
	}
	if excuse != "" {
		t.ended = false
		t.set(Errored, excuse)
		return
	}

	switch run.Status {
	case journal.StatusDone:
		end, _ := journal.Decode[journal.RunEnd](run.Last()) // the status came from that event
		e.score(t, end.Output)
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
		case stop.Limit == journal.LimitAgentDepth, e.Subject.MaxModelCalls > 0 && t.ofRun().Calls >= e.Subject.MaxModelCalls:
			t.failWithError(stop.Message) // the limit is the run's own
		default:
			t.overBudget = true
			t.Reason = stop.Message
		}
	}
}

// loadRun reads a journal. It returns nil if the run has not begun.
func loadRun(path string) (*journal.Run, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, nil
	}
	return journal.Load(path)
}

// elapsed returns how long a run worked.
func elapsed(run *journal.Run) time.Duration {
	var clock feed.Clock
	for _, e := range run.Events {
		clock.Add(e)
	}
	return clock.Elapsed
}

// score gives the verdict on a run's output. One that waits for its check or its
// judge stays pending. The judge is asked only about an output that has passed the rest.
func (e *evaluation) score(t *trial, output json.RawMessage) {
	answer, misses := match(t.input.Expect, output, "")
	if t.input.Expect == nil && (t.input.Folder != nil || t.input.Requirement != "") {
		answer = "" // its words may differ
	}
	if t.input.Folder != nil {
		var v verdict
		if text, err := os.ReadFile(t.verdictFile()); err != nil || jsonx.Unmarshal(text, &v) != nil {
			return
		}
		if v.Failure != "" {
			answer += " and a failed check"
			misses = append(misses, v.Failure)
		}
	}
	if t.input.Requirement != "" && misses == nil {
		grade := e.reviewJudgement(t, output)
		if grade == nil {
			return
		}
		if !grade.Passes {
			answer += " and a failing grade"
			misses = []string{"the judge: " + grade.Reason}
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
	const notFound, proxyAuthRequired = 404, 407 // net/http stays out of a workflow's tests
	failed, ok := errors.AsType[*model.Error](err)
	return ok && (failed.Kind == model.Auth || failed.Kind == model.Quota || failed.Transient() ||
		failed.Status == notFound || failed.Status == proxyAuthRequired)
}

// fallbackFrom reports whether a run has moved on from the named model, and says how.
func fallbackFrom(run *journal.Run, name string) (how string, _ bool) {
	for _, e := range run.Events {
		if move, err := journal.Decode[journal.ModelFallback](e); err == nil && move.From == name {
			return "the fallback " + move.To + " was used: " + move.Error, true
		}
	}
	return "", false
}

// itemOutOfReach returns the error of an item that a run has gone on past for want of a model, if there is one.
func itemOutOfReach(run *journal.Run) string {
	for _, worker := range run.FailedItems() {
		if failure, _ := worker.ItemFailure().Failure(); isOutOfReach(failure.Cause.Err()) { // a damaged one has no cause
			return failure.Error
		}
	}
	return ""
}

// attempt takes a trial as far as it can go on the given allowance.
func (e *evaluation) attempt(ctx context.Context, t *trial, allowance astralis.Budget) {
	if t.due != nil {
		e.askJudge(ctx, t, allowance)
		return
	}
	t.stuck = t.fellBack || t.begun && t.workspace != "" && !dirs.Exists(t.workspace)
	if t.stuck {
		return
	}
	err := t.prepare(ctx)
	if err == nil && !t.ended {
		err = e.run(ctx, t, allowance)
		t.stuck = t.begun && needsAChoice(err)
		e.review(t)
	}
	if t.ended && !t.judged() && t.due == nil {
		err = e.check(ctx, t)
		e.review(t)
	}
	if t.Status == Pending && !t.overBudget && err != nil && ctx.Err() == nil {
		t.set(Errored, err.Error())
	}
	if (t.judged() || t.due != nil) && t.workspace != "" {
		_ = os.RemoveAll(t.workspace) // one that stays does no harm
	}
}

// prepare makes the trial's copy of its folder, unless it has begun.
func (t *trial) prepare(ctx context.Context) error {
	if t.begun {
		return nil
	}
	if err := os.RemoveAll(filepath.Dir(t.Journal)); err != nil || t.workspace == "" {
		return err
	}
	if err := errors.Join(os.RemoveAll(t.workspace), os.MkdirAll(t.workspace, 0o700)); err != nil {
		return err
	}
	return copyInto(ctx, t.workspace, t.input.Folder, ".")
}

// check runs the case's check, and keeps the verdict beside the journal.
func (e *evaluation) check(ctx context.Context, t *trial) error {
	v, err := t.input.check(ctx, e.Sandbox(t.workspace), e.CheckTimeout)
	if err != nil {
		return err
	}
	text, _ := jsonx.Marshal(v) // plain data
	return atomicfile.Write(t.verdictFile(), text, 0o600)
}

// run starts a trial's run or, if it has begun, resumes it.
func (e *evaluation) run(ctx context.Context, t *trial, allowance astralis.Budget) error {
	input, err := t.input.inputWithFiles()
	if err != nil {
		return err
	}
	a := Attempt{Input: input, Workspace: t.workspace, Options: e.runOptions(t.runID, t.Model, "eval: "+t.Case)}
	a.Options.Budget = raisedBudget(t.budget, t.ofRun(), allowance)
	if most := e.Subject.MaxModelCalls; most > 0 {
		a.Options.Budget.ModelCalls = min(a.Options.Budget.ModelCalls, most)
	}
	if t.begun {
		a.Resume = t.Journal
	}
	return e.Subject.Run(ctx, a)
}

func (e *evaluation) runOptions(runID, model, title string) astralis.Options {
	opts := e.Options
	opts.RunsDir = e.absDir
	opts.RunID = runID
	opts.Model = model
	opts.Title = title
	opts.Cache = false // or the repeats of a case would share one answer
	return opts
}
