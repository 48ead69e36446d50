package attempts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// maxTouched is how many tests and files of the check a row names.
const maxTouched = 10

var errNoVerdict = errors.New("its task ended, and was not checked")

// An attempt is one try at the task.
type attempt struct {
	*Runner
	plan   Plan
	number int
	model  string
	// answer is nil unless it has parked, and been answered.
	answer *answer

	// These are set by run, if it leaves the attempt with no verdict: the question
	// that it has parked at, or else why it stopped.
	waiting *journal.Question
	trouble error
}

// run takes the attempt as far as it will go, and says how it then stands.
func (a *attempt) run(ctx context.Context) Row {
	row := Row{Number: a.number, RunID: store.AttemptID(a.runID, a.number), Model: a.model}
	task, err := a.work(ctx)
	if task != nil {
		err = errors.Join(err, a.measure(ctx, task, &row))
	}
	if report, finished := reportIn(task); finished {
		row.Verdict, row.Reason, err = a.judge(ctx, task, report)
		for _, touch := range report.Files[:min(len(report.Files), maxTouched)] {
			row.Touched = append(row.Touched, touch.Path)
		}
	}
	_, gaveUp := errors.AsType[*astralis.AgentError](err)
	switch {
	case row.Verdict != "":
	case errors.Is(context.Cause(ctx), errBeaten):
		row.Verdict = Stopped
		row.Reason = errBeaten.Error()
	case task != nil && task.Status == journal.StatusParked && ctx.Err() == nil:
		a.waiting = &task.Waiting()[0]
		row.Verdict = Waiting
		row.Reason = a.waiting.Question
	case gaveUp:
		row.Verdict = Failed
		row.Reason = reasonOf(err)
	case ctx.Err() != nil:
		row.Verdict = Stopped
		row.Reason = "interrupted"
	default:
		a.trouble = cmp.Or(err, errNoVerdict)
		row.Verdict = Errored
		row.Reason = reasonOf(a.trouble)
		if limitOf(a.trouble) != "" {
			row.Verdict = Stopped
		}
	}
	return row
}

func (a *attempt) note(text string) {
	if a.Note != nil {
		a.Note(a.number, text)
	}
}

// reportIn is [check.ReportIn] for a task that may be nil.
func reportIn(task *journal.Run) (check.Report, bool) {
	if task == nil {
		return check.Report{}, false
	}
	return check.ReportIn(task)
}

// loadBegun reads a journal. It returns nil if the run has not begun.
func loadBegun(path string) (*journal.Run, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, nil
	}
	return journal.Load(path)
}

// work starts or resumes the attempt's task, unless that has nothing to go on with. It returns
// the task as it is left, which is nil if it has not begun, and the error that it stopped with.
func (a *attempt) work(ctx context.Context) (*journal.Run, error) {
	path := a.journalOf(a.number)
	task, err := loadBegun(path)
	if err != nil {
		return nil, err
	}
	_, finished := reportIn(task)
	parked := task != nil && task.Status == journal.StatusParked
	if finished || parked && a.answersTo(task) == nil || ctx.Err() != nil {
		return task, ctx.Err()
	}
	a.note("copying the workspace for " + a.model)
	stopErr := a.inCopy(ctx, task, nil, func(agent *coder.Coder) error { return a.runTask(ctx, agent, task) })
	task, err = loadBegun(path)
	return task, errors.Join(stopErr, err)
}

// answersTo returns the answer, by its step, if a task still waits at the very question that it was for.
func (a *attempt) answersTo(task *journal.Run) map[string]astralis.Decision {
	isAnswered := func(q journal.Question) bool { return reflect.DeepEqual(q, a.answer.question) }
	if a.answer == nil || !slices.ContainsFunc(task.Waiting(), isAnswered) {
		return nil
	}
	return map[string]astralis.Decision{a.answer.question.StepID: a.answer.decision}
}

// runTask resumes a task or, if that is nil, starts one.
func (a *attempt) runTask(ctx context.Context, agent *coder.Coder, task *journal.Run) (err error) {
	opts := astralis.Options{
		Provider: a.engine.Provider, Model: a.model, Budget: a.engine.Budget, SharedBudget: a.budget,
		Retries: a.engine.Retries, StallTimeout: a.engine.StallTimeout, MaxAgentDepth: a.engine.MaxAgentDepth,
		Park: a.engine.Park, Secrets: a.engine.Secrets, OnEvent: a.OnEvent,
		RunsDir: string(a.dir), RunID: store.AttemptID(a.runID, a.number),
	}
	if a.Watch != nil {
		a.Watch(a.number, agent, &opts)
	}
	path := a.journalOf(a.number)
	if task == nil {
		if err := os.RemoveAll(filepath.Dir(path)); err != nil { // a kill may have left it empty
			return err
		}
		_, err = agent.Task(ctx, a.plan.Task, a.plan.Schema, opts)
		return err
	}
	if opts.Journal, opts.Past, err = journal.Open(path); err != nil {
		return err
	}
	defer opts.Journal.Close()
	opts.Choices.Answers = a.answersTo(task)
	_, err = agent.Resume(ctx, opts)
	return err
}

