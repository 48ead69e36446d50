package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// This file resumes a run. The journal's tree decides which outcomes are taken back
// (journal/reopen.go), and each step then replays what stands (replay_step.go).

// resume takes up the last turn of the run at path, or of opts.Past if opts.Journal is
// set, and sees it to its end. A run that is done is only replayed, unless it has failed
// items or the user has chosen something. Nothing is written if the options or the choices are refused.
func (d *definition) resume(ctx context.Context, path string, opts Options) (rawResult, error) {
	if err := opts.check(); err != nil {
		return rawResult{}, err
	}
	if opts.Journal == nil {
		var err error
		if opts.Journal, opts.Past, err = journal.Open(path); err != nil {
			return rawResult{}, err
		}
		defer opts.Journal.Close()
	}
	if opts.Journal.Len() == 0 {
		return rawResult{}, misconfigured("Options.Journal is empty, so there is no run to resume")
	}
	past := opts.Past
	choices := opts.Choices
	retry := itemsToRetry(past)
	if past.Status == journal.StatusDone && len(retry)+len(choices.Redo)+len(choices.Supply)+len(choices.Answers) == 0 {
		return d.replayTurn(ctx, path, past, len(past.Turns)-1, choices.Input)
	}
	unstarted := rawResult{RunID: past.ID, Journal: path}
	input, err := d.inputOf(past, past.LastTurn(), choices.Input)
	if err != nil {
		return unstarted, err
	}
	opts.Model = cmp.Or(opts.Model, past.Launch.Model)
	if opts.Model == "" {
		opts.Model = defaultModelOf(past)
	}
	opts.Budget = opts.Budget.Or(past.Launch.Budget)
	opts.Cache = opts.Cache || past.Launch.Cache
	if opts.RunsDir == "" && path != "" {
		opts.RunsDir = filepath.Dir(filepath.Dir(path)) // for the cache
	}
	state := resume.Read(past)

	r := newRun(ctx, d, opts, past)
	r.countPast(past)
	r.root.children = ordinal(past.LastTurn().After)
	answers, err := r.questions.load(past, state, choices.Answers)
	if err != nil {
		return unstarted, err
	}
	resumed := journal.RunResumed{
		Launch:    r.launch(),
		Redo:      choices.Redo,
		Retry:     retry,
		Supplied:  slices.Sorted(maps.Keys(choices.Supply)),
		Answers:   answers,
		AskAgain:  choices.AskAgain,
		Forked:    isFreshFork(past),
		TornError: r.tornError(ctx, input),
		Rules:     currentRules,
	}
	if err := checkChosen(past, slices.Concat(resumed.Redo, resumed.Supplied, choices.Keep)); err != nil {
		return unstarted, err
	}
	if err := r.mail.takeUp(past, &resumed, r.terms().NoMail); err != nil {
		return unstarted, err
	}
	// One answer is not a no to the other questions.
	r.opts.Park = opts.Park || len(choices.Answers)+len(resumed.Answers) > 0 || state.Answered
	return r.takeUp(input, resumed)
}

// itemsToRetry returns the ids of the failed items of a run that has ended. One that
// stopped short has none, since it is to end as it would have.
func itemsToRetry(past *journal.Run) (ids []string) {
	if past.LastTurn().Outcome == nil {
		return nil
	}
	for _, worker := range past.FailedItems() {
		ids = append(ids, worker.ID)
	}
	return ids
}

// isFreshFork reports whether a run is a fork that has done nothing of its own yet.
func isFreshFork(past *journal.Run) bool {
	last := lastIndex(past.Events, func(e *journal.Event) bool { return e.Type != journal.TypeRunResumed })
	return past.Start.Fork != nil && last < past.Start.Fork.Events
}

// checkChosen refuses a choice about a step that the run will not come to.
func checkChosen(past *journal.Run, stepIDs []string) error {
	for _, id := range stepIDs {
		switch step := past.Step(id); {
		case id == "" || step == nil:
			return misconfigured("run %s has no step %q: its journal lists the ids", past.ID, id)
		case !past.LastTurn().Holds(id):
			return misconfigured("step %s belongs to an earlier turn of run %s, and only the last turn is resumed", id, past.ID)
		case resume.Sealed(step):
			return misconfigured("step %s ran inside a Do, a tool call or a context cut that has its result: name the step that holds it", id)
		}
	}
	return nil
}

// takeUp makes the run's past what a reader will see once resumed is written, and executes the run.
func (r *run) takeUp(input json.RawMessage, resumed journal.RunResumed) (rawResult, error) {
	data, err := jsonx.Marshal(resumed)
	if err == nil {
		err = r.past.Add(&journal.Event{Seq: len(r.past.Events) + 1, Type: resumed.EventType(), Data: data})
	}
	if err != nil {
		return rawResult{RunID: r.id, Journal: r.journal.Path()}, err
	}
	return r.execute(input, resumed)
}

// tornError returns the error that a run ended with, if the line that said so is torn.
// It finds that by a replay.
func (r *run) tornError(ctx context.Context, input json.RawMessage) *journal.Failed {
	past := r.past
	if len(past.Torn) == 0 || past.Last().Type.RunStatus() != journal.StatusRunning {
		return nil
	}
	_, err := r.replayTurn(ctx, "", past, len(past.Turns)-1, input)
	if _, interrupted := errors.AsType[*InterruptedError](err); err == nil || interrupted {
		return nil
	}
	return new(r.describeFailure(err))
}

// defaultModelOf returns the model that has answered the steps that name none, if
// one has. The present default may be another provider's, which nobody chose for this run.
func defaultModelOf(past *journal.Run) string {
	for step := range past.Root.Descendants() {
		for _, action := range step.Actions {
			first, err := journal.Decode[journal.InferenceRequest](action.Begin)
			if err == nil && first.Info != nil && first.Named == "" {
				if first.Fallback != nil {
					return first.Fallback.For
				}
				return first.Model
			}
		}
	}
	return ""
}

// resumes reports whether r takes up the turn that an earlier run, which may be nil, was on.
func (r *run) resumes(earlier *run) bool {
	return earlier != nil && earlier != r && r.past != nil && r.id == earlier.id && r.earlierSteps == earlier.earlierSteps
}
