package tui

import (
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) undo(ctx context.Context, _ string) error {
	if turn := a.chat.Head(); turn != nil {
		a.noteStopped(a.chat.StopJobsOf(turn))
	}
	return a.takeBack(ctx, "Took back", a.Session.ChatUndo)
}

func (a *app) redo(ctx context.Context, _ string) error {
	return a.takeBack(ctx, "Brought back", a.Session.ChatRedo)
}

// takeBack carries out an undo or a redo. Verb says what it did to the turn.
func (a *app) takeBack(ctx context.Context, verb string, prepare func(context.Context, *coder.Chat) (*undo.Undo, error)) error {
	ctx, done := a.ui.Busy(ctx, "Putting files back")
	defer done()
	resume, err := a.chat.PauseForUndo(ctx)
	defer func() { a.report(resume()) }()
	if err != nil {
		return err
	}
	u, err := prepare(ctx, a.chat)
	if err != nil {
		return err
	}
	_, err = u.Review(ctx, a.askAboutDoubts)
	if errors.Is(err, undo.ErrDeclined) || errors.Is(err, console.ErrDismissed) {
		a.ui.Note("Nothing was undone.")
		return nil
	}
	if err != nil {
		return err
	}
	outcome, err := u.RunIn(ctx, a.chat)
	if err != nil {
		return err
	}
	if outcome.Unfinished {
		return fmt.Errorf("not all came back, so the turn stays; try again once the cause is mended\n%s", undo.Report(outcome))
	}
	a.showUsage()
	what := fmt.Sprintf("%s “%s”", verb, clip.Line(u.Work.Title, 60))
	if outcome.Complete() {
		a.ui.Done(what + "\n" + u.Work.WithGit(undo.Report(outcome)))
	} else {
		a.ui.Warn(fmt.Errorf("%s, but not all of its files\n%s", what, u.Work.WithGit(undo.Report(outcome))))
	}
	if !u.Work.IsUndo() {
		a.ui.Note("/redo brings it back.")
	}
	return nil
}

func (a *app) askAboutDoubts(ctx context.Context, plan string) (undo.Answer, error) {
	answer, err := a.ui.Ask(ctx, journal.Question{Question: "Undo these changes?", Details: plan}, "change nothing",
		console.Choice{Word: string(undo.Yes), Meaning: "undo them all; /redo reverses it"},
		console.Choice{Word: string(undo.Skip), Meaning: "leave the marked ones"})
	return undo.Answer(answer.Word), err
}
