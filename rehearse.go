package astralis

import (
	"context"
	"errors"
	"slices"

	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
)

// This file rehearses a resume. That is a replay for which the end of the record is no
// fault, and which also looks at what the run waits for.

// Rehearse reports whether this code could resume a run that has not ended. It returns nil
// if the code comes back to where the run stands, and asks the questions that it waits at.
// Otherwise the error says at which step it would stop or fail, and why.
//
// Like [Workflow.Replay], it calls no model, tool or body of a [Do], and writes nothing. So it
// can't see the steps inside a tool call or a Do that is under way. Of the options, only
// KeepReplies counts.
func (w *Workflow[In, Out]) Rehearse(ctx context.Context, past *journal.Run, opts Options) error {
	return w.rehearse(ctx, past, opts)
}

// A rehearsal has the questions that a run waits at.
type rehearsal struct{ waiting []Question }

func (d *definition) rehearse(ctx context.Context, past *journal.Run, opts Options) error {
	turn := past.LastTurn()
	if turn == nil {
		return misconfigured("the journal is empty, so there is no run to rehearse")
	}
	input, err := d.inputOf(past, turn, nil)
	if err != nil {
		return err
	}
	r := newRun(ctx, d, Options{KeepReplies: opts.KeepReplies}, past)
	r.rehearsal = &rehearsal{past.Waiting()}
	r.root.children = ordinal(turn.After)
	_, err = r.execute(input, nil)
	stop, stopped := errors.AsType[*InterruptedError](err)
	switch {
	case stopped && stop.Reason != journal.Waiting:
		return err
	case r.root.halted.Load() != nil, turn.Outcome != nil: // it has failed before, and is to be tried again
		return nil
	}
	return err
}

// haltWhereLive halts a step of a rehearsal at which a resume would go live. As with a
// park, the other branches get as far as they can.
func (s *step) haltWhereLive() error {
	s.run.questions.parked.Store(true)
	return s.halt(&InterruptedError{Reason: journal.Waiting, StepID: s.id, Message: s.label() + " would go on from here"})
}

// waitingAt returns the first question that a rehearsed run waits at and that matches, or nil.
func (r *run) waitingAt(match func(stepID string) bool) *Question {
	if r.rehearsal == nil {
		return nil
	}
	waiting := r.rehearsal.waiting
	if i := slices.IndexFunc(waiting, func(q Question) bool { return match(q.StepID) }); i >= 0 {
		return &waiting[i]
	}
	return nil
}

func (s *step) is(stepID string) bool { return s.id == stepID }

// rehearseQuestion diverges if the step waits at another question than it now puts.
func (s *step) rehearseQuestion(q Question) error {
	was := s.run.waitingAt(s.is)
	if was == nil || mailbox.SameQuestion(*was, q) {
		return nil
	}
	return s.diverge("it asks something else than it waits at\n%s", textdiff.Text(wording(*was), wording(q)))
}

func wording(q Question) string {
	return paragraphs(paragraphs(q.Question, q.Details), string(q.Schema))
}

// rehearse diverges if the run waits at the call, and the policy now refuses it or asks something else.
func (c *toolCall) rehearse(ctx context.Context) error {
	s := c.step
	was := s.run.waitingAt(s.is)
	if was == nil || was.CallID != c.id {
		return nil
	}
	admission, err := c.tools.AdmitContext(ctx, c.name, c.args)
	if err != nil {
		return s.diverge("its call of %s waits for a yes, and is now refused: %s", c.name, refusal(err))
	}
	q := c.question(admission)
	q.Details = was.Details // a preview is the tool's own code
	if q.Question == "" {   // an answer still counts
		q.Question, q.Topic = was.Question, was.Topic
	}
	return s.rehearseQuestion(q)
}

// rehearseEnd diverges if the step is about to end with err, although the run waits at it or under it.
func (s *step) rehearseEnd(err error) error {
	q := s.run.waitingAt((&journal.Step{ID: s.id}).Holds)
	switch {
	case q == nil:
		return nil
	case err != nil:
		return s.diverge("it fails before step %s asks the question that it waits at: %v", q.StepID, err)
	}
	return s.diverge("it ends before step %s asks the question that it waits at", q.StepID)
}
