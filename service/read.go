package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/outcome"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/journal"
)

// A Run is how a run stands.
type Run[In, Out any] struct {
	ID     string         `json:"id"`
	Status journal.Status `json:"status"`
	Input  In             `json:"input"`
	// Output is set if the run is done.
	Output Out `json:"output,omitzero"`
	// Err is why the run failed, or an [*astralis.InterruptedError] if it has stopped and
	// needs [Service.Resume] or other code. It is nil for a run that only waits.
	Err error `json:"-"`
	// Questions are those that need an answer. Other branches of the run may be going.
	Questions []astralis.Question `json:"questions,omitempty"`
	// Wake is when a parked run goes on if nobody answers, or zero.
	Wake  time.Time     `json:"wake,omitzero"`
	Spend journal.Spend `json:"spend"`
	// Seq is that of its last event, from which [Service.Follow] can go on.
	Seq int `json:"seq"`
}

// Get returns how a run stands. The error is only for a run that can't be read, such as [ErrNotFound].
func (s *Service[In, Out]) Get(ctx context.Context, id string) (Run[In, Out], error) {
	record, err := s.load(ctx, id)
	if err != nil {
		return Run[In, Out]{}, err
	}
	return s.describe(ctx, record)
}

// describe returns how a run stands by its journal, and by its mail unless that no longer matters.
func (s *Service[In, Out]) describe(ctx context.Context, record *journal.Run) (Run[In, Out], error) {
	id := record.ID
	var summary journal.Summary
	summary.End(record.Last())
	run := Run[In, Out]{ID: id, Status: summary.Status, Wake: summary.Wake, Spend: record.Spend(), Seq: summary.Events}
	if run.Status != journal.StatusDone && run.Status != journal.StatusFailed {
		mail, err := s.store.Mail(ctx, id)
		if err != nil {
			return Run[In, Out]{}, err
		}
		if box := mailbox.Read(record, mail); !box.Canceled() {
			run.Questions = box.Open()
		}
	}
	if run.Status == journal.StatusRunning {
		if now, err := s.store.Summary(ctx, id); err == nil && now.Status == journal.StatusCrashed {
			run.Status = now.Status
		}
	}
	input, err := record.WithFiles(record.Start.Input)
	if err == nil {
		err = jsonx.Unmarshal(input, &run.Input)
	}
	if err != nil {
		return run, fmt.Errorf("the input of run %s can't be read: %w", id, err)
	}
	result, failure := outcome.Of(outcome.Result{}, record.Last())
	if run.Status != journal.StatusDone || failure != nil {
		if hasEnded(summary) || summary.Reason != "" {
			run.Err = failure
		}
		return run, nil
	}
	if err := jsonx.Unmarshal(result.Output, &run.Output); err != nil {
		return run, fmt.Errorf("the output of run %s can't be read: %w", id, err)
	}
	return run, nil
}

// Wait is [Service.Get] once the run can go no further by itself: it has ended or stopped,
// or it is parked at a question. It waits through a sleep.
func (s *Service[In, Out]) Wait(ctx context.Context, id string) (Run[In, Out], error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := s.store.Watch(ctx, store.Rest, id)
	seen := 0
	for {
		summary, err := s.summary(ctx, id)
		if err != nil {
			return Run[In, Out]{}, err
		}
		if summary.Events > seen && (hasEnded(summary) || summary.Status == journal.StatusParked) {
			run, idle, err := s.getIfIdle(ctx, summary)
			if idle || err != nil {
				return run, err
			}
			seen = summary.Events
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Run[In, Out]{}, ctx.Err()
		}
	}
}

// getIfIdle returns a run as it was when it ended or parked, unless it has been due to go on since.
func (s *Service[In, Out]) getIfIdle(ctx context.Context, summary journal.Summary) (_ Run[In, Out], idle bool, _ error) {
	record, err := worker.LoadFirst(ctx, s.store, summary.ID, summary.Events)
	if err != nil {
		return Run[In, Out]{}, false, err
	}
	run, err := s.describe(ctx, record)
	if err != nil || hasEnded(summary) {
		return run, true, err
	}
	mail, err := s.store.Mail(ctx, summary.ID)
	return run, !store.IsDue(summary, len(mail)) && (len(run.Questions) > 0 || run.Err != nil), err
}

// hasEnded reports whether a run is done, has failed, or is stopped with nothing to wait for.
func hasEnded(s journal.Summary) bool {
	stopped := s.Status == journal.StatusInterrupted && s.Reason != journal.Unwritable
	return stopped || s.Status == journal.StatusDone || s.Status == journal.StatusFailed
}

// A Filter chooses runs for [Service.List].
type Filter struct {
	// Status has those to list. With none, all are.
	Status []journal.Status
	// After is the id of the last run of the page before.
	After string
	// Limit is the size of a page. The default is 100.
	Limit int
}

// List returns a page of the workflow's runs, newest first. It reads no journal.
func (s *Service[In, Out]) List(ctx context.Context, f Filter) ([]journal.Summary, error) {
	if f.Limit < 0 {
		return nil, &astralis.ConfigError{Message: "the limit can't be negative"}
	}
	statuses := store.Statuses()
	for _, status := range f.Status {
		if !slices.Contains(statuses, status) {
			return nil, &astralis.ConfigError{Message: fmt.Sprintf("%q is no status: choose from %q", status, statuses)}
		}
	}
	query := store.Query{Workflow: s.workflow.Name(), Statuses: f.Status, After: f.After, Limit: cmp.Or(f.Limit, 100)}
	page, err := s.store.Find(ctx, query)
	if f.After != "" && errors.Is(err, fs.ErrNotExist) {
		return nil, notFound(f.After)
	}
	return page, err
}

// load reads the journal of a run, if that is one of the workflow's.
func (s *Service[In, Out]) load(ctx context.Context, id string) (*journal.Run, error) {
	if worker.CheckID(id) != nil {
		return nil, notFound(id)
	}
	run, err := worker.Load(ctx, s.store, id)
	if errors.Is(err, fs.ErrNotExist) || err == nil && run.Start.Workflow != s.workflow.Name() {
		return nil, notFound(id)
	}
	return run, err
}

// summary is load for the ends of the journal alone.
func (s *Service[In, Out]) summary(ctx context.Context, id string) (journal.Summary, error) {
	if worker.CheckID(id) != nil {
		return journal.Summary{}, notFound(id)
	}
	summary, err := s.store.Summary(ctx, id)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (summary.ID != id || summary.Workflow != s.workflow.Name()) {
		return journal.Summary{}, notFound(id)
	}
	return summary, err
}

func notFound(id string) error { return fmt.Errorf("%w: %.140q", ErrNotFound, id) }
