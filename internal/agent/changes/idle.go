package changes

import (
	"context"
	"time"
)

const (
	// idleDelay is how long after a call the model is taken to be thinking. Work in the background
	// waits for that: in Go's source, a grep that shares two cores with it takes twice as long.
	idleDelay = 200 * time.Millisecond
	// checkSpacing is the time from one look at everything to the next check, for each entry.
	// It is many times what a look costs, so that checks take little of a run's time.
	checkSpacing = 50 * time.Microsecond
)

// Pause keeps work in the background from starting during a call, recorded or not, until resume is called.
func (t *Tracker) Pause() (resume func()) {
	t.pauses.Add(1)
	return func() {
		t.pauses.Add(-1)
		t.awaitIdle()
	}
}

func (t *Tracker) awaitIdle() { t.idle.Reset(idleDelay) }

// useIdleTime does between calls what the next one would have to wait for, until ctx ends.
func (t *Tracker) useIdleTime(ctx context.Context, lazy bool) {
	wantBaseline := !lazy
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.idle.C:
		}
		t.lock()
		switch {
		case len(t.open) > 0 || t.pauses.Load() > 0 || t.tooLarge: // the end of a call sets the timer again
		case t.tree.top.reach == listed:
			t.checkIfDue(ctx)
			_ = t.surveys.refresh(ctx) // it fails only once ctx has ended
		case wantBaseline:
			wantBaseline = false
			t.takeBaseline(ctx)
		}
		t.unlock()
	}
}

// takeBaseline saves the whole tree, unless that means copying much. If it fails, the
// first command tries again, and reports why.
func (t *Tracker) takeBaseline(ctx context.Context) {
	if _, err := t.catchUp(ctx, scope{speculative: true}); err != nil {
		return
	}
	// A tree that git does not track is only now known to be large, and so gets its marks.
	if t.tree.isLarge() {
		_, _ = t.catchUp(ctx, scope{notified: true})
	}
	_, _ = t.tree.save(ctx)
	_ = t.surveys.refresh(ctx)
}

// checkIfDue looks at everything if a command has not been checked, or sets the timer for that.
func (t *Tracker) checkIfDue(ctx context.Context) {
	if len(t.unchecked) == 0 {
		return
	}
	if wait := time.Until(t.lookedAt.Add(time.Duration(t.tree.entries) * checkSpacing)); wait > 0 {
		t.idle.Reset(wait)
		return
	}
	_, _ = t.catchUp(ctx, scope{}) // the turn's end tries again, and after that undo does
}
