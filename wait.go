package astralis

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// This file has what a question and a sleep share: a step's stay in the process, until it
// has what it waits for or the run has nothing else to do (idle.go).

// A wait is a step that waits for an answer or a time.
type wait struct {
	step  *step
	began time.Time // in this process
	end   time.Time // when it is over if nothing comes, or zero
	// parks is closed once the step may park. It is nil if it never may.
	parks <-chan struct{}
	// parkBy, if it is not zero, is when the step parks even if others are at work.
	parkBy time.Time

	parked   bool // pause has found that the step must park
	synced   bool // its step_waiting is in the store
	doubtful bool // a context above it has ended, and its own has not
}

// prepareWaits sets up the parts of a new run that have to do with waiting.
func (r *run) prepareWaits() {
	r.questions.byStep = map[string]Question{}
	r.questions.asleep = map[string]journal.Sleeper{}
	r.mail.taken = map[string]bool{}
	r.activity.busy = map[*step]time.Time{}
	r.activity.resting = map[*step][]*rest{}
	r.mayPark = make(chan struct{})
	r.allowParking = sync.OnceFunc(func() { close(r.mayPark) })
}

func (s *step) newWait(end time.Time) *wait {
	return &wait{step: s, began: time.Now(), end: end, parks: s.run.mayPark}
}

// beginWait is goLive for a step that waits. One that replays having been called off returns
// only after the cancel, as it did then, since the code around it may look at its context.
func (s *step) beginWait(what string) error {
	err := s.goLive(what)
	if s.failureStands() && errors.Is(err, context.Canceled) {
		_ = sleep(s.ctx, idleHold)
	}
	return err
}

func (w *wait) isOver() bool { return hasPassed(w.end) }

// wouldPark reports whether the step's context was canceled only because another step has
// halted. That calls nothing off, so the step parks too.
func (w *wait) wouldPark() bool {
	return w.step.run.ctx.Err() == nil && w.step.canceledByHalt() != nil && isClosed(w.parks)
}

// pause waits until it is time to look at the mail and the clock again, or sets parked.
// It returns the error of ctx, or of the journal.
func (w *wait) pause(ctx context.Context) error {
	r := w.step.run
	waited := time.Since(w.began)
	if !w.synced && waited >= pollInterval(0) {
		w.synced = true
		if err := r.sync(); err != nil { // others can then see what it waits for
			return err
		}
	}
	timer := time.NewTimer(w.nextLook(waited))
	defer timer.Stop()
	if isClosed(w.parks) {
		w.parked = hasPassed(w.parkBy) || r.activity.rest(ctx, w, timer.C)
	} else {
		select {
		case <-w.parks:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	if w.parked = w.parked || w.wouldPark(); w.parked || w.isOver() {
		return nil
	}
	return ctx.Err()
}

// nextLook returns how long a pause lasts.
func (w *wait) nextLook(waited time.Duration) time.Duration {
	d := pollInterval(waited)
	if w.step.kind == journal.KindSleep && w.synced {
		d = time.Minute // no mail can end it, but a timer stands still while the machine is suspended
	}
	return time.Until(earliest(time.Now().Add(d), earliest(w.end, w.parkBy)))
}

// pollInterval is how often a question that has waited so long in the process reads the mail.
func pollInterval(waited time.Duration) time.Duration {
	return min(max(waited/20, 200*time.Millisecond), 5*time.Second)
}

// takeTurn holds back a wait that ran out while the run was away. The code beside it first
// catches up with what happened before that, and may call it off.
func (w *wait) takeTurn(ctx context.Context) {
	if !w.end.IsZero() && w.end.Before(w.began) {
		w.step.run.activity.awaitTurn(ctx, w)
	}
}

// inside reports whether a step of one of these kinds is above s.
func (s *step) inside(kinds ...journal.Kind) bool {
	return s.parent != nil && (slices.Contains(kinds, s.parent.kind) || s.parent.inside(kinds...))
}

// insideDo reports whether s is under a Do that a resume would not enter again.
func (s *step) insideDo() bool {
	return s.parent != nil && (s.parent.kind == journal.KindDo && !s.parent.idempotent || s.parent.insideDo())
}

// deadlineOf returns the deadline of ctx as the journal has it, or the zero time.
func deadlineOf(ctx context.Context) time.Time {
	deadline, _ := ctx.Deadline()
	return deadline.UTC()
}

// earliest returns the earlier of two times, of which a zero one is never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// hasPassed is false of the zero time.
func hasPassed(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
