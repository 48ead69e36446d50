package session

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// Replayed is how a replay went.
type Replayed struct {
	Result
	// OfAgent is true for a task or a chat, whose output may be a reply in words.
	OfAgent bool
	// ForkAt is the step at which the replay diverged, if the run can be forked there.
	ForkAt string
}

// Replay runs today's code on the answers that a run recorded. It calls no model and
// no tool, and leaves the journal as it is.
func (s Session) Replay(ctx context.Context, target Target) (Replayed, error) {
	j, err := s.open(ctx, target, false)
	if err != nil {
		return Replayed{}, err
	}
	if err := j.place.FetchBlobs(ctx, j.past); err != nil {
		return Replayed{}, err
	}
	start := j.past.Start
	j.past = nil // the replay reads it for itself
	isChat := start.Workflow == coder.ChatWorkflow
	replay := coder.Replay
	switch {
	case isChat:
		replay = coder.ReplayChat
	case start.Workflow == coder.AttemptsWorkflow:
		replay = replayAttempts
	case start.Workflow == eval.JudgeWorkflow:
		replay = eval.ReplayJudge
	case j.Source != "":
		program, err := s.Build(ctx, j.Source, nil)
		if err != nil {
			return Replayed{}, err
		}
		if j.own && exists(start.Cwd) {
			s = s.In(start.Cwd)
		}
		replay = s.placed(program).Replay
	}
	result, err := replay(ctx, j.Path())
	replayed := Replayed{Result: result, OfAgent: j.Source == ""}
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok && stop.Reason == journal.Diverged && !isChat {
		replayed.RunID, replayed.Journal = j.ID, j.Path()
		replayed.ForkAt = stop.StepID
	}
	return replayed, err
}

// Fork returns the job of copying a run up to the step with the given id or name, and
// going live from there, as a new run that is done here.
func (s Session) Fork(ctx context.Context, target Target, choices astralis.Choices, step string) (*Job, error) {
	s.Cluster = nil
	j, err := s.open(ctx, target, true)
	if err != nil {
		return nil, err
	}
	if j.plan != nil {
		return nil, fmt.Errorf("run %s makes attempts, and can't be forked: resume it, or start another", j.ID)
	}
	if j.forkAt, err = stepNamed(j.past, step); err != nil {
		return nil, err
	}
	if err := j.enter(); err != nil {
		return nil, err
	}
	j.ID, j.choices = journal.NewID(), choices
	j.runsDir = j.Session.Workflows()
	if j.Source == "" {
		j.runsDir, err = j.Session.Tasks()
	}
	return j, err
}

// writeFork writes the job's new journal, and makes that the run to resume. It is the
// user's own whoever wrote the original, since the engine takes no answer from a fork's copied part.
func (j *Job) writeFork(ctx context.Context) error {
	place := j.Session.At(j.Path())
	var into store.Store = store.Dir(j.runsDir)
	if place.InDatabase() {
		into = j.Session.Database
	}
	w, err := into.Create(ctx, j.ID)
	if err != nil {
		return err
	}
	j.past.Start.Source, j.past.Start.Cwd = j.Source, j.Session.Dir
	err = j.past.ForkTo(w, j.forkAt)
	if place.InDatabase() && err == nil { // without the lease it would pass for crashed, and a worker would take it
		j.held.Writer = w
	} else if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	runs.MarkOwn(j.runsDir, j.ID, j.Source)
	if err := place.Fetch(ctx); err != nil {
		return err
	}
	j.past, err = place.Load(ctx)
	if j.held.Writer != nil {
		j.held.Past = j.past
	}
	return err
}

// stepNamed returns the id of the one step that has the given id or name.
func stepNamed(run *journal.Run, name string) (string, error) {
	if run.Step(name) != nil {
		return name, nil
	}
	var ids []string
	for step := range run.Root.Descendants() {
		if step.Name == name {
			ids = append(ids, step.ID)
		}
	}
	switch {
	case len(ids) > 1:
		return "", fmt.Errorf("%d steps are named %q, such as %s and %s: give an id", len(ids), name, ids[0], ids[1])
	case len(ids) == 1:
		return ids[0], nil
	case name == strconv.Itoa(len(run.Root.Children)+1): // today's code may have a step after the last on record
		return name, nil
	}
	return "", fmt.Errorf("run %s has no step %q: `astralis journal %[1]s` lists them", run.ID, name)
}
