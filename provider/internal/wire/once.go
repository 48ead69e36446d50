package wire

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Once holds a value that takes a request to learn. Unlike with [sync.Once],
// a failure is not kept and a wait can be cancelled. Its zero value is ready.
type Once[T any] struct {
	value atomic.Pointer[T]
	init  sync.Once
	busy  chan struct{}
}

// Get returns the value, calling learn if there is none yet.
func (o *Once[T]) Get(ctx context.Context, learn func() (T, error)) (value T, err error) {
	if known := o.value.Load(); known != nil {
		return *known, nil
	}
	o.init.Do(func() { o.busy = make(chan struct{}, 1) })
	select {
	case o.busy <- struct{}{}:
		defer func() { <-o.busy }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if known := o.value.Load(); known != nil {
		return *known, nil
	}
	if value, err = learn(); err == nil {
		o.value.Store(new(value))
	}
	return value, err
}

// Known returns the value, or nil if it has not been learned.
func (o *Once[T]) Known() *T { return o.value.Load() }
