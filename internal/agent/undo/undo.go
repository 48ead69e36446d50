// Package undo takes back what tasks and chats did to files. It reads their journals
// as one timeline of work, finds in that what is next to undo or redo, and has package
// changes put the files back. An undo is journaled too, and a redo is its undo.
package undo

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// Why a review can end an undo before it starts.
var (
	ErrDeclined      = errors.New("nothing was undone")
	ErrNothingAtPath = errors.New("it has no change to take back")
)

// runInput is the input of an undo that is a run of its own.
type runInput struct {
	RunID string `json:"runId"`
}

// An Undo is ready to take back some work. If that is an undo, it is a redo.
type Undo struct {
	Work *Work

	opts    changes.Options
	request changes.Request
}

// New prepares to take back work. All lists the user's runs, of every folder, whose
// later changes to the same files are to be left alone.
func New(work *Work, opts changes.Options, all []journal.Summary) *Undo {
	u := &Undo{Work: work, opts: opts, request: changes.Request{Records: work.records}}
	if len(work.records) > 0 {
		u.considerOthers(all)
	}
	return u
}

// considerOthers tells the request of all that has been done since the work began.
func (u *Undo) considerOthers(all []journal.Summary) {
	related := map[string]bool{u.Work.RunID: true} // the runs of its undos, of their redos, and so on
	gone := map[coder.Target]bool{}                // its turns that have been taken back in full
	for _, work := range u.workSince(all) {
		other := changes.Other{Run: work.RunID, Workspace: work.workspace, Records: work.records}
		other.Undo = work.undo != nil && related[work.undo.Of.RunID] && work.Target != u.Work.Target
		switch {
		case other.Undo:
			related[work.RunID] = true
			u.request.Others = append(u.request.Others, other)
		case u.Work.Includes(work.Target):
			gone[work.Target] = work.undoneBy != nil && work.undoneBy.undo.complete
		case work.undoneBy == nil:
			u.request.Others = append(u.request.Others, other)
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
		u.request.Records = standing
	}
}

// workSince returns, oldest first, what may have a bearing on the work, from any folder.
func (u *Undo) workSince(all []journal.Summary) (since []*Work) {
	began := u.Work.records[0].Started
	// The changes of a call that was cut short are found by comparing with the present.
	cutShort := changes.IsCutShort(u.Work.records)
	list := slices.DeleteFunc(slices.Clone(all), func(s journal.Summary) bool {
		isLaterTask := s.Workflow == coder.TaskWorkflow && s.Began.After(u.Work.time)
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
	u.request.Force = true
	u.request.Records = u.Work.records
}

// Confirm has the undo take back what changed between turns while a job ran, which may be
// the user's own work. A review that can ask does the same.
func (u *Undo) Confirm() { u.request.Confirmed = true }

// Narrow adds an absolute path to those that the undo is limited to. A link stands
// for itself, and for what it leads to.
func (u *Undo) Narrow(path string) {
	link := filepath.Join(realpath.Of(filepath.Dir(path)), filepath.Base(path))
	u.request.Paths = append(u.request.Paths, link, realpath.Of(path))
}

// An Answer says what to do about changes that may be the user's own.
type Answer string

// The answers.
const (
	Yes  Answer = "yes"
	Skip Answer = "skip" // leave those changes, and undo the rest
	No   Answer = ""
)

// An Asker shows the user a plan, in which some changes are marked as possibly theirs.
type Asker func(ctx context.Context, plan string) (Answer, error)

// Review returns what the undo would do, and changes no file. If some changes may be
// the user's own and ask is not nil, it asks, and keeps the answer for when the undo
// is run. The error for a no is [ErrDeclined].
func (u *Undo) Review(ctx context.Context, ask Asker) (changes.Outcome, error) {
	if ask != nil {
		u.Confirm()
	}
	plan, err := changes.Preview(ctx, u.opts, u.request)
	switch {
	case err != nil:
		return plan, err
	case len(u.request.Paths) > 0 && !plan.Changed() && len(plan.Left)+len(plan.Skipped) == 0:
		return plan, ErrNothingAtPath
	case ask == nil || len(plan.Doubtful) == 0:
		return plan, nil
	}
	answer, err := ask(ctx, ReportPlan(plan))
	if err == nil && answer == No {
		return plan, ErrDeclined
	}
	u.request.SkipDoubtful = answer == Skip
	return plan, err
}

// Run carries out the undo as a run of its own, whose journal goes where opts say.
func (u *Undo) Run(ctx context.Context, opts astralis.Options) (astralis.Result[changes.Outcome], error) {
	opts.Title = u.Work.Title
	opts.Cwd = u.opts.Workspace
	workflow := astralis.Define(coder.UndoWorkflow, func(ctx context.Context, _ runInput) (changes.Outcome, error) { return u.step(ctx) })
	return workflow.Run(ctx, runInput{u.Work.RunID}, opts)
}

// step puts the files back, and journals that as any other change, so that it can be redone.
func (u *Undo) step(ctx context.Context) (changes.Outcome, error) {
	return astralis.Do(ctx, undoStep, func(ctx context.Context) (changes.Outcome, error) {
		if err := astralis.Record(ctx, coder.UndoStart{Of: u.Work.Target, Title: u.Work.Title, Redo: u.Work.IsUndo()}); err != nil {
			return changes.Outcome{}, err
		}
		return changes.Undo(ctx, u.opts, u.request, func(r changes.Record) error { return astralis.Record(ctx, r) })
	})
}
