package session

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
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
	p, err := s.open(ctx, target, false)
	if err != nil {
		return Replayed{}, err
	}
	isChat := p.Start.Workflow == coder.ChatWorkflow
	replay := coder.Replay
	if isChat {
		replay = coder.ReplayChat
	}
	if p.source != "" {
		program, err := s.Build(ctx, p.source, nil)
		if err != nil {
			return Replayed{}, err
		}
		program = s.placed(program)
		if p.own && exists(p.Start.Cwd) {
			program.Dir = p.Start.Cwd
		}
		replay = program.Replay
	}
	id := p.ID
	p.Run = nil // the replay reads it for itself
	result, err := replay(ctx, p.place.Path)
	replayed := Replayed{Result: result, OfAgent: p.source == ""}
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok && stop.Reason == journal.Diverged && !isChat {
		replayed.RunID, replayed.Journal = id, p.place.Path
		replayed.ForkAt = stop.StepID
	}
	return replayed, err
}

// Fork returns the job of copying a run up to the step with the given id or name, and
// going live from there, as a new run that is done here.
func (s Session) Fork(ctx context.Context, target Target, choices astralis.Choices, step string) (*Job, error) {
	s.Cluster = nil
	p, err := s.open(ctx, target, true)
	if err != nil {
		return nil, err
	}
	j := &Job{ID: journal.NewID(), Source: p.source, past: p, choices: choices}
	if j.forkAt, err = stepNamed(p.Run, step); err != nil {
		return nil, err
	}
	if j.Session, err = s.sessionOf(p); err != nil {
		return nil, err
	}
	j.runsDir = j.Session.Workflows()
	if p.source == "" {
		j.runsDir, err = j.Session.Tasks()
	}
	return j, err
}

// writeFork writes the job's new journal, and makes that the run to resume. It is the
// user's own whoever wrote the original, since the engine takes no answer from a fork's copied part.
func (j *Job) writeFork(ctx context.Context) error {
	p := j.past
	w, err := store.Dir(j.runsDir).Create(ctx, j.ID)
	if err != nil {
		return err
	}
	p.Start.Source, p.Start.Cwd = p.source, j.Session.Dir
	if err := errors.Join(p.ForkTo(w, j.forkAt), w.Close()); err != nil {
		return err
	}
	j.path = w.Path()
	markOwn(j.runsDir, j.ID, p.source)
	p.Run, err = journal.Load(j.path)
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
