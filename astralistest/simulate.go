package astralistest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// Mail is an answer that is sent to a run, in [Simulate].
type Mail struct {
	// After counts from the start of the run.
	After time.Duration
	// To is the name or the id of the step that asks.
	To string
	// Value is the answer to an Await, or true or false for an approval.
	Value any
}

// Simulate takes a workflow that follows the script through days of waiting in no time. It runs
// on the clock of [synctest], parks at every wait, and is resumed whenever mail comes or it is due.
// It returns how the run ended, which is parked if it still waits when no mail is left.
// Mail that the run refuses fails the test, unless it is only too late.
func Simulate[In, Out any](t *testing.T, w *astralis.Workflow[In, Out], input In, script Script, mail ...Mail) (result astralis.Result[Out], err error) {
	t.Helper()
	opts := Options(t, script) // outside the bubble, so that the journal outlasts it
	opts.Park = true
	opts.RunID = journal.NewID()
	synctest.Test(t, func(t *testing.T) {
		var sender sync.WaitGroup
		defer sender.Wait()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		sent := make(chan struct{}, len(mail))
		opts.OnEvent = func(e journal.Event) {
			if e.Type == journal.TypeRunStart {
				sender.Go(func() { send(ctx, t, opts.RunsDir, e.RunID, mail, sent) })
			}
		}
		result, err = w.Run(ctx, input, opts)
		for unsent := len(mail); isParked(err) && (unsent > 0 || !result.Wake.IsZero()); {
			var due <-chan time.Time
			if !result.Wake.IsZero() {
				due = time.After(time.Until(result.Wake))
			}
			select {
			case <-sent:
				unsent--
			case <-due:
			}
			result, err = w.Resume(ctx, result.Journal, opts)
		}
	})
	return result, err
}

func isParked(err error) bool {
	stop, ok := errors.AsType[*astralis.InterruptedError](err)
	return ok && stop.Reason == journal.Waiting
}

// send gives each piece of mail at its time, and says so on sent, until ctx ends.
func send(ctx context.Context, t *testing.T, runsDir, runID string, mail []Mail, sent chan<- struct{}) {
	began := time.Now()
	for _, m := range slices.SortedStableFunc(slices.Values(mail), func(a, b Mail) int { return cmp.Compare(a.After, b.After) }) {
		select {
		case <-time.After(m.After - time.Since(began)):
		case <-ctx.Done():
			return
		}
		err := give(t.Context(), store.Dir(runsDir), runID, m)
		if _, late := errors.AsType[*astralis.NotWaitingError](err); err != nil && !late {
			t.Errorf("answering %q after %v: %v", m.To, m.After, err)
		}
		sent <- struct{}{}
	}
}

func give(ctx context.Context, dir store.Dir, runID string, m Mail) error {
	value, err := jsonx.Marshal(m.Value)
	if err != nil {
		return err
	}
	run, err := journal.Load(dir.Path(runID))
	if err != nil {
		return err
	}
	_, err = mailbox.Give(ctx, dir, run, mailbox.Answer{To: m.To, Decision: astralis.Decision{Value: astralis.JSON(value), Approver: "test"}})
	return err
}
