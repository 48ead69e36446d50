package service

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// An Update is one thing that has happened in a run. It has either an event or a delta.
type Update struct {
	// Event is a line of the journal. It may hold a prompt, or a tool's result.
	Event *journal.Event
	// Delta is part of a reply or of a tool's output. It is provisional, and an event with the whole follows.
	Delta *astralis.Delta
}

// Follow yields a run's events whose seq is above after, and then each new one, from
// whichever replica has the run. It goes on while the run is parked, and ends when that is
// done, has failed or is interrupted. An error, such as that of ctx, is the last that it yields.
//
// Deltas come in their place among the events, but only while this Service is the one that
// works on the run. A follower that is slow misses some, and never holds the run up.
func (s *Service[In, Out]) Follow(ctx context.Context, id string, after int) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		err := s.follow(ctx, id, after, func(u Update) bool { return yield(u, nil) })
		if err != nil {
			yield(Update{}, err)
		}
	}
}

func (s *Service[In, Out]) follow(ctx context.Context, id string, after int, yield func(Update) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := s.store.Watch(ctx, store.NewEvents, id)
	me := s.live.join(id)
	defer s.live.leave(id, me)
	summary, err := s.summary(ctx, id)
	if err != nil {
		return err
	}
	seq := min(max(after, 0), summary.Events)
	events, err := s.store.Read(ctx, id, seq)
	if err != nil {
		return err
	}
	defer events.Close()
	mayHaveEvents := true
	for ctx.Err() == nil {
		var next *journal.Event
		if mayHaveEvents {
			if next, err = events.Next(); err != nil && !errors.Is(err, io.EOF) {
				return err
			}
		}
		// Any delta from before that event is here by now.
		deltas, early := me.take(seq)
		for _, d := range deltas {
			if !yield(Update{Delta: &d.Delta}) {
				return nil
			}
		}
		if next != nil {
			seq = next.Seq
			summary.End(next)
			if seq > after && !yield(Update{Event: next}) {
				return nil
			}
			continue
		}
		if hasEnded(summary) && summary.Events == seq {
			return nil
		}
		if early && !mayHaveEvents {
			mayHaveEvents = true
			continue
		}
		select {
		case <-changed:
			mayHaveEvents = true
		case <-me.arrived:
			mayHaveEvents = false
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// maxDeltas is how many a follower may fall behind by.
const maxDeltas = 4096

// A liveDelta is a delta, and the seq of the last event before it.
type liveDelta struct {
	astralis.Delta
	after int
}

// followers are the calls of Follow in this process, by run.
type followers struct {
	mu    sync.Mutex
	byRun map[string][]*follower
}

type follower struct {
	arrived chan struct{}

	mu     sync.Mutex
	deltas []liveDelta
}

func (fs *followers) join(runID string) *follower {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.byRun == nil {
		fs.byRun = map[string][]*follower{}
	}
	f := &follower{arrived: make(chan struct{}, 1)}
	fs.byRun[runID] = append(fs.byRun[runID], f)
	return f
}

func (fs *followers) leave(runID string, f *follower) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.byRun[runID] = slices.DeleteFunc(fs.byRun[runID], func(other *follower) bool { return other == f })
	if len(fs.byRun[runID]) == 0 {
		delete(fs.byRun, runID)
	}
}

func (fs *followers) send(runID string, d liveDelta) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.byRun[runID] {
		f.add(d)
	}
}

func (f *follower) add(d liveDelta) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.deltas) < maxDeltas {
		f.deltas = append(f.deltas, d)
	}
	select {
	case f.arrived <- struct{}{}:
	default:
	}
}

// take returns the deltas that came before the event after seq. Early is true if others
// are left, which must wait for the events before them.
func (f *follower) take(seq int) (deltas []liveDelta, early bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	later := f.deltas[:0]
	for _, d := range f.deltas {
		if d.after <= seq {
			deltas = append(deltas, d)
		} else {
			later = append(later, d)
		}
	}
	f.deltas = later
	return deltas, len(later) > 0
}
