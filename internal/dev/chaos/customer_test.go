//go:build unix

package chaos_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/service"
)

// A manner is when a customer answers.
type manner int

const (
	early    manner = iota // as soon as the run is started
	onTime                 // when it asks
	repeated               // both, and then otherwise
	manners  = iota
)

func idOf(order int) string { return fmt.Sprint("order-", order) }

func reviewOf(order int) Review { return Review{Code: fmt.Sprint("ok-", order)} }

// customer starts a run, answers it, and sees it to its end.
func (tr *trial) customer(order int, m manner) {
	ctx, cancel := context.WithTimeout(tr.Context(), patience)
	defer cancel()
	if err := tr.seeThrough(ctx, order, m); err != nil {
		tr.Errorf("order %d: %v", order, err)
	}
}

// seeThrough gives no answer again that has been acknowledged, unless its manner is to
// repeat. So a run whose answer is lost never ends.
func (tr *trial) seeThrough(ctx context.Context, order int, m manner) error {
	id := idOf(order)
	err := tr.persist(ctx, func() error {
		_, err := tr.service.Start(ctx, id, Order{order})
		return err
	})
	if err == nil && m != onTime {
		err = tr.answer(ctx, id, reviewOf(order), "answers given early")
	}
	for answered := m == early; err == nil; {
		var run service.Run[Order, string]
		err = tr.persist(ctx, func() (err error) {
			run, err = tr.service.Get(ctx, id)
			return err
		})
		stop, stopped := errors.AsType[*astralis.InterruptedError](run.Err)
		switch {
		case err != nil:
		case !answered && m == repeated && len(tr.world.lines(order, reserve)) > 0:
			answered = true
			err = tr.repeat(ctx, order)
		case !answered && len(run.Questions) > 0:
			answered = true
			err = tr.answer(ctx, id, reviewOf(order), "answers given when asked")
		case run.Status == journal.StatusDone:
			return nil
		case stopped && stop.Reason == journal.UnknownOutcome:
			err = tr.persist(ctx, func() error { return tr.settle(ctx, order, stop.StepID) })
		case run.Err != nil && (!stopped || stop.Reason != journal.Unwritable): // workers take that up by themselves
			err = run.Err
		case wait(ctx, 100*time.Millisecond) != nil:
			err = fmt.Errorf("it is stuck: %+v", run)
		}
	}
	return err
}

func (tr *trial) answer(ctx context.Context, id string, review Review, countAs string) error {
	err := tr.persist(ctx, func() error { return tr.service.Answer(ctx, id, "review", review) })
	if err == nil {
		tr.count(countAs)
	}
	return err
}

// repeat gives the answer again, which must be accepted, and then another, which must not.
func (tr *trial) repeat(ctx context.Context, order int) error {
	if err := tr.answer(ctx, idOf(order), reviewOf(order), "answers repeated"); err != nil {
		return err
	}
	err := tr.answer(ctx, idOf(order), Review{Code: "other"}, "conflicting answers accepted")
	if !errors.As(err, new(*astralis.AnswerConflictError)) {
		return errors.Join(errors.New("another answer met no conflict"), err)
	}
	tr.count("conflicting answers refused")
	return nil
}

// persist makes a call again for as long as it fails in a way that an outage would explain.
func (tr *trial) persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		refused := errors.Is(err, service.ErrNotFound) || errors.As(err, new(*service.IDConflictError)) ||
			errors.As(err, new(*astralis.AnswerConflictError)) || errors.As(err, new(*astralis.NotWaitingError))
		if err == nil || refused || wait(ctx, 50*time.Millisecond) != nil {
			return err
		}
		if !errors.Is(err, journal.ErrLocked) {
			tr.count("calls made again after an error")
		}
	}
}

// settle does what an operator must for a Do that has no result. It looks in the ledger, and
// supplies the result that is there. If none is, it makes sure that the process which began
// the step has gone, since that may only be slow, and has the step redone.
func (tr *trial) settle(ctx context.Context, order int, stepID string) error {
	run, err := worker.Load(ctx, tr.store, idOf(order))
	if err != nil || run.Status != journal.StatusInterrupted {
		return err // an earlier try has gone through
	}
	step := run.Step(stepID)
	if len(tr.world.lines(order, step.Name)) == 0 {
		tr.endWriters(run)
	}
	choices, verdict := astralis.Choices{Redo: []string{stepID}}, "redone"
	if lines := tr.world.lines(order, step.Name); len(lines) > 0 {
		result, _ := json.Marshal(lines[0]) // it is a string
		choices, verdict = astralis.Choices{Supply: map[string]json.RawMessage{stepID: result}}, "supplied"
	}
	if err := tr.service.Resume(ctx, run.ID, choices); err != nil {
		return err
	}
	tr.count("unknown outcomes " + verdict)
	return nil
}

// endWriters replaces any replica that began on a run and has not said how it left it.
func (tr *trial) endWriters(run *journal.Run) {
	tr.fleet.Lock()
	defer tr.fleet.Unlock()
	writer := 0
	for _, e := range run.Events {
		if e.Type.RunStatus() != journal.StatusRunning {
			writer = 0
		}
		if e.Type != journal.TypeRunResumed {
			continue
		}
		if i := tr.indexOf(writer); i >= 0 {
			tr.replace(i)
			tr.count("kills by the operator")
		}
		resumed, _ := journal.Decode[journal.RunResumed](e) // the audit replays it
		writer = resumed.PID
	}
}
