// Package attempts has the coding agent try one checked task several times at once, and applies the best.
//
// Each attempt is an ordinary task with a journal of its own, in a private copy of the workspace
// (copy.go, attempt.go). The workflow in this file starts them (race.go), records how each one
// went (table.go), and applies the winner (apply.go). No copy outlasts the process: a resume
// makes a new one, and brings it up to date from the attempt's record.
package attempts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// Max is the most attempts that one run makes.
const Max = 16

// The names of the steps.
const (
	raceStep     = "attempts"
	questionStep = "question"
	// ApplyStep records what lands in the workspace.
	ApplyStep = "apply"
)

// A Plan is the input of a run. It holds all that a resume needs to start an attempt.
type Plan struct {
	Task   string          `json:"task"`
	Schema json.RawMessage `json:"schema,omitempty"`
	// Models has one for each attempt.
	Models []string `json:"models,omitempty"`
	// WaitForAll takes the smallest diff that passes, and not the first.
	WaitForAll bool `json:"waitForAll,omitzero"`
	// Apply, if set, is the absolute path of the journal of an earlier run's attempt. The run only applies that.
	Apply string `json:"apply,omitempty"`

	// The rest is taken from the agent's options.
	Check        string                 `json:"check"`
	CheckTries   int                    `json:"checkTries,omitzero"`
	CheckSeconds float64                `json:"checkSeconds,omitzero"`
	Protect      []string               `json:"protect,omitempty"`
	Context      astralis.ContextLimits `json:"context,omitzero"`
	Reasoning    model.Reasoning        `json:"reasoning,omitempty"`
	Temperature  *float64               `json:"temperature,omitempty"`
	Repairs      *int                   `json:"repairs,omitempty"`
}

// PlanIn returns the plan of a run.
func PlanIn(run *journal.Run) (plan Plan, _ error) {
	if run.Start.Workflow != coder.AttemptsWorkflow {
		return plan, fmt.Errorf("run %s was not started with --attempts", run.ID)
	}
	err := jsonx.Unmarshal(run.Start.Input, &plan)
	return plan, err
}

// takeFrom fills in what a plan keeps of the agent's options.
func (p *Plan) takeFrom(opts coder.Options) {
	p.Check = opts.Check.Command
	p.CheckTries = opts.Check.Tries
	p.CheckSeconds = opts.Check.Timeout.Seconds()
	p.Protect = opts.Protect
	p.Context = opts.Context
	p.Reasoning = opts.Reasoning
	p.Temperature = opts.Temperature
	p.Repairs = opts.Repairs
}

// Restore gives the agent's options what the plan has kept of them. If they have
// a check, that must be the plan's, with any secret that the journal lacks.
func (p Plan) Restore(opts *coder.Options) error {
	given := opts.Check.Command
	switch {
	case given != "" && given != p.Check && !redact.Matches(p.Check, given):
		return fmt.Errorf("the check of these attempts is %q, and can't be changed: leave out --check", p.Check)
	case given == "" && len(redact.Markers(p.Check)) > 0:
		return errors.New("the check has a secret in it, which no journal keeps: give it again with --check")
	}
	opts.Check.Command = cmp.Or(given, p.Check)
	opts.Check.Tries = p.CheckTries
	opts.Check.Timeout = cmp.Or(opts.Check.Timeout, time.Duration(p.CheckSeconds*float64(time.Second)))
	opts.Protect = slices.Concat(opts.Protect, p.Protect)
	opts.Context = p.Context
	opts.Reasoning = p.Reasoning
	opts.Temperature = p.Temperature
	opts.Repairs = p.Repairs
	return nil
}

// An Outcome is the output of a run that has applied an attempt, on which the check has then passed.
type Outcome struct {
	// Applied is the id of that attempt, and Reply the output of its task.
	Applied string          `json:"applied"`
	Reply   json.RawMessage `json:"reply,omitempty"`
	// Attempts is empty for a run that only applies.
	Attempts []Row `json:"attempts,omitempty"`
}

// A Runner makes attempts for one workspace. It serves one run.
type Runner struct {
	// Note, if set, is told of what takes time and is in no journal. Attempts call it concurrently.
	Note func(number int, text string)
	// OnEvent, if set, is given the events of every attempt. Attempts call it concurrently.
	OnEvent func(journal.Event)
	// Watch, if set, is called before an attempt starts or resumes, to add views and an
	// approver to its options. Attempts call it concurrently.
	Watch func(number int, agent *coder.Coder, opts *astralis.Options)

	home   *coder.Coder     // the agent of the workspace itself
	engine astralis.Options // as the caller gave them
	track  changes.Options  // of the workspace
	dir    store.Dir        // holds the attempts' journals
	runID  string
	budget *astralis.SharedBudget
	table  table
	// removing has the removals of copies, which the run waits for at its end.
	removing sync.WaitGroup
}

// NewRunner returns a runner whose attempts have the options of an agent, and copies of its workspace.
func NewRunner(home *coder.Coder) *Runner { return &Runner{home: home} }