// inCopy calls use with the agent of a new copy of the workspace, which is then removed. If task
// is not nil, the copy has its changes, but for those to the paths that skip picks.
func (a *attempt) inCopy(ctx context.Context, task *journal.Run, skip func(path string) bool, use func(*coder.Coder) error) error {
	opts := a.home.Options()
	opts.Origin = a.home.Workspace()
	var ours []string
	for _, path := range a.track.Skip {
		ours = append(ours, realpath.Of(path))
	}
	dir, remove, err := copyWorkspace(ctx, opts.Origin, ours)
	if err != nil {
		return err
	}
	defer a.removing.Go(remove) // a large one takes a while, and the verdict need not wait
	if task != nil {
		if err := a.catchUp(ctx, dir, task, skip); err != nil {
			return err
		}
	}
	opts.Workspace = dir
	opts.AddDirs = nil    // they are all in the workspace
	opts.MCPServers = nil // they would act outside the copy, and once for each attempt
	agent, err := coder.New(opts)
	if err != nil {
		return err
	}
	defer agent.Close()
	if err := agent.CanConfineAttempts(); err != nil {
		return err
	}
	return use(agent)
}

// catchUp makes a task's changes in a new copy. Where the user has changed the same file
// since, the copy gets the task's version, and the conflict shows if that is ever applied.
func (a *attempt) catchUp(ctx context.Context, dir string, task *journal.Run, skip func(string) bool) error {
	records, err := coder.RecordsIn(task.Root.Children...)
	if err != nil {
		return err
	}
	track := a.track
	track.Origin = track.Workspace
	track.Workspace = dir
	_, err = changes.Apply(ctx, track, changes.Patch{Records: records, Skip: skip, Force: true}, func(changes.Record) error { return nil })
	return err
}

// measure fills in the size of a task's diff, its time and its cost.
func (a *attempt) measure(ctx context.Context, task *journal.Run, row *Row) error {
	row.Spend = task.Spend()
	var worked time.Duration
	for i, e := range task.Events[1:] {
		if e.Type != journal.TypeRunResumed {
			worked += max(0, e.Time.Sub(task.Events[i].Time))
		}
	}
	row.Seconds = worked.Round(time.Millisecond).Seconds()
	records, err := coder.RecordsIn(task.Root.Children...)
	portable := slices.DeleteFunc(changes.Split(a.track, records).Portable, func(c changes.Change) bool { return c.Ignored })
	summary := changes.Summarize(context.WithoutCancel(ctx), a.track, []changes.Record{{Changes: portable}})
	row.Files = summary.More
	for _, file := range summary.Files {
		if file.Kind != changes.Folder {
			row.Files++
			row.Added += file.Added
			row.Removed += file.Removed
		}
	}
	return err
}

// judge gives the verdict on a task that has finished, and the reason for it. A pass may rest on changes
// to the tests, or on some that are not applied. If so, it has to hold in a copy that lacks those.
func (a *attempt) judge(ctx context.Context, task *journal.Run, report check.Report) (Verdict, string, error) {
	if report.Verdict == check.Failed {
		return Failed, "the check " + report.Failure, nil
	}
	records, err := coder.RecordsIn(task.Root.Children...)
	if err != nil {
		return "", "", err
	}
	var doubted []changes.Path
	for _, touch := range report.Files {
		doubted = append(doubted, changes.Path(touch.Path))
	}
	parts := changes.Split(a.track, records)
	for _, left := range parts.Missing {
		doubted = append(doubted, left.Path)
	}
	slices.Sort(doubted)
	doubted = slices.Compact(doubted)
	if report.Verdict == check.Passed && doubted == nil && parts.Output == nil {
		return Passed, "", nil
	}
	spec, _ := coder.CheckIn(task)
	if spec == nil {
		return "", "", fmt.Errorf("the journal of %s has lost its check", task.ID)
	}
	a.note("checking again in a new copy, with the tests, packages and build output as they were")
	var outcome check.Outcome
	err = a.inCopy(ctx, task, func(path string) bool { return spec.RoleOf(path) != "" }, func(agent *coder.Coder) (err error) {
		outcome, err = checkAside(ctx, agent)
		return err
	})
	switch {
	case err != nil:
		return "", "", err
	case outcome.Failure != "" && doubted == nil && parts.Output == nil:
		return Suspect, "with only its recorded changes, the check " + outcome.Failure, nil
	case outcome.Failure != "":
		return Suspect, "it passes only with its changes to " + changes.Some(slices.Concat(doubted, parts.Output), 3), nil
	case doubted == nil:
		return Passed, "", nil
	}
	return Passed, "it also passes without its changes to " + changes.Some(doubted, 3), nil
}

// checkAside runs the check of an agent in a copy, as a run that goes with the copy. In a journal
// that stays, what the check changed would pass for a change to the workspace.
func checkAside(ctx context.Context, agent *coder.Coder) (check.Outcome, error) {
	workflow := astralis.Define("astralis-check", func(ctx context.Context, _ struct{}) (check.Outcome, error) {
		return agent.RunCheck(ctx)
	})
	result, err := workflow.Run(ctx, struct{}{}, astralis.Options{RunsDir: agent.Workspace() + ".runs"})
	return result.Output, err
}
