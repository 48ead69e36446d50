package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// This file wakes a parked run, for its mail or at its time.

// DueAt is [store.DueAt] for a run on workers. A batch reads no mail, so a run is also due
// if one has parked at a question whose answer came early.
func DueAt(run *journal.Run, mail []json.RawMessage) (time.Time, bool) {
	summary := summarize(run)
	if summary.Status == journal.StatusParked && summary.Reason == "" && len(mailbox.Read(run, mail).Delivered()) > 0 {
		return summary.Updated, true
	}
	return store.DueAt(summary, len(mail))
}

// summarize returns what the last event of a run, which may be empty, says of it.
func summarize(run *journal.Run) (summary journal.Summary) {
	if last := run.Last(); last != nil {
		summary.End(last)
	}
	return summary
}

// occasions are the reasons for which a leader has resumed a parked run. It tries each
// once, so that a run which makes nothing of one is not resumed without end.
type occasions map[string]bool

// isNew reports whether a run is due by now for a reason that has not been tried, and notes that.
func (tried occasions) isNew(run *journal.Run, mail []json.RawMessage, now time.Time) bool {
	if _, due := DueAt(run, mail); !due {
		return false
	}
	summary := summarize(run)
	var woke time.Time
	if !summary.Wake.After(now) {
		woke = summary.Wake
	}
	var letters []string
	for _, answer := range mailbox.Read(run, mail).Delivered() {
		letters = append(letters, answer.Letter)
	}
	if woke.IsZero() && len(letters) == 0 && len(mail) <= summary.Mail {
		return false
	}
	occasion := fmt.Sprint(len(mail), woke, letters)
	isNew := !tried[occasion]
	tried[occasion] = true
	return isNew
}

// setTimer has the lease's order given again when the run is to wake, if that is after now.
func (w *Worker) setTimer(l *lease, now time.Time) error {
	wake := summarize(l.past).Wake
	if !wake.After(now) {
		return nil
	}
	ref := l.ref
	ref.Code = "" // the run may have moved by then
	return w.Scheduler.SetTimer(l.ctx, ref, wake)
}

// stopTimer is for a run that has left the state in which the lease found it.
func (w *Worker) stopTimer(l *lease) {
	if wake := summarize(l.past).Wake; wake.After(time.Now()) {
		_ = w.Scheduler.StopTimer(l.ctx, l.ref, wake) // one that fires for nothing does no harm
	}
}

// Route is for an order that names no code, such as a timer's. It passes that on to the
// workers that have the run's code or, for a new run, this worker's. It drops one for a
// run that has begun and is not waiting to be woken.
func (w *Worker) Route(ctx context.Context, ref Ref) error {
	if err := ref.check(); err != nil {
		return err
	}
	lines, err := shared.Read(ctx, w.Bucket, ref.journalKey())
	if err != nil {
		return err
	}
	run, err := store.ReadLines(lines)
	if err != nil {
		return damaged("the journal of "+ref.ID(), err)
	}
	mail, err := w.store().Mail(ctx, ref.Run)
	if err != nil {
		return err
	}
	if _, due := DueAt(run, mail); len(run.Events) > 0 && !due {
		return nil
	}
	ref.Code, ref.Keep = cmp.Or(run.Launch.Code, w.Code), true
	return w.Scheduler.Start(ctx, ref)
}
