package astralis

import (
	"context"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// shortSleep is the longest sleep that is not worth a park and a replay.
const shortSleep = time.Second

// Sleep returns once d has passed since the step first began, however often the run has
// been resumed since. A run that may park does so, and says in [Result.Wake] when to resume
// it. Any other waits in the process, as does a sleep of a second or less, or one inside a [Do].
//
// If ctx ends first, Sleep fails with its error. So a sleep in a task of [Go] is called off
// by canceling the task's context.
func Sleep(ctx context.Context, name string, d time.Duration) error {
	_, err := inStep(ctx, journal.KindSleep, name, func(ctx context.Context, s *step) (struct{}, error) {
		if s.replaying.Load() && s.past.Status() == journal.StatusDone {
			return struct{}{}, nil
		}
		return struct{}{}, s.sleep(ctx, d)
	})
	return err
}

func (s *step) sleep(ctx context.Context, d time.Duration) error {
	if err := s.beginWait("its end"); err != nil {
		return err
	}
	s.run.questions.reached(s.id)
	was := s.resumeState()
	waiting := journal.StepWaiting{Until: was.Until, Deadline: was.Deadline}
	if was.Until.IsZero() {
		waiting.Until = time.Now().Add(d).UTC()
		waiting.Deadline = deadlineOf(ctx)
		if _, err := s.write(waiting); err != nil {
			return err
		}
	}
	w := s.newWait(earliest(waiting.Until, waiting.Deadline))
	if time.Until(w.end) <= shortSleep || s.insideDo() {
		w.parks = nil
	}
	if !was.Until.IsZero() {
		w.takeTurn(ctx)
	}
	for !w.isOver() {
		if err := w.pause(ctx); err != nil {
			return err
		}
		if w.parked {
			return s.parkAsleep(w.end)
		}
	}
	if w.end.Before(waiting.Until) {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}
