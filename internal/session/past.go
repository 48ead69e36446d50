package session

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/store"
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

// open reads a run, and returns a job on it with the code that it may have. It starts nothing. Live
// is false for a replay, which is always done here, and is all that can be done to a chat outside one.
func (s Session) open(ctx context.Context, target Target, live bool) (*Job, error) {
	run, place, err := s.Load(ctx, target.Ref)
	if err != nil {
		return nil, err
	}
	recorded := run.Start.Source
	j := &Job{Session: s, ID: run.ID, past: run, place: place, own: runs.IsOwn(place.Path, recorded)}
	switch name := run.Start.Workflow; {
	case name == coder.UndoWorkflow:
		return nil, fmt.Errorf("run %s is an undo: undo it, or undo the run that it was for again", run.ID)
	case name == coder.ChatWorkflow && live:
		return nil, fmt.Errorf("run %s is a chat: run astralis in its folder, and choose it with /sessions; /tree and /fork go on from an earlier turn", run.ID)
	case name == coder.AttemptsWorkflow && live:
		return j, j.takePlan(run, j.own)
	case name == coder.TaskWorkflow, name == coder.AttemptsWorkflow, name == coder.ChatWorkflow:
	case target.Workflow != "":
		j.Source = s.Abs(target.Workflow)
	case j.own && exists(recorded):
		j.Source = recorded
	case live && s.Cluster.HasWorkers(): // they have the code that it had
	case j.own && recorded != "":
		return nil, fmt.Errorf("the workflow of run %s is no longer at %s: name it with --workflow FILE", run.ID, recorded)
	default:
		return nil, fmt.Errorf("run %s was not started here by this command, so it does not get to choose what code runs: name its workflow, %q, with --workflow FILE", run.ID, name)
	}
	return j, nil
}

// enter moves a job to the folder in which its run goes on.
func (j *Job) enter() error {
	if !j.own && j.Source != "" {
		return nil
	}
	return j.Session.enter(j.past.ID, j.past.Start.Cwd, &j.place, j.own)
}

// enter moves the session to dir, the folder that a run works on, and has place still lead
// to the run. Its error says why the run may not change that folder.
func (s *Session) enter(runID, dir string, place *runs.Run, own bool) error {
	_, unreachable := os.Stat(dir + "/.")
	switch here := realpath.Same(s.Dir, dir); {
	case store.IsAttempt(place.Path):
		parent, _ := store.SplitAttemptID(runID)
		return fmt.Errorf("%s is an attempt, which worked in a copy: name its run, %s, or bring its changes here with `astralis apply %[1]s`", runID, parent)
	case !own && (!here || !place.ByPath):
		return fmt.Errorf("run %s was not started by you: to let it change %s, go there and name its journal by its path", runID, dir)
	case here:
	case !exists(dir) && place.ByPath:
		s.note("note: %s has gone, so this folder stands for it", dir)
	case !exists(dir):
		return fmt.Errorf("the folder of run %s, %s, has gone: if it was moved, go there and name the run as %s", runID, dir, Quote(s.Abs(place.Path)))
	case unreachable != nil:
		return fmt.Errorf("the folder of run %s can't be entered: %w", runID, unreachable)
	default:
		s.note("note: working in %s, as the run did", dir)
		place.Path = s.Abs(place.Path)
		*s = s.In(dir)
	}
	return nil
}

// vetTask keeps the journal of a task from speaking for the user, unless it is their own.
// It then has every question asked again, and refuses a tool call that would be entered
// again, since only the journal says how far that call had come.
func vetTask(run *journal.Run, path string, choices *astralis.Choices) error {
	if runs.IsOwn(path, "") {
		return nil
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
