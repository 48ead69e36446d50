package session

import (
	"fmt"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// enter returns the session for the folder that a task or a chat works on, or else
// why the run may not change that. Ref is what the user called the run.
func (s Session) enter(run journal.Summary, own bool, ref string) (Session, error) {
	here := realpath.Same(s.Dir, run.Cwd)
	byPath := exists(s.abs(ref))
	switch {
	case !own && !(here && byPath):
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
	return s, fmt.Errorf("the folder of run %s, %s, has gone: if it was moved, go there and name the run as %s", run.ID, run.Cwd, s.abs(run.Path))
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
	for step := range run.Root.Descendants() {
		call := step.OpenCall()
		if call != nil && call.Parked && !slices.Contains(choices.Redo, step.ID) {
			return fmt.Errorf("run %s was not started by you, so it can't vouch for the tool call that step %s is in the middle of: resume it with --redo %[2]s", run.ID, step.ID)
		}
	}
	return nil
}
