package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// Answer gives one decision to the questions of some steps, by their ids or names, or with
// no steps to the only question. A bare yes or no is never kept for a question that has not
// been asked. The errors are those of [mailbox.Box.Accept].
//
// If the run is parked and can go on from here, Answer returns the job of resuming it with the
// answers. Otherwise it leaves them in the run's mailbox, notes that, and returns no job.
func (s Session) Answer(ctx context.Context, target Target, choices astralis.Choices, decision astralis.Decision, steps []string) (*Job, error) {
	run, place, err := s.Load(ctx, target.Ref)
	if err != nil {
		return nil, err
	}
	answers := []mailbox.Answer{{Decision: decision}}
	if len(steps) > 0 {
		answers = nil
		for _, to := range steps {
			answers = append(answers, mailbox.Answer{To: to, Decision: decision})
		}
	}
	mail, err := mailOf(ctx, run, place)
	if err != nil {
		return nil, err
	}
	receipts, err := mailbox.Read(run, mail).Accept(answers...)
	goesOnHere := s.Cluster.HasWorkers() || run.Status == journal.StatusParked && !belongsToAnother(run, place, target)
	if late, ok := errors.AsType[*astralis.NotWaitingError](err); ok && goesOnHere && len(answers) == 1 && isWaiting(run, late.To) && !late.Lapsed.IsZero() {
		s.note("note: the question of step %s lapsed at %s, so the run goes on as if nobody had answered", late.To, late.Lapsed.Local().Format(time.DateTime))
		return s.Resume(ctx, target, choices)
	}
	if err != nil {
		return nil, err
	}
	choices.Answers = map[string]astralis.Decision{}
	for i, receipt := range receipts {
		switch id := receipt.Question.StepID; {
		case receipt.Early && decision.Value == "":
			return nil, fmt.Errorf("step %s of run %s is not waiting for an answer; to give one before it asks, use astralis answer", answers[i].To, run.ID)
		case receipt.Early && s.Cluster.HasWorkers():
			choices.Answers[answers[i].To] = decision
			s.noteEarly(run.ID, answers[i].To)
		case receipt.Early:
			goesOnHere = false
		case isWaiting(run, id), !receipt.Repeated:
			choices.Answers[id] = receipt.Decision
		}
	}
	if !goesOnHere || len(choices.Answers) == 0 {
		return nil, s.post(ctx, run, place, answers)
	}
	hasDeadline := func(r mailbox.Receipt) bool { return !r.Question.Deadline.IsZero() }
	if slices.ContainsFunc(receipts, hasDeadline) && !s.Cluster.HasWorkers() && !isOnTemporal(place) { // it may pass while the workflow is built
		if _, err := s.give(ctx, run, place.Served(), answers); err != nil {
			return nil, err
		}
	}
	job, err := s.Resume(ctx, target, choices)
	if errors.Is(err, client.ErrGoing) { // a worker has just taken it
		return nil, s.post(ctx, run, place, answers)
	}
	return job, err
}

// mailOf returns the mail of a run. That of a task which the user did not start counts for nothing.
func mailOf(ctx context.Context, run *journal.Run, place runs.Run) ([]json.RawMessage, error) {
	if coder.IsAgents(run.Start.Workflow) && !runs.IsOwn(place.Path, "") {
		return nil, nil
	}
	if isOnTemporal(place) {
		return place.Shared().Mail(ctx, run.ID)
	}
	return place.Served().Mail(ctx, run.ID)
}

func isOnTemporal(place runs.Run) bool { return peek(place.Path).Remote && !place.InDatabase() }

// belongsToAnother reports whether a workflow's run is for a worker or a program of the user's to resume.
func belongsToAnother(run *journal.Run, place runs.Run, target Target) bool {
	if coder.IsAgents(run.Start.Workflow) || target.Workflow != "" {
		return false
	}
	wasSubmitted := run.Start.Code != "" // its workers have the keys, and perhaps other code
	return wasSubmitted || run.Start.Source == "" || onlyWorkersHaveCode(run, place, target)
}

func isWaiting(run *journal.Run, stepID string) bool {
	return slices.ContainsFunc(run.Waiting(), func(q journal.Question) bool { return q.StepID == stepID })
}

// post leaves answers in a run's mailbox, and notes what has become of each.
func (s Session) post(ctx context.Context, run *journal.Run, place runs.Run, answers []mailbox.Answer) error {
	var mailer store.Mailer = place.Served()
	switch {
	case isOnTemporal(place) && !s.Cluster.HasWorkers():
		return errOnTemporal(run.ID) // nothing else would wake it
	case isOnTemporal(place):
		mailer = place.Shared()
	}
	receipts, err := s.give(ctx, run, mailer, answers)
	if err != nil {
		return err
	}
	for i, receipt := range receipts {
		switch q, to := receipt.Question, answers[i].To; {
		case receipt.Repeated:
			s.note("Run %s has had that answer already.", run.ID)
		case receipt.Early:
			s.noteEarly(run.ID, to)
		case run.Status == journal.StatusRunning:
			s.note("Step %s (%s) has the answer. The run is going in another process, which takes it up.", q.StepID, q.Name)
		default:
			s.note("Step %s (%s) has the answer. The run takes it up when a worker or its program resumes it.", q.StepID, q.Name)
		}
	}
	return nil
}

// give is [mailbox.Give] for answers that hold none of the user's keys.
func (s Session) give(ctx context.Context, run *journal.Run, mailer store.Mailer, answers []mailbox.Answer) ([]mailbox.Receipt, error) {
	env, err := setup.Load(setup.Options{Dir: s.Dir, ConfigPath: s.Resolve(s.ConfigPath)})
	if err != nil {
		return nil, err
	}
	for _, answer := range answers {
		if err := mailbox.CheckSecrets(answer, env.Router.Secrets()); err != nil {
			return nil, err
		}
	}
	return mailbox.Give(ctx, mailer, run, answers...)
}

// noteEarly tells of an answer to a question that has not been asked, as that may be a mistyped name.
func (s Session) noteEarly(runID, to string) {
	if to == "" {
		s.note("Run %s has asked nothing yet. The answer is kept for the first step that asks for a value.", runID)
		return
	}
	s.note("Run %s has not asked at a step %q. The answer is kept until it does.", runID, to)
}