// Start carries out a plan, as a run whose journal goes where opts say. They must name its folder
// and id. The attempts share the budget, and the result's spend is theirs.
func (r *Runner) Start(ctx context.Context, plan Plan, opts astralis.Options) (astralis.Result[Outcome], error) {
	opts.Budget.ModelCalls = cmp.Or(opts.Budget.ModelCalls, coder.DefaultModelCalls*len(plan.Models))
	if err := r.prepare(plan, store.Dir(opts.RunsDir).Path(opts.RunID), opts.RunID, opts); err != nil {
		return astralis.Result[Outcome]{}, err
	}
	opts, hide := r.home.Oversee(ctx, plan.Task, opts)
	plan.takeFrom(r.home.Options())
	plan.Task = hide(plan.Task)
	plan.Check = hide(plan.Check)
	opts.Title = coder.Title(plan.Task)
	return r.finish(r.workflow().Run(ctx, plan, opts))
}

// Resume continues the run whose journal the caller has opened, as opts.Journal and opts.Past.
func (r *Runner) Resume(ctx context.Context, opts astralis.Options) (astralis.Result[Outcome], error) {
	plan, err := PlanIn(opts.Past)
	if err != nil {
		return astralis.Result[Outcome]{}, err
	}
	opts.Budget = opts.Budget.Or(opts.Past.Launch.Budget)
	opts.Park = opts.Park || len(opts.Choices.Answers) > 0
	r.table.rows = recordedIn(opts.Past)
	if err := r.prepare(plan, opts.Journal.Path(), opts.Past.ID, opts); err != nil {
		return astralis.Result[Outcome]{}, err
	}
	opts, _ = r.home.Oversee(ctx, plan.Task, opts)
	return r.finish(r.workflow().Resume(ctx, opts.Journal.Path(), opts))
}

func (r *Runner) prepare(plan Plan, path, runID string, opts astralis.Options) (err error) {
	r.engine = opts
	r.dir = store.AttemptsOf(path)
	r.runID = runID
	if r.track, err = coder.TrackOptions(r.home.Workspace(), r.home.Options().RunsDir); err != nil {
		return err
	}
	var begun []*journal.Run
	for i := range plan.Models {
		run, err := loadBegun(r.journalOf(i + 1))
		if err != nil {
			return err
		}
		if run != nil {
			begun = append(begun, run)
		}
	}
	r.budget = astralis.NewSharedBudget(opts.Budget, begun...)
	return nil
}

func (r *Runner) journalOf(number int) string { return r.dir.Path(store.AttemptID(r.runID, number)) }

// finish gives a result what the attempts have spent, and returns an error without the step that it came from.
func (r *Runner) finish(result astralis.Result[Outcome], err error) (astralis.Result[Outcome], error) {
	r.removing.Wait()
	result.Spend = r.budget.Spend()
	return result, withoutStep(err)
}

func withoutStep(err error) error {
	if step, ok := errors.AsType[*astralis.StepError](err); ok {
		return step.Err
	}
	return err
}

// Replay replays a run, and then each of its attempts that has finished. It needs no workspace.
func Replay(ctx context.Context, path string) (astralis.Result[Outcome], error) {
	result, err := new(Runner).workflow().Replay(ctx, path)
	for _, attempt := range store.AttemptJournals(path) {
		if _, stopped := errors.AsType[*astralis.InterruptedError](err); stopped {
			break
		}
		if summary, _ := journal.Peek(attempt); summary.Status != journal.StatusDone && summary.Status != journal.StatusFailed {
			continue
		}
		_, attemptErr := coder.Replay(ctx, attempt)
		if stop, stopped := errors.AsType[*astralis.InterruptedError](attemptErr); stopped {
			return result, fmt.Errorf("the attempt in %s does not replay: %s", attempt, stop.Message)
		}
	}
	return result, withoutStep(err)
}

// workflow returns the workflow. A replay enters none of its steps, so a zero Runner will do for that.
func (r *Runner) workflow() *astralis.Workflow[Plan, Outcome] {
	return astralis.Define(coder.AttemptsWorkflow, func(ctx context.Context, plan Plan) (Outcome, error) {
		if plan.Apply != "" {
			return r.land(ctx, func() string { return plan.Apply })
		}
		standing, err := r.raceToTheEnd(ctx, plan)
		if err != nil {
			return Outcome{}, err
		}
		if standing.Winner == 0 {
			return Outcome{}, ErrNoWinner
		}
		outcome, err := r.land(ctx, func() string { return r.journalOf(standing.Winner) })
		outcome.Attempts = standing.Attempts
		return outcome, err
	})
}

// raceToTheEnd runs the attempts. The question of one that has parked is asked again
// here, so that this run parks in its turn, and can be answered as any other.
func (r *Runner) raceToTheEnd(ctx context.Context, plan Plan) (standing, error) {
	var given *answer
	for {
		now, err := astralis.DoIdempotent(ctx, raceStep, func(ctx context.Context) (standing, error) {
			return r.race(ctx, plan, given)
		})
		if err != nil || now.Asking == 0 {
			return now, err
		}
		q := now.Question
		details := cmp.Or(tool.Describe(q.Tool, q.Args).Command, q.Details, string(q.Args))
		decision, err := astralis.Approve(ctx, questionStep, fmt.Sprintf("Attempt %d: %s", now.Asking, q.Question), details)
		if no, rejected := errors.AsType[*astralis.ApprovalRejectedError](err); rejected {
			decision = astralis.Decision{Approver: no.Approver, Note: no.Note}
		} else if err != nil {
			return now, err
		}
		given = &answer{number: now.Asking, question: *q, decision: decision}
	}
}

// ErrNoWinner is the error of a run whose attempts have all finished, and none passed.
var ErrNoWinner = errors.New("no attempt passed, so nothing was changed")
