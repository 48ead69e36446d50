package store

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// A Served store is one that workers take runs from. Any number of processes may use it at once.
//
// Unlike other shared stores, it refuses [Store.Open] with [journal.ErrLocked] while a
// lease is alive, so that a client never takes a run from a worker. A run whose last
// event leaves it running, and which has no live lease, has [journal.StatusCrashed].
// The writers of Create, Open and Take stay usable after their context has ended.
type Served interface {
	Store
	Mailer
	// Submit creates a run with the events and blobs that write gives it, all or none,
	// and leaves it without a lease. If the id is taken, the error is [fs.ErrExist].
	// Write is called at most once, and does not close the writer.
	Submit(ctx context.Context, runID string, write func(*journal.Writer) error) error
	// Find summarises the runs that match, newest first: by Began, and then by id, both
	// descending. A run that has no event yet, or that can't be read, is left out.
	Find(ctx context.Context, q Query) ([]journal.Summary, error)
	// Take leases at most so many runs that are due and have no live lease, those that
	// have been due longest first. [DueAt] and [Retries] say which are due. It does not
	// wait. Even with an error it returns the leases that it got. A run that can't be
	// read is named in the error, and is not offered again for a minute or more.
	Take(ctx context.Context, w Want) ([]*Lease, error)
	// Watch returns a channel that gets a value after a change, until ctx ends. Changes
	// that come together may give one value, and a value may come with no change. None
	// that follows the call is missed, even across a lost connection, though it may be a
	// second or so late. So the caller watches, then looks, and looks again at each value.
	// The channel is never closed. RunID is empty for [Due].
	Watch(ctx context.Context, change Change, runID string) <-chan struct{}
}

// A Mailer keeps a mailbox for each run: messages that are only ever added to, and that
// need no lease. Each is one line of JSON, whose meaning is not the store's concern.
type Mailer interface {
	// Post gives decide the run's mail so far, and adds the messages that it returns,
	// all or none, with no other added in between. They are durable when Post returns.
	// An error of decide is returned as it is. Decide may be called more than once, and
	// must not use the store. The error is [fs.ErrNotExist] if there is no such run.
	Post(ctx context.Context, runID string, decide func(earlier []json.RawMessage) ([]json.RawMessage, error)) error
	// Mail returns the run's messages, oldest first. A run that does not exist has none.
	Mail(ctx context.Context, runID string) ([]json.RawMessage, error)
}

// Statuses returns all those that a [Query] can ask for.
func Statuses() []journal.Status {
	return []journal.Status{
		journal.StatusQueued, journal.StatusRunning, journal.StatusParked, journal.StatusCrashed,
		journal.StatusInterrupted, journal.StatusFailed, journal.StatusDone,
	}
}

// A Query chooses runs. A field that is empty chooses all.
type Query struct {
	Statuses []journal.Status
	Workflow string
	// Prefix is how their ids start.
	Prefix string
	// After is the id of the last run of the page before. If there is no such run, the
	// error is [fs.ErrNotExist].
	After string
	// Limit is the most that are returned.
	Limit int
}

// A Want says what work a worker can do.
type Want struct {
	// Workflows are names, as in [journal.Summary].
	Workflows []string
	// Code identifies the worker's code, as [journal.Launch] does.
	Code string
	// Max is at least 1.
	Max int
}

// A Lease is a worker's hold on a run, until it closes the writer.
type Lease struct {
	Writer *journal.Writer
	// Run is all that the journal held when the lease was taken.
	Run *journal.Run
	// Mail is what the mailbox held by then.
	Mail []json.RawMessage
	// Lost is closed once another may have the run. It is nil if that can't happen.
	// The writer's Sync fails from the moment that another does have it.
	Lost <-chan struct{}
}

// A Change is something to watch for.
type Change int

// The changes.
const (
	// Due is any run becoming due, by the passing of time or the end of a lease too.
	Due Change = iota
	// NewEvents is a run's journal growing.
	NewEvents
	// Rest is a run's journal growing to an event that a process leaves it with. It may
	// give no value if the run soon goes on.
	Rest
	// NewMail is a run's mailbox growing. Mail from before the call gives a value too.
	NewMail
)

// DueAt returns from when any worker should take a run, given its summary and how many
// messages its mailbox holds. It returns false for a run that waits for a person or has
// stopped, and for one that is running.
//
// It depends on nothing else. So a message that comes as a run parks is never
// overlooked: the run's last event says how many it has seen.
func DueAt(s journal.Summary, mail int) (time.Time, bool) {
	switch {
	case s.Status == journal.StatusQueued, s.Status == journal.StatusCrashed:
		return s.Updated, true
	case s.Reason == journal.Unwritable:
		return s.Updated.Add(10 * time.Second), true // the store took this event, so it may be well again
	case s.Status != journal.StatusParked:
		return time.Time{}, false
	case mail > s.Mail:
		return s.Updated, true
	case s.Reason != "" && !s.Wake.After(s.Updated):
		return time.Time{}, false // it has been woken, and stopped short of its timer
	}
	return s.Wake, !s.Wake.IsZero()
}

// IsDue reports whether the time that [DueAt] gives has come.
func IsDue(s journal.Summary, mail int) bool {
	at, wakes := DueAt(s, mail)
	return wakes && !at.After(time.Now())
}

// Retries reports whether a run is due for a worker with the given code, because it
// stopped where other code differed from its record.
func Retries(s journal.Summary, code string) bool {
	return s.Reason == journal.Diverged && s.Tried != "" && !slices.Contains(strings.Fields(s.Tried), code)
}
