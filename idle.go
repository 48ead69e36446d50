package astralis

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// This file decides when the steps that wait are parked: together, once nothing else in the
// run is busy. Until then an answer, a timer or a cancel can still reach each of them.
//
// The engine sees a step that waits for its children, but not workflow code that blocks on a
// channel. So code is taken to be blocked once codeTime has passed with no step of its own
// begun, and none ended anywhere. Code that has had an answer is given longestHold, since it
// is likely about to call off a reminder.

const codeTime = time.Second

// activity knows what each open step of a run is doing.
type activity struct {
	mu sync.Mutex
	// busy has the steps that wait for nothing that the engine knows of, and since when.
	busy map[*step]time.Time
	// resting has the waits that would park, by their scope.
	resting map[*step][]*rest
	// overdue has the waits that ran out while the run was away, earliest first.
	overdue []*rest
	review  *time.Timer // for when code has run for codeTime
	// ended is when a step last came to its end, which may have unblocked any code.
	// Replayed is the same for the steps on record.
	ended, replayed time.Time
}

// A standing is the part of a step that its run's activity keeps, under the mutex of that.
type standing struct {
	open     bool
	blockers int     // how many steps it is waiting for
	blocking []*step // those that are waiting for it
	// crowded is true of a worker whose fan-out has more items than places.
	crowded bool
	// answered is true of a question, and of code that has got past one since it last began a task.
	answered bool
}

// A rest is a wait that has been handed to the activity.
type rest struct {
	*wait
	woken chan struct{}
	parks bool // is why it was woken
}

// enter notes that a step has begun. Behind, which may be nil, waits for it.
func (a *activity) enter(s, behind *step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s.open = true
	s.answered = s.kind == journal.KindApprove || s.kind == journal.KindAwait
	a.busy[s] = time.Now()
	if behind != nil {
		a.link(behind, s)
	} else if s.parent != nil {
		s.parent.answered = false // it may now block on a channel of the task's
	}
}

// block notes that s waits until another step has ended.
func (a *activity) block(s, other *step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !other.open {
		s.answered = s.answered || other.answered
		return
	}
	a.link(s, other)
	a.settle()
}

func (a *activity) link(s, other *step) {
	s.blockers++
	other.blocking = append(other.blocking, s)
	delete(a.busy, s)
}

// leave notes that a step has ended. Those that waited for it are busy from the same moment.
func (a *activity) leave(s *step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s.open = false
	delete(a.busy, s)
	now := time.Now()
	if s.halted.Load() != nil {
		s.answered = false
	} else if a.ended = now; s.replaying.Load() {
		a.replayed = now
	}
	for _, blocked := range s.blocking {
		blocked.answered = blocked.answered || s.answered
		if blocked.blockers--; blocked.blockers == 0 && blocked.open {
			a.busy[blocked] = now
		}
	}
	s.blocking = nil
	a.settle()
}

// rest waits until ctx ends or the timer fires, or reports that the step is to park.
func (a *activity) rest(ctx context.Context, w *wait, timer <-chan time.Time) (parks bool) {
	scope := w.step.scope()
	r := &rest{wait: w, woken: make(chan struct{})}
	a.mu.Lock()
	a.resting[scope] = append(a.resting[scope], r)
	a.idleUntilWoken(ctx, r, timer)
	a.forget(scope, r)
	a.mu.Unlock()
	if isClosed(r.woken) && !r.parks {
		_ = sleep(ctx, codeTime) // a cancel from above is on its way, unless ctx is cut off from that
	}
	return r.parks
}

// awaitTurn waits until the waits that ran out earlier have gone on, and no code is catching up.
func (a *activity) awaitTurn(ctx context.Context, w *wait) {
	r := &rest{wait: w, woken: make(chan struct{})}
	a.mu.Lock()
	defer a.mu.Unlock()
	at, _ := slices.BinarySearchFunc(a.overdue, w.end, func(r *rest, end time.Time) int { return r.end.Compare(end) })
	a.overdue = slices.Insert(a.overdue, at, r)
	a.idleUntilWoken(ctx, r, nil)
	a.overdue = without(a.overdue, r)
}

