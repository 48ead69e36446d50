package astralis

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// When a step halts, as for a question, the code above it returns, and may cancel
// contexts on its way out, as "defer cancel()" does. A run that had not halted would
// have made no such cancel, so this file keeps it from deciding how any step ends.

const (
	// Such a cancel is held back from a task while the task has steps running, for
	// longestHold at most. A task that is idle for idleHold may be waiting for the cancel.
	idleHold    = 250 * time.Millisecond
	longestHold = time.Minute
)

// A cancelWatch is the part of a step that tells such a cancel from one that was meant.
type cancelWatch struct {
	// haltedBelow is the first halt of the step or of one under it, and watched has the
	// running children whose context the step's code can cancel. The step's mutex guards both.
	haltedBelow *InterruptedError
	watched     map[*step]context.Context

	// haltedFirst is a halt under the step's parent that came before any cancel of its context.
	haltedFirst atomic.Pointer[InterruptedError]
	// shielded is true of a task whose parent itself halted before any cancel.
	shielded atomic.Bool
	// begun and finished count the steps under a task.
	begun, finished atomic.Int64
}

// watch gives a new child its context, and keeps track of that if the step's code
// has derived one that it can cancel. The caller holds s.mu.
func (s *step) watch(ctx context.Context, child *step) {
	child.ctx = ctx
	if ctx.Done() == s.ctx.Done() {
		return
	}
	if s.watched == nil {
		s.watched = map[*step]context.Context{}
	}
	s.watched[child] = ctx
	child.haltedFirst.Store(s.haltedBelow)
	if child.kind == journal.KindGo && ctx.Err() == nil {
		child.ctx = newTaskContext(ctx, child)
	}
}

// unwatch stops keeping track of a child that has ended.
func (s *step) unwatch(child *step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watched, child)
}

// announceHalt marks the steps whose contexts may be canceled because s has halted.
func (s *step) announceHalt(stop *InterruptedError) {
	s.run.allowParking() // it will stop anyway, and no long sleep should keep it
	for above := s; above != nil; above = above.parent {
		above.mu.Lock()
		above.haltedBelow = cmp.Or(above.haltedBelow, stop)
		for child, ctx := range above.watched {
			if ctx.Err() != nil {
				continue
			}
			child.haltedFirst.CompareAndSwap(nil, stop)
			if above == s {
				child.shielded.Store(true)
			}
		}
		above.mu.Unlock()
	}
}

// canceledByHalt returns the halt after which the step, or one above it, was canceled, or nil.
func (s *step) canceledByHalt() *InterruptedError {
	for ; s != nil; s = s.parent {
		if stop := s.haltedFirst.Load(); stop != nil && errors.Is(s.ctx.Err(), context.Canceled) {
			return stop
		}
	}
	return nil
}

// countWork tells the tasks above s that it is running, until done is called.
func (s *step) countWork() (done func()) {
	var tasks []*step
	for above := s.parent; above != nil && !s.runsUserCode(); above = above.parent {
		if above.kind == journal.KindGo {
			above.begun.Add(1)
			tasks = append(tasks, above)
		}
	}
	return func() {
		for _, task := range tasks {
			task.finished.Add(1)
		}
	}
}

// A taskContext ends when the context that [Go] was given does, unless the task is
// shielded. Then it gets as far as it can first, and no effect is cut in half.
type taskContext struct {
	context.Context
	task *step
	done chan struct{}
	end  func()
}

func newTaskContext(given context.Context, task *step) *taskContext {
	c := &taskContext{Context: given, task: task, done: make(chan struct{})}
	c.end = sync.OnceFunc(func() { close(c.done) })
	context.AfterFunc(given, func() {
		if c.isHeld() {
			c.awaitIdle()
		}
		c.end()
	})
	return c
}

func (c *taskContext) Done() <-chan struct{} { return c.done }

func (c *taskContext) Err() error {
	if c.Context.Err() != nil && !c.isHeld() {
		c.end()
	}
	select {
	case <-c.done:
		return c.Context.Err()
	default:
		return nil
	}
}

// isHeld reports whether the given context has been canceled by code that had halted.
func (c *taskContext) isHeld() bool {
	return c.task.shielded.Load() && errors.Is(c.Context.Err(), context.Canceled) && c.task.run.ctx.Err() == nil
}

// awaitIdle returns once the task has run no step for idleHold, or longestHold has passed.
func (c *taskContext) awaitIdle() {
	for range longestHold / idleHold {
		finished := c.task.finished.Load()
		if sleep(c.task.run.ctx, idleHold) != nil || c.task.begun.Load() == finished {
			return
		}
	}
}
