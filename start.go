package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

type rawResult = Result[json.RawMessage]

func (d *definition) start(ctx context.Context, input json.RawMessage, opts Options) (rawResult, error) {
	if err := opts.check(); err != nil {
		return rawResult{}, err
	}
	if len(opts.Choices.Answers) > 0 {
		return rawResult{}, misconfigured("Run starts afresh, and would not use the answers: give them to Resume")
	}
	if opts.Journal == nil {
		w, err := store.Dir(cmp.Or(opts.RunsDir, DefaultRunsDir)).Create(ctx, cmp.Or(opts.RunID, journal.NewID()))
		if err != nil {
			return rawResult{}, misconfigured("the journal can't be created: %v; choose another folder, with --runs-dir or Options.RunsDir", err)
		}
		defer w.Close()
		opts.Journal, opts.Past = w, nil
	}
	r := newRun(ctx, d, opts, nil)
	if r.journal.Len() > 0 {
		if steps := opts.Past.Root.Children; len(steps) > 0 {
			r.root.children = ordinal(steps[len(steps)-1].ID)
		}
		r.budget.spent = opts.Past.Spend()
		return r.execute(input, journal.RunResumed{Launch: r.launch(), Extend: true, Workflow: d.name, Input: asJSON(input)})
	}
	cwd, _ := os.Getwd() // only a record
	return r.execute(input, journal.RunStart{
		Workflow: d.name, FormatVersion: journal.FormatVersion, Title: opts.Title, Source: opts.Source,
		Cwd: cmp.Or(opts.Cwd, cwd), Launch: r.launch(), Input: asJSON(input),
	})
}

func (d *definition) resume(ctx context.Context, path string, opts Options) (rawResult, error) {
	if err := opts.check(); err != nil {
		return rawResult{}, err
	}
	if opts.Journal != nil && opts.Journal.Len() == 0 {
		return rawResult{}, misconfigured("Options.Journal is empty, so there is no run to resume")
	}
	if opts.Journal == nil {
		var err error
		if opts.Journal, opts.Past, err = journal.Open(path); err != nil {
			return rawResult{}, err
		}
		defer opts.Journal.Close()
	}
	past, choices := opts.Past, opts.Choices
	if past.Status == journal.StatusDone && len(choices.Redo)+len(choices.Supply)+len(choices.Answers) == 0 {
		return d.replayTurn(ctx, path, past, len(past.Turns)-1, choices.Input)
	}
	unstarted := rawResult{RunID: past.ID, Journal: path}
	input, err := d.inputOf(past, past.LastTurn(), choices.Input)
	if err != nil {
		return unstarted, err
	}
	was := past.Launch
	if opts.Model = cmp.Or(opts.Model, was.Model); opts.Model == "" {
		opts.Model = defaultModelOf(past)
	}
	opts.Budget = opts.Budget.Or(was.Budget)
	opts.Park = opts.Park || len(choices.Answers) > 0 || past.WasAnswered() // one answer is not a no to the other questions
	r := newRun(ctx, d, opts, past)
	r.root.children = ordinal(past.LastTurn().After)
	answers, err := r.questions.resume(past, choices.Answers)
	if err != nil {
		return unstarted, err
	}
	resumed := journal.RunResumed{Launch: r.launch(), Redo: choices.Redo, Supplied: slices.Sorted(maps.Keys(choices.Supply)), Rules: journal.Rules}
	resumed.Answers = answers
	resumed.AskAgain = choices.AskAgain
	resumed.TornError = d.tornError(ctx, past, input)
	if fork := past.Start.Fork; fork != nil {
		resumed.Forked = !slices.ContainsFunc(past.Events[min(fork.Events, len(past.Events)):], func(e *journal.Event) bool { return e.Type != journal.TypeRunResumed })
	}
	if err := checkChosen(past, slices.Concat(resumed.Redo, resumed.Supplied, choices.Keep)); err != nil {
		return unstarted, err
	}
	if err := reopen(past, resumed); err != nil {
		return unstarted, err
	}
	return r.execute(input, resumed)
}

// resumes reports whether r takes up the turn that an earlier run, which may be nil, was on.
func (r *run) resumes(earlier *run) bool {
	return earlier != nil && earlier != r && r.past != nil && r.id == earlier.id && r.earlierSteps == earlier.earlierSteps
}

// tornError returns the error that a run ended with, if the line that said so is torn.
func (d *definition) tornError(ctx context.Context, past *journal.Run, input json.RawMessage) *journal.Failed {
	if len(past.Torn) == 0 || past.Last().Type.RunStatus() != journal.StatusRunning {
		return nil
	}
	_, err := d.replayTurn(ctx, "", past, len(past.Turns)-1, input)
	if _, interrupted := errors.AsType[*InterruptedError](err); err == nil || interrupted {
		return nil
	}
	return new(describeFailure(err))
}

// defaultModelOf returns the model that has answered the steps that name none, if
// one has. Today's default may be another provider's, which nobody chose for this run.
func defaultModelOf(past *journal.Run) string {
	for step := range past.Root.Descendants() {
		for _, action := range step.Actions {
			if first, err := journal.Decode[journal.InferenceRequest](action.Begin); err == nil && first.Info != nil && first.Named == "" {
				return first.Model
			}
		}
	}
	return ""
}

// checkChosen refuses a choice about a step that the run will not come to.
func checkChosen(past *journal.Run, stepIDs []string) error {
	for _, id := range stepIDs {
		if id == "" || past.Step(id) == nil {
			return misconfigured("run %s has no step %q: its journal lists the ids", past.ID, id)
		}
		if !past.LastTurn().Holds(id) {
			return misconfigured("step %s belongs to an earlier turn of run %s, and only the last turn is resumed", id, past.ID)
		}
		if past.Step(id).Sealed() {
			return misconfigured("step %s ran inside a Do, a tool call or a context cut that has its result: name the step that holds it", id)
		}
	}
	return nil
}

// reopen makes past what a reader will see once resumed is written.
func reopen(past *journal.Run, resumed journal.RunResumed) error {
	data, err := jsonx.Marshal(resumed)
	if err != nil {
		return err
	}
	return past.Add(&journal.Event{Seq: len(past.Events) + 1, Type: resumed.EventType(), Data: data})
}