// idleUntilWoken has a step not count as busy while it waits. It lets go of the mutex meanwhile.
func (a *activity) idleUntilWoken(ctx context.Context, r *rest, timer <-chan time.Time) {
	delete(a.busy, r.step)
	a.settle()
	a.mu.Unlock()
	select {
	case <-r.woken:
	case <-timer:
	case <-ctx.Done():
	}
	a.mu.Lock()
	a.busy[r.step] = time.Now()
}

func without(rests []*rest, r *rest) []*rest {
	return slices.DeleteFunc(rests, func(other *rest) bool { return other == r })
}

// settle lets the next overdue wait go on, or else parks the waits that nothing holds.
func (a *activity) settle() {
	if len(a.overdue)+len(a.resting) == 0 {
		return
	}
	now := time.Now()
	for len(a.overdue) > 0 {
		if a.isHeld(nil, a.overdue[0].began, now) {
			return
		}
		a.wake(a.overdue[0], now)
		a.overdue = a.overdue[1:]
	}
	for scope, rests := range a.resting {
		// The root's go last, since more may start once those of a narrower scope have parked.
		if scope.parent == nil && len(a.resting) > 1 || a.isHeld(scope, rests[len(rests)-1].began, now) {
			continue
		}
		if a.wakeCalledOff(now) {
			return
		}
		for _, r := range rests {
			r.parks = true
			a.wake(r, now)
		}
		delete(a.resting, scope)
	}
}

// wakeCalledOff wakes a wait that is being called off, and reports whether there was one.
// The code that waits for it may go on to call off others.
func (a *activity) wakeCalledOff(now time.Time) bool {
	for scope, rests := range a.resting {
		if i := slices.IndexFunc(rests, (*rest).isBeingCalledOff); i >= 0 {
			rests[i].doubtful = true
			a.wake(rests[i], now)
			a.forget(scope, rests[i])
			return true
		}
	}
	return false
}

func (a *activity) forget(scope *step, r *rest) {
	if a.resting[scope] = without(a.resting[scope], r); len(a.resting[scope]) == 0 {
		delete(a.resting, scope)
	}
}

func (a *activity) wake(r *rest, now time.Time) {
	a.busy[r.step] = now
	close(r.woken)
}

// isHeld reports whether some busy step keeps a wait from parking or going on, given its
// scope, if it has one, and when it began. A step outside the scope does so only briefly.
func (a *activity) isHeld(scope *step, began, now time.Time) bool {
	for s, since := range a.busy {
		inScope := scope != nil && s.isUnder(scope)
		mayCallOff := s.runsOnlyCode() && (inScope || scope == nil)
		if mayCallOff && !s.answered {
			since = latest(since, a.ended)
		}
		patience := codeTime
		switch {
		case mayCallOff && s.answered:
			patience = longestHold
		case !inScope:
			since = earliest(since, latest(began, a.replayed))
		case !mayCallOff:
			return true
		}
		if left := since.Add(patience).Sub(now); left > 0 {
			a.reviewIn(min(left, codeTime))
			return true
		}
	}
	return false
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// reviewIn has settle called again within d.
func (a *activity) reviewIn(d time.Duration) {
	if a.review != nil {
		return
	}
	a.review = time.AfterFunc(d, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.review = nil
		a.settle()
	})
}

// isBeingCalledOff reports whether a context above the wait has ended, which it has yet to see.
func (r *rest) isBeingCalledOff() bool {
	for s := r.step; s != nil && !r.doubtful; s = s.parent {
		if s.ctx.Err() != nil {
			return true
		}
	}
	return false
}

// scope returns the step under which other work keeps a wait of s in the process. That is the
// root, unless s holds up more than its own branch: a place in a fan-out, or an effect under way.
func (s *step) scope() *step {
	for s = s.parent; s.parent != nil && s.runsUserCode() && !s.crowded; {
		s = s.parent
	}
	return s
}

func (s *step) isUnder(above *step) bool {
	return s == above || s.parent != nil && s.parent.isUnder(above)
}

// runsOnlyCode reports whether a step that is busy is in the workflow's own code.
func (s *step) runsOnlyCode() bool {
	return s.parent == nil || s.kind == journal.KindGo || s.kind == journal.KindWorker
}
