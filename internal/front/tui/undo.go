package tui

import (
	"context"
	"errors"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) undo(ctx context.Context, _ string) error {
	moved, err := a.undoTurn(ctx)
	if moved {
		a.ui.Note("/redo brings it back.")
	}
	return err
}

func (a *app) redo(ctx context.Context, _ string) error {
	_, err := a.takeBack(ctx, a.Session.RedoTurn)
	return err
}

// retry tries the last turn again, with the model that is chosen now.
func (a *app) retry(ctx context.Context, _ string) error {
	retry, err := a.chat.Retry()
	if err != nil || a.model == "" && !a.findModel(ctx) {
		return err
	}
	if retry.Undo {
		if moved, err := a.undoTurn(ctx); !moved || err != nil {
			return err
		}
	}
	return a.send(ctx, retry.Prompt, retry.Files...)
}

func (a *app) undoTurn(ctx context.Context) (moved bool, err error) {
	if turn := a.chat.Head(); turn != nil {
		a.noteStopped(a.chat.StopJobsOf(turn))
	}
	return a.takeBack(ctx, a.Session.UndoTurn)
}

// takeBack carries out an undo or a redo, shows how it went, and reports whether it took place.
func (a *app) takeBack(ctx context.Context, move func(context.Context, *coder.Chat, undo.Asker) (session.TakenBack, error)) (moved bool, err error) {
	ctx, done := a.ui.Busy(ctx, "Putting files back")
	defer done()
	taken, err := move(ctx, a.chat, a.askAboutDoubts)
	switch {
	case errors.Is(err, undo.ErrDeclined), errors.Is(err, console.ErrDismissed):
		a.ui.Note("Nothing was undone.")
		return false, nil
	case taken.Report == "":
		return false, err
	case taken.Complete:
		a.ui.Done(taken.Report)
	default:
		a.ui.Warn(errors.New(taken.Report))
	}
	a.showUsage()
	return true, err
}

func (a *app) askAboutDoubts(ctx context.Context, plan string) (undo.Answer, error) {
	answer, err := a.ui.Ask(ctx, journal.Question{Question: "Undo these changes?", Details: plan}, "change nothing",
		console.Choice{Word: string(undo.Yes), Meaning: "undo them all; /redo reverses it"},
		console.Choice{Word: string(undo.Skip), Meaning: "leave the marked ones"})
	return undo.Answer(answer.Word), err
}
