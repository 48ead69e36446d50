package astralis

import (
	"context"
	"sync/atomic"

	"github.com/astralis-go/astralis/journal"
)

// A Task is a step that [Go] started.
type Task[T any] struct {
	untypedTask
	value T
}

// An untypedTask is a Task less its type.
type untypedTask struct {
	step    *step
	done    chan struct{}
	err     error
	awaited atomic.Bool
}

// Go starts fn as a step that runs beside its siblings. Its id is taken before
// Go returns. The parent does not end before it does, and fails with its error
// unless [Task.Wait] has returned that.
func Go[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) *Task[T] {
	task := &Task[T]{untypedTask: untypedTask{done: make(chan struct{})}}
	s, started, err := nextChild(ctx, journal.KindGo, name)
	if err != nil {
		task.err = err
		close(task.done)
		return task
	}
	defer started()
	task.step = s
	s.parent.tasks = append(s.parent.tasks, &task.untypedTask)
	go func() {
		finished := false
		defer func() {
			if !finished { // runtime.Goexit
				task.err = s.stopReason()
			}
			s.run.activity.leave(s)
			close(task.done)
		}()
		task.value, task.err = perform(s.ctx, s, func(ctx context.Context, _ *step) (value T, err error) {
			if _, err := schemaOf[T](); err != nil {
				return value, err
			}
			return fn(ctx)
		})
		finished = true
	}()
	return task
}

// Wait returns the task's result, once it has one.
func (t *Task[T]) Wait() (T, error) {
	if t.step != nil {
		t.step.run.activity.block(t.step.parent, t.step)
	}
	<-t.done
	t.awaited.Store(true)
	if t.step != nil {
		t.step.parent.inheritHalt(t.step)
	}
	return t.value, t.err
}
