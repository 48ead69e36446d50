package coder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// This file records what jobs write, so that it can be undone.

// A hold is a call that stays open with the trackers for as long as a job can write. What
// changes between the real calls then counts as the agent's work.
type hold struct {
	jobs *tool.Jobs

	mu      sync.Mutex
	folders []watchedFolder
	// ends has a function for each folder while the hold is open, which returns its closing record.
	ends []func() changes.Record
	// after is the step of the turn that the hold follows, or empty for one within a turn.
	after string
	// unwritten are the records that have yet to be journaled.
	unwritten []changes.Record
}

// isNeeded reports whether a job is running that can write.
func (h *hold) isNeeded() bool {
	return slices.ContainsFunc(h.jobs.Running(), func(job tool.Job) bool { return !job.ReadOnly })
}

// renew sees to it that a hold is open if one is needed, within the turn or after the given one.
// Nil folders are those of the last time. It returns the records to journal, in order.
func (h *hold) renew(ctx context.Context, folders []watchedFolder, after string) (_ []changes.Record, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if folders != nil {
		h.folders = folders
	}
	switch {
	case !h.isNeeded():
		h.end()
	case h.ends == nil || h.after != after:
		err = h.replace(ctx, after)
	}
	return h.take(), err
}

// replace opens the next hold before it ends the last, so that no write falls between them.
func (h *hold) replace(ctx context.Context, after string) error {
	var openings []changes.Record
	var ends []func() changes.Record
	defer func() {
		h.end()
		h.unwritten = append(h.unwritten, openings...)
		h.ends = ends
		h.after = after
	}()
	for _, folder := range h.folders {
		if folder.filesOnly {
			continue
		}
		opening, end, err := folder.Hold(ctx)
		if err != nil {
			return err
		}
		if after != "" {
			opening.AfterTurn = after
			opening.Survey = "" // none may follow
			opening.Outside = nil
			opening.MoreOutside = 0
		}
		openings = append(openings, opening)
		ends = append(ends, end)
	}
	return nil
}

// end closes the hold, if one is open. The caller has locked h.
func (h *hold) end() {
	for _, end := range h.ends {
		closing := end()
		closing.AfterTurn = h.after
		h.unwritten = append(h.unwritten, closing)
	}
	h.ends = nil
}

// take returns the records that have yet to be journaled. The caller has locked h.
func (h *hold) take() (records []changes.Record) {
	records, h.unwritten = h.unwritten, nil
	return records
}

// endIfIdle closes the hold as soon as the last job has ended, so that the user's next save is their own.
func (h *hold) endIfIdle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.isNeeded() {
		h.end()
	}
}

// drop closes the hold, whether or not jobs are running, and returns the records to journal.
func (h *hold) drop() []changes.Record {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.end()
	return h.take()
}

// followJobs has what jobs write from now on recorded as part of this task or turn or, given
// its step, as having come after it. It journals what they have written before.
func (r *changeRecorder) followJobs(ctx context.Context, after string) error {
	records, holdErr := r.coder.jobs.hold.renew(ctx, r.folders, after)
	for _, record := range records {
		if record.AfterTurn != "" {
			r.coder.jobs.recordAtTop(record) // it is no part of this turn's step or summary
		} else if err := r.keep(ctx, record); err != nil {
			return err
		}
	}
	return holdErr
}

// amongJobs is [changeRecorder.recording] where there may be jobs. The hold on those of an earlier
// turn passes to this one before a call, and a job that the call starts is held before the call ends.
func (r *changeRecorder) amongJobs(t tool.Tool) tool.Tool {
	inner := t
	inner.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		result, err := t.Run(ctx, call)
		if followErr := r.followJobs(ctx, ""); followErr != nil {
			return result, followErr
		}
		return result, err
	}
	recorded := r.recording(inner)
	outer := recorded
	outer.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if err := r.followJobs(ctx, ""); err != nil {
			return tool.Result{}, err
		}
		return recorded.Run(ctx, call)
	}
	return outer
}

// StopJobsOf ends the jobs that have started since a turn began, and returns them.
func (c *Chat) StopJobsOf(turn *Turn) []tool.Job {
	return c.coder.StopJobs(func(job tool.Job) bool { return !job.Started.Before(turn.Step.Start.Time) })
}

// PauseForUndo journals what jobs have written since the last turn, so that an undo knows of
// it. Until resume is called, no change counts as a job's.
func (c *Chat) PauseForUndo(ctx context.Context) (resume func() error, err error) {
	hold := &c.coder.jobs.hold
	resume = func() error {
		if len(c.turns) == 0 {
			return nil
		}
		records, err := hold.renew(ctx, nil, cmp.Or(c.head, c.turns[len(c.turns)-1]).ID())
		return errors.Join(err, c.record(ctx, records))
	}
	return resume, c.record(ctx, hold.drop())
}

// record journals records between two turns, even if ctx has ended.
func (c *Chat) record(ctx context.Context, records []changes.Record) error {
	if len(records) == 0 {
		return nil
	}
	_, err := Extend(context.WithoutCancel(ctx), c, astralis.Options{}, func(ctx context.Context) (done struct{}, _ error) {
		for _, record := range records {
			if err := astralis.Record(ctx, record); err != nil {
				return done, err
			}
		}
		return done, nil
	})
	return err
}

// recordEventsOf returns the events with the records of a step at the top of a run. Those from
// after a turn name it, since an undo or a later turn may have begun before they were written.
func recordEventsOf(step *journal.Step) (events []*journal.Event) {
	afterAny := []byte(`"afterTurn":"`)
	afterThis := slices.Concat(afterAny, []byte(step.ID+`"`))
	for _, e := range eventsOf(step) {
		if e.Type == changes.TypeFileChanges && !bytes.Contains(e.Data, afterAny) {
			events = append(events, e)
		}
	}
	return append(events, slices.DeleteFunc(slices.Clone(step.Parent.Events), func(e *journal.Event) bool {
		return e.Type != changes.TypeFileChanges || !bytes.Contains(e.Data, afterThis)
	})...)
}
