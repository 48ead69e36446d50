package cluster_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/journal"
)

// A scheduler hands out work within the process. It makes one attempt at each piece,
// and gives it up on any error. A test makes the further attempts that it wants.
type scheduler struct {
	cluster.Scheduler // for the methods that no worker calls
	ctx               context.Context
	leader, helper    *cluster.Worker
	epoch             atomic.Int64
	working           sync.WaitGroup

	mu        sync.Mutex
	work      map[string]*work // the latest for each run or batch
	misrouted bool             // batches wait for a worker that never comes
	started   []cluster.Ref
	timers    map[time.Time]cluster.Ref // a test fires them
}

type work struct {
	cancel    context.CancelFunc
	done      chan struct{}
	misrouted bool
	err       error
}

func (s *scheduler) nextEpoch() int64 { return s.epoch.Add(1) }

// enqueue runs f after the earlier work on the same run or batch.
func (s *scheduler) enqueue(ref cluster.Ref, f func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithCancel(s.ctx)
	earlier := s.work[ref.ID()]
	w := &work{cancel: cancel, done: make(chan struct{}), misrouted: s.misrouted && ref.Batch != ""}
	s.work[ref.ID()] = w
	s.started = append(s.started, ref)
	s.working.Go(func() {
		defer close(w.done)
		defer cancel()
		if earlier != nil {
			<-earlier.done
		}
		if w.misrouted {
			<-ctx.Done()
			w.err = errors.New("no worker took it")
			return
		}
		w.err = f(ctx)
	})
}

func (s *scheduler) latest(ref cluster.Ref) *work {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.work[ref.ID()]
}

// refs returns all that the scheduler has been told, in order.
func (s *scheduler) refs() []cluster.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.started
}

func (s *scheduler) setMisrouted(misrouted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.misrouted = misrouted
}

func (s *scheduler) Start(_ context.Context, ref cluster.Ref) error {
	s.enqueue(ref, func(ctx context.Context) error {
		if ref.Batch != "" {
			return s.helper.Batch(ctx, ref, s.nextEpoch())
		}
		return s.leader.Lead(ctx, ref, s.nextEpoch())
	})
	return nil
}

func (s *scheduler) SetTimer(_ context.Context, ref cluster.Ref, at time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timers[at] = ref
	return nil
}

func (s *scheduler) StopTimer(_ context.Context, _ cluster.Ref, at time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.timers, at)
	return nil
}

func (s *scheduler) Cancel(ctx context.Context, ref cluster.Ref) error {
	if ref.Batch == "" {
		defer s.enqueue(ref, func(ctx context.Context) error {
			return s.leader.Stop(ctx, ref, s.nextEpoch(), journal.RunInterrupted{Reason: journal.Canceled})
		})
	}
	return s.Drop(ctx, ref)
}

func (s *scheduler) Drop(_ context.Context, ref cluster.Ref) error {
	if w := s.latest(ref); w != nil {
		w.cancel()
	}
	return nil
}

func (s *scheduler) Wait(ctx context.Context, ref cluster.Ref) error {
	w := s.latest(ref)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-w.done:
	}
	if w.err != nil {
		return &cluster.Failure{Message: w.err.Error()}
	}
	return nil
}

func (s *scheduler) Status(_ context.Context, ref cluster.Ref) (cluster.Status, error) {
	w := s.latest(ref)
	if w == nil {
		return cluster.Status{}, nil
	}
	select {
	case <-w.done:
		return cluster.Status{}, nil
	default:
		return cluster.Status{Busy: true, Waiting: w.misrouted, Misrouted: w.misrouted}, nil
	}
}
