package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

// An UndoRequest says what the user wants taken back.
type UndoRequest struct {
	// Ref names a run. If it is empty, the newest work in the folder is meant.
	Ref string
	// Redo asks to take back an undo.
	Redo bool
	// Force also puts back the files that something else has changed since.
	Force bool
	// Paths, if there are any, are the only files and folders to put back.
	Paths []string
}

// An Undo is one that is ready to review and run, in the folder of the work.
type Undo struct {
	*undo.Undo
	// Named is true if the user named the work, and false if it was found for them.
	Named bool

	session Session
}

// FindUndo prepares the undo or the redo that is asked for. It refuses a run that is
// still going, or whose journal may not change the folder. It changes no file.
func (s Session) FindUndo(ctx context.Context, req UndoRequest) (*Undo, error) {
	u := &Undo{session: s, Named: true}
	work, err := u.find(ctx, req)
	if err != nil {
		return nil, err
	}
	if u.Undo, err = u.session.newUndo(ctx, work); err != nil {
		return nil, err
	}
	if req.Force {
		u.Force()
	}
	for _, path := range req.Paths {
		u.Narrow(filepath.Clean(s.Abs(cmp.Or(path, "."))))
	}
	return u, nil
}

// find returns the work that a request is for, and moves u to its folder.
func (u *Undo) find(ctx context.Context, req UndoRequest) (work *undo.Work, err error) {
	var undoneRun string // whose newest undo is to be redone
	if req.Ref != "" && req.Ref != "last" {
		named, err := u.findNamed(ctx, req.Ref, true)
		if err != nil || !req.Redo || named.IsUndo() {
			return named, err
		}
		undoneRun = named.RunID
	}
	here, err := u.session.StartedHere(ctx)
	if err != nil {
		return nil, err
	}
	list := undo.Runs(here)
	if req.Ref == "last" && !req.Redo {
		id, err := list.Last()
		if err != nil {
			return nil, err
		}
		return u.findNamed(ctx, id, false)
	}
	u.Named = false
	if req.Force { // straight after a try that left something, it is for that
		work, err = list.JustTried(req.Redo, undoneRun)
	}
	switch {
	case work != nil || err != nil:
	case req.Redo:
		work, err = list.NextToRedo(undoneRun)
	default:
		work, err = list.NextToUndo(len(req.Paths) == 0)
	}
	if err != nil {
		return nil, err
	}
	return work, u.admit(ctx, u.session.At(work.Journal))
}

// findNamed returns all the work of the run that ref names, and moves u to its folder.
// Unless the user typed ref, it does not count as naming a journal by its path.
func (u *Undo) findNamed(ctx context.Context, ref string, typed bool) (*undo.Work, error) {
	run, place, err := u.session.Load(ctx, ref)
	if err != nil {
		return nil, err
	}
	if !coder.IsAgents(run.Start.Workflow) {
		return nil, fmt.Errorf("run %s is of the workflow %q, and only tasks and chats keep what undo needs: `astralis runs` lists them", run.ID, run.Start.Workflow)
	}
	place.ByPath = place.ByPath && typed
	if err := u.admit(ctx, place); err != nil {
		return nil, err
	}
	return undo.WorkOf(run, place.Path)
}

// admit makes sure that a run may be taken back, and moves u to its folder.
func (u *Undo) admit(ctx context.Context, place runs.Run) error {
	run, err := place.Summary(ctx)
	if err != nil {
		return err
	}
	if run.Status == journal.StatusRunning {
		return fmt.Errorf("run %s is still going: cancel it first, or name another run", run.ID)
	}
	return u.session.enter(run.ID, run.Cwd, &place, runs.IsOwn(place.Path, ""))
}

// Run carries out the undo, as a new run of the user's own.
func (u *Undo) Run(ctx context.Context) (result astralis.Result[changes.Outcome], err error) {
	if err := u.session.Register(); err != nil { // or a prune elsewhere could delete what its redo needs
		return result, err
	}
	runsDir, id, err := u.session.newAgentRun("")
	if err != nil {
		return result, err
	}
	return u.Undo.Run(ctx, astralis.Options{RunsDir: runsDir, RunID: id})
}

// ChatUndo prepares to take back a chat's last turn. [undo.Undo.RunIn] carries it out.
func (s Session) ChatUndo(ctx context.Context, chat *coder.Chat) (*undo.Undo, error) {
	work, err := undo.LastTurn(chat)
	if err != nil {
		return nil, err
	}
	return s.newUndo(ctx, work)
}

// ChatRedo is ChatUndo for the newest undo of the chat's work.
func (s Session) ChatRedo(ctx context.Context, chat *coder.Chat) (*undo.Undo, error) {
	if chat.Path() == "" {
		return nil, undo.ErrNothingToRedo
	}
	here, err := s.StartedHere(ctx)
	if err != nil {
		return nil, err
	}
	work, err := undo.Runs(here).NextToRedoIn(chat)
	if err != nil {
		return nil, err
	}
	return s.newUndo(ctx, work)
}

func (s Session) newUndo(ctx context.Context, work *undo.Work) (*undo.Undo, error) {
	opts, err := s.trackOptions()
	if err != nil {
		return nil, err
	}
	return undo.New(work, opts, s.All(ctx)), nil
}

func (s Session) trackOptions() (changes.Options, error) {
	runsDir, err := s.Tasks()
	if err != nil {
		return changes.Options{}, err
	}
	return coder.TrackOptions(s.Dir, s.Abs(runsDir))
}
