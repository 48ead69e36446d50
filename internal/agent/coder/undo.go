package coder

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

type undoInput struct {
	RunID string `json:"runId"`
}

// An Undo is ready to take back some work. If that is an undo, it is a redo.
type Undo struct {
	Work *Work
	// Request can be narrowed or forced before the undo is run.
	Request changes.Request

	shelf   runs.Shelf
	runsDir string
	opts    changes.Options
}

// NewUndo prepares to take back work in the shelf's folder.
func NewUndo(shelf runs.Shelf, work *Work) (*Undo, error) {
	runsDir, err := shelf.Tasks()
	if err != nil {
		return nil, err
	}
	opts, err := trackOptions(shelf.Dir, runsDir)
	if err != nil {
		return nil, err
	}
	u := &Undo{Work: work, shelf: shelf, runsDir: runsDir, opts: opts}
	u.Request.Records = work.records
	if len(work.records) > 0 {
		u.considerOthers()
	}
	return u, nil
}

// considerOthers tells the request of all that has been done since the work began.
func (u *Undo) considerOthers() {
	related := map[string]bool{u.Work.RunID: true} // the runs of its undos, of their redos, and so on
	gone := map[Target]bool{}                      // its turns that have been taken back in full
	for _, work := range u.workSince() {
		other := changes.Other{Run: work.RunID, Workspace: work.workspace, Records: work.records}
		other.Undo = work.undo != nil && related[work.undo.Of.RunID] && work.Target != u.Work.Target
		switch {
		case other.Undo:
			related[work.RunID] = true
			u.Request.Others = append(u.Request.Others, other)
		case u.Work.includes(work.Target):
			gone[work.Target] = work.undoneBy != nil && work.undoneBy.undo.complete
		case work.undoneBy == nil:
			u.Request.Others = append(u.Request.Others, other)
		}
	}

	// What the user has done to the files of a turn that is long gone is no obstacle.
	var standing []changes.Record
	for _, turn := range u.Work.turns {
		if !gone[turn.Target] {
			standing = append(standing, turn.records...)
		}
	}
	if len(standing) > 0 {
		u.Request.Records = standing
	}
}

// workSince returns, oldest first, what may have a bearing on the work, from any folder.
func (u *Undo) workSince() (since []*Work) {
	began := u.Work.records[0].Started
	// The changes of a call that was cut short are found by comparing with the present.
	cutShort := changes.IsCutShort(u.Work.records)
	list := slices.DeleteFunc(u.shelf.Everyones(), func(s journal.Summary) bool {
		isLaterTask := s.Workflow == TaskWorkflow && s.Began.After(u.Work.time)
		return s.Updated.Before(began) || isLaterTask && !cutShort
	})
	for work, err := range timeline(list) {
		if err == nil && !work.time.Before(began) { // a journal that can't be read claims nothing
			since = append(since, work)
		}
	}
	slices.Reverse(since)
	return since
}

// Force has the undo go back even where something else has changed a file since.
func (u *Undo) Force() {
	u.Request.Force = true
	u.Request.Records = u.Work.records
}

// Preview returns what the undo would do.
func (u *Undo) Preview(ctx context.Context) (changes.Outcome, error) {
	return changes.Preview(ctx, u.opts, u.Request)
}

// Run does it, as a run of its own.
func (u *Undo) Run(ctx context.Context) (astralis.Result[changes.Outcome], error) {
	if err := u.shelf.Register(); err != nil {
		return astralis.Result[changes.Outcome]{}, err
	}
	undo := astralis.Define(UndoWorkflow, func(ctx context.Context, _ undoInput) (changes.Outcome, error) { return u.step(ctx) })
	opts := astralis.Options{RunsDir: u.runsDir, RunID: runs.NewOwn(u.runsDir, ""), Title: u.Work.Title, Cwd: u.shelf.Dir}
	return undo.Run(ctx, undoInput{u.Work.RunID}, opts)
}

func (u *Undo) step(ctx context.Context) (changes.Outcome, error) {
	return astralis.Do(ctx, undoStep, func(ctx context.Context) (changes.Outcome, error) {
		if err := astralis.Record(ctx, UndoStart{Of: u.Work.Target, Title: u.Work.Title, Redo: u.Work.IsUndo()}); err != nil {
			return changes.Outcome{}, err
		}
		return changes.Undo(ctx, u.opts, u.Request, func(r changes.Record) error { return astralis.Record(ctx, FileChanges{r}) })
	})
}

// NewUndo prepares to take back the last turn: what it did to files, and its messages.
func (c *Chat) NewUndo() (*Undo, error) {
	if c.head == nil {
		return nil, errors.New("there is no turn to undo")
	}
	work, err := workIn(c.run, c.Path(), targetOf(c.run, c.head.Step), c.head.Step)
	if err != nil {
		return nil, err
	}
	return NewUndo(c.coder.opts.Shelf, work)
}

// NewRedo prepares to take back the newest undo of this chat's work, by /undo or from outside.
func (c *Chat) NewRedo() (*Undo, error) {
	if c.journal == nil {
		return nil, ErrNothingToRedo
	}
	folder, err := FolderOf(c.coder.opts.Shelf)
	if err != nil {
		return nil, err
	}
	work, err := folder.newestUndo(func(undo *Work) bool {
		if undo.undoneBy != nil {
			// A redo from outside has brought back only the files.
			return undo.undoneBy.RunID != c.id && c.turnToRedo(undo) != nil
		}
		return undo.RunID == c.id || undo.undo.Of.RunID == c.id && undo.HasChanges()
	})
	if err != nil {
		return nil, err
	}
	return NewUndo(c.coder.opts.Shelf, work)
}

// turnToRedo returns the turn whose messages an undo took back, if the conversation still stands where that left it.
func (c *Chat) turnToRedo(undo *Work) *Turn {
	turn := c.turn(undo.undo.Of.StepID)
	if undo.RunID != c.id || turn == nil || turn.Parent != c.head {
		return nil
	}
	return turn
}

// Apply carries out an undo or a redo that the chat has prepared. The messages stay as
// they are if it is unfinished, so that it can be tried again, and for a redo if the
// conversation has gone on since.
func (c *Chat) Apply(ctx context.Context, u *Undo) (changes.Outcome, error) {
	head := c.head
	if u.Work.IsUndo() {
		head = cmp.Or(c.turnToRedo(u.Work), head)
	} else {
		head = head.Parent
	}
	c.journal.Redact(nil) // an undo records only paths; the next turn names the secrets again
	result, err := extend(ctx, c, astralis.Options{}, func(ctx context.Context) (changes.Outcome, error) {
		outcome, err := u.step(ctx)
		if err != nil || outcome.Unfinished {
			return outcome, err
		}
		return outcome, astralis.Record(ctx, ChatMoved{To: head.id()})
	})
	return result.Output, err
}
