package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/store"
)

// pollEvery is how soon a process learns of what another has done. NOTIFY would be sooner,
// but it makes the commits of the whole server take turns, and is lost behind a pooler.
const pollEvery = 200 * time.Millisecond

// Watch returns a channel that gets a value after a change, until ctx ends.
func (s *Store) Watch(ctx context.Context, change store.Change, runID string) <-chan struct{} {
	return s.watches.add(ctx, subject{change, runID})
}

// A subject is what can be watched.
type subject struct {
	change store.Change
	runID  string
}

// A watch is the watchers of one subject.
type watch struct {
	channels map[chan struct{}]bool
	// count is that of the run's events or messages at the last poll.
	count int
}

// watches tells all of a process's watchers of changes, with one poll for them all.
type watches struct {
	db database

	mu        sync.Mutex
	bySubject map[subject]*watch
}

func newWatches(db database) *watches { return &watches{db: db, bySubject: map[subject]*watch{}} }

func (w *watches) add(ctx context.Context, s subject) <-chan struct{} {
	changed := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bySubject[s] == nil {
		w.bySubject[s] = &watch{channels: map[chan struct{}]bool{}}
	}
	w.bySubject[s].channels[changed] = true
	if s.change == store.NewMail {
		w.bySubject[s].count = 0 // so that the next poll tells of earlier mail
	}
	context.AfterFunc(ctx, func() { w.remove(s, changed) })
	return changed
}

func (w *watches) remove(s subject, changed chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	channels := w.bySubject[s].channels
	delete(channels, changed)
	if len(channels) == 0 {
		delete(w.bySubject, s)
	}
}

// signal tells the watchers of some subjects to look again.
func (w *watches) signal(subjects ...subject) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range subjects {
		if found := w.bySubject[s]; found != nil {
			found.signal()
		}
	}
}

func (w *watch) signal() {
	for changed := range w.channels {
		notify(changed)
	}
}

// notify leaves a value in a channel that has room for one.
func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// run polls until ctx ends.
func (w *watches) run(ctx context.Context) {
	tick := time.NewTicker(pollEvery)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			w.signal(subject{change: store.Due}) // to take runs costs no more than to ask if there are any
			w.poll(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// poll signals the watchers of runs whose journals or mailboxes have grown.
func (w *watches) poll(ctx context.Context) {
	ids := w.runIDs()
	if len(ids) == 0 {
		return
	}
	type counts struct {
		ID           string
		Events, Mail int
		AtRest       bool
	}
	// After an error, a later poll finds the same growth.
	runs, _ := query(ctx, w.db, pgx.RowToStructByPos[counts], `SELECT id, events, mail, status <> 'running' FROM astralis_runs WHERE id = ANY($1)`, ids)
	for _, run := range runs {
		w.note(subject{store.NewEvents, run.ID}, run.Events)
		w.note(subject{store.NewMail, run.ID}, run.Mail)
		if run.AtRest {
			w.note(subject{store.Rest, run.ID}, run.Events)
		}
	}
}

func (w *watches) runIDs() (ids []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s := range w.bySubject {
		if checkID(s.runID) == nil {
			ids = append(ids, s.runID)
		}
	}
	return ids
}

func (w *watches) note(s subject, count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := w.bySubject[s]
	if found != nil && found.count != count {
		found.count = count
		found.signal()
	}
}
