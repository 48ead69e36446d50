package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// A journal names code to run and a folder to change, and records answers. Anyone can
// put one in a repository, so it is taken at its word only if the user started the run:
//
//   - Another's workflow runs only the code that the user names, in the user's folder.
//   - Another's task goes on only if the user is in its folder and names it by its path,
//     and no answer in it counts.

// A Target is a run that has begun, as the user names it.
type Target struct {
	// Ref is a journal's path, an id, the start of one, or "last".
	Ref string
	// Workflow, if set, is the path of the code to run, in place of what the journal names.
	Workflow string
}

// A pastRun is a run that has begun, and the code that may take it further.
type pastRun struct {
	*journal.Run
	ref   string
	place runs.Run
	// source is the absolute path of the workflow. It is empty for the coding agent, and
	// for a run that keeps the code that its workers have.
	source string
	// own is true if the user started the run.
	own bool
}

// open reads a run and decides what code it gets. It starts nothing. Live is false for a
// replay, which is always done here, and is all that can be done to a chat outside one.
func (s Session) open(ctx context.Context, target Target, live bool) (*pastRun, error) {
	run, place, err := s.Load(ctx, target.Ref)
	if err != nil {
		return nil, err
	}
	recorded := run.Start.Source
	p := &pastRun{Run: run, ref: target.Ref, place: place, own: runs.IsOwn(place.Path, recorded)}
	switch name := run.Start.Workflow; {
	case name == coder.UndoWorkflow:
		return nil, fmt.Errorf("run %s is an undo: undo it, or undo the run that it was for again", run.ID)
	case name == coder.ChatWorkflow && live:
		return nil, fmt.Errorf("run %s is a chat: run astralis in its folder, and choose it with /sessions; /tree and /fork go on from an earlier turn", run.ID)
	case name == coder.TaskWorkflow, name == coder.ChatWorkflow:
	case target.Workflow != "":
		p.source = s.abs(target.Workflow)
	case p.own && exists(recorded):
		p.source = recorded
	case live && s.Cluster.HasWorkers(): // they have the code that it had
	case p.own && recorded != "":
		return nil, fmt.Errorf("the workflow of run %s is no longer at %s: name it with --workflow FILE", run.ID, recorded)
	default:
		return nil, fmt.Errorf("run %s was not started here by this command, so it does not get to choose what code runs: name its workflow, %q, with --workflow FILE", run.ID, name)
	}
	return p, nil
}

// sessionOf returns the session for the folder in which a run goes on.
func (s Session) sessionOf(p *pastRun) (Session, error) {
	if !p.own && p.source != "" {
		return s, nil
	}
	there, err := s.enter(journal.Summary{ID: p.ID, Path: p.place.Path, Cwd: p.Start.Cwd}, p.own, p.ref)
	if there.Dir != s.Dir {
		p.place.Path = s.abs(p.place.Path)
	}
	return there, err
}

// enter returns the session for the folder that a run works on, or else why the run
// may not change that. Ref is what the user called the run.
func (s Session) enter(run journal.Summary, own bool, ref string) (Session, error) {
	here := realpath.Same(s.Dir, run.Cwd)
	byPath := exists(s.abs(ref))
	switch {
	case !own && (!here || !byPath):
		return s, fmt.Errorf("run %s was not started by you: to let it change %s, go there and name its journal by its path", run.ID, run.Cwd)
	case here:
		return s, nil
	case exists(run.Cwd):
		s.note("note: working in %s, as the run did", run.Cwd)
		return s.In(run.Cwd), nil
	case byPath:
		s.note("note: %s has gone, so this folder stands for it", run.Cwd)
		return s, nil
	}
	return s, fmt.Errorf("the folder of run %s, %s, has gone: if it was moved, go there and name the run as %s", run.ID, run.Cwd, Quote(s.abs(run.Path)))
}

// vetTask keeps the journal of a task from speaking for the user, unless it is their own.
// It then has every question asked again, and refuses a tool call that would be entered
// again, since only the journal says how far that call had come.
func vetTask(path string, choices *astralis.Choices) error {
	if runs.IsOwn(path, "") {
		return nil
	}
	run, err := journal.Load(path)
	if err != nil {
		return err
	}
	choices.AskAgain = true
	state := resume.Read(run)
	for step := range run.Root.Descendants() {
		if state.Step(step.ID).Call.Parked && !slices.Contains(choices.Redo, step.ID) {
			return fmt.Errorf("run %s was not started by you, so it can't vouch for the tool call that step %s is in the middle of: resume it with --redo %[2]s", run.ID, step.ID)
		}
	}
	return nil
}
