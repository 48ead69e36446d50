package tui

import (
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

func (s *session) undo(ctx context.Context, _ string) error {
	return s.takeBack(ctx, "Took back", s.chat.NewUndo)
}

func (s *session) redo(ctx context.Context, _ string) error {
	return s.takeBack(ctx, "Brought back", s.chat.NewRedo)
}

// takeBack carries out an undo or a redo. Verb says what it did to the turn.
func (s *session) takeBack(ctx context.Context, verb string, prepare func() (*coder.Undo, error)) error {
	ctx, done := s.ui.Busy(ctx, "Putting files back")
	defer done()
	undo, err := prepare()
	if err != nil {
		return err
	}
	plan, err := undo.Preview(ctx)
	if err != nil {
		return err
	}
	if len(plan.Doubtful) > 0 {
		answer, err := s.askAboutDoubts(ctx, plan)
		if err != nil {
			return err
		}
		if answer == "" {
			s.ui.Note("Nothing was undone.")
			return nil
		}
		undo.Request.SkipDoubtful = answer == "skip"
	}
	outcome, err := s.chat.Apply(ctx, undo)
	if err != nil {
		return err
	}
	if outcome.Unfinished {
		return fmt.Errorf("not all came back, so the turn stays; try again once the cause is mended\n%s", activity.Undone(outcome))
	}
	s.showUsage()
	what := fmt.Sprintf("%s “%s”", verb, clip.Line(undo.Work.Title, 60))
	if outcome.Complete() {
		s.ui.Done(what + "\n" + activity.Undone(outcome))
	} else {
		s.ui.Warn(fmt.Errorf("%s, but not all of its files\n%s", what, activity.Undone(outcome)))
	}
	if !undo.Work.IsUndo() {
		s.ui.Note("/redo brings it back.")
	}
	return nil
}

// askAboutDoubts returns yes, skip, or nothing for no.
func (s *session) askAboutDoubts(ctx context.Context, plan changes.Outcome) (string, error) {
	question := journal.Question{Question: "Undo these changes?", Details: activity.WouldUndo(plan)}
	answer, err := s.ui.Ask(ctx, question, "change nothing",
		console.Choice{Word: "yes", Meaning: "undo them all; /redo reverses it"},
		console.Choice{Word: "skip", Meaning: "leave the marked ones"})
	if errors.Is(err, console.ErrDismissed) {
		return "", nil
	}
	return answer.Word, err
}
