package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// maxCrashes is how many workers in a row may die with a run that gets no further.
const maxCrashes = 10

var (
	errLost     = errors.New("the lease on it was lost")
	errCanceled = errors.New("it was canceled")
)

// work resumes a leased run, and gives the lease up. No more of the run's steps start
// once serving has ended, and those under way are canceled when life does.
func (w *Worker) work(life, serving context.Context, lease *store.Lease) {
	err := w.resume(life, serving, lease)
	if err != nil {
		pause(serving) // with the lease, or the run would be taken again at once
	}
	if lost := lease.Writer.Close(); lost != nil {
		err = lost
	}
	if err != nil {
		w.Warn(fmt.Errorf("run %s is left for another try: %w", lease.Run.ID, err))
	}
}

// resume returns nil if the journal says how the run went, whether or not that was well.
func (w *Worker) resume(life, serving context.Context, lease *store.Lease) error {
	run := lease.Run
	if serving.Err() != nil {
		return nil // it stays as it was
	}
	if len(lease.Mail) > 0 && mailbox.Read(run, lease.Mail).Canceled() {
		return Withdraw(lease.Writer)
	}
	if crashes(run) >= maxCrashes {
		why := fmt.Errorf("%d workers in a row have died with the run, so it may be what kills them: resume it once that is mended", maxCrashes)
		return w.giveUp(lease, journal.Crashed, why)
	}
	choices, err := choicesOf(run)
	if err != nil {
		return w.giveUp(lease, journal.Refused, err)
	}
	job := Job{Lease: lease, Choices: choices}

	ctx, cancel := context.WithCancelCause(life)
	defer cancel(nil)
	var giveBack context.CancelFunc
	job.Drain, giveBack = context.WithCancel(serving)
	defer giveBack()
	go func() {
		select {
		case <-ctx.Done():
		case <-lease.Lost:
			giveBack() // first, or the run would pass for canceled if its journal could still be written
			cancel(errLost)
		}
	}()
	go func() {
		if AwaitCancel(ctx, w.Store, lease.Writer.RunID(), len(lease.Mail)) {
			cancel(errCanceled)
		}
	}()
	before := lease.Writer.Len()
	err = w.Resume(ctx, job)
	switch {
	case errors.Is(err, ErrDied):
		return err
	case lease.Writer.Len() > before:
		return nil
	case errors.As(err, new(*astralis.ConfigError)):
		return w.giveUp(lease, journal.Refused, err)
	case job.Drain.Err() != nil:
		return nil
	}
	return errors.Join(errors.New("it was not resumed"), err)
}

// choicesOf returns those that a run was queued with, and has not stopped since. If a worker has died
// or drained meanwhile, it leaves out what the journal has by now, so that no step is redone twice.
func choicesOf(run *journal.Run) (choices astralis.Choices, _ error) {
	for _, e := range slices.Backward(run.Events) {
		if e.Type.RunStatus() == journal.StatusRunning {
			continue
		}
		if e.Type != journal.TypeRunQueued {
			break
		}
		queued, _ := journal.Decode[journal.RunQueued](e) // a damaged one has none
		if queued.Choices == nil {
			continue
		}
		if err := jsonx.Unmarshal(queued.Choices, &choices); err != nil || e == run.Last() {
			return choices, err
		}
		maps.DeleteFunc(choices.Supply, func(id string, _ json.RawMessage) bool {
			step := run.Step(id)
			return step == nil || step.Outcome != nil
		})
		return astralis.Choices{Supply: choices.Supply, Keep: choices.Keep}, nil
	}
	return choices, nil
}

// AwaitCancel returns true once a run's mail asks to cancel it, after so many messages
// that did not. It returns false when ctx ends.
func AwaitCancel(ctx context.Context, s store.Served, runID string, after int) bool {
	newMail := s.Watch(ctx, store.NewMail, runID)
	for {
		select {
		case <-ctx.Done():
			return false
		case <-newMail:
		}
		mail, err := s.Mail(ctx, runID)
		for err != nil && ctx.Err() == nil {
			pause(ctx)
			mail, err = s.Mail(ctx, runID)
		}
		letters := mailbox.Letters(mail[min(after, len(mail)):])
		if slices.ContainsFunc(letters, func(l mailbox.Letter) bool { return l.CancelAfter > 0 }) {
			return true
		}
	}
}

// crashes counts the workers in a row that have taken a run up, and have died before it got any further.
func crashes(run *journal.Run) (n int) {
	for _, e := range slices.Backward(run.Events) {
		switch e.Type {
		case journal.TypeRunResumed:
			n++
		case journal.TypeStepEnd, journal.TypeInferenceResponse, journal.TypeToolResult:
			return n
		}
		if e.Type.RunStatus() != journal.StatusRunning {
			return n
		}
	}
	return n
}

// giveUp stops a run that the engine has not taken up, so that no worker tries it again
// unasked. Its questions stay open.
func (w *Worker) giveUp(lease *store.Lease, reason journal.Reason, why error) error {
	w.Warn(fmt.Errorf("run %s is stopped: %w", lease.Run.ID, why))
	stop := journal.RunInterrupted{Reason: reason, Message: why.Error()}
	var closing journal.Payload = stop
	if waiting := lease.Run.Waiting(); len(waiting) > 0 {
		closing = journal.RunParked{Mail: len(lease.Mail), Waiting: waiting, Stopped: &stop}
	}
	_, err := lease.Writer.Write("", closing)
	return err
}
