package undo

import (
	"cmp"
	"context"
	"errors"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
)

// LastTurn returns the work of the turn that a chat stands at.
func LastTurn(chat *coder.Chat) (*Work, error) {
	head := chat.Head()
	if head == nil {
		return nil, errors.New("there is no turn to undo")
	}
	return workIn(chat.Run(), chat.Path(), targetOf(chat.Run(), head.Step), head.Step)
}

// NextToRedoIn returns the newest undo of a chat's work, made in the chat or outside it.
func (r Runs) NextToRedoIn(chat *coder.Chat) (*Work, error) {
	id := chat.Run().ID
	return r.newestUndo(func(undo *Work) bool {
		if undo.undoneBy != nil {
			// A redo from outside has brought back only the files.
			return undo.undoneBy.RunID != id && turnToRedo(chat, undo) != nil
		}
		return undo.RunID == id || undo.undo.Of.RunID == id && undo.HasChanges()
	})
}

// turnToRedo returns the turn whose messages an undo took back, if the chat still
// stands where that left it.
func turnToRedo(chat *coder.Chat, undo *Work) *coder.Turn {
	turn := chat.Turn(undo.undo.Of.StepID)
	if undo.RunID != chat.Run().ID || turn == nil || turn.Parent != chat.Head() {
		return nil
	}
	return turn
}

// RunIn carries out the undo as a step of the chat, and takes back or restores the
// turn's messages too. Those stay as they are if the undo is unfinished, so that it can
// be tried again, and for a redo if the chat has gone on since.
func (u *Undo) RunIn(ctx context.Context, chat *coder.Chat) (outcome changes.Outcome, err error) {
	to := chat.Head()
	if u.Work.IsUndo() {
		to = cmp.Or(turnToRedo(chat, u.Work), to)
	} else {
		to = to.Parent
	}
	result, err := coder.Extend(ctx, chat, astralis.Options{}, func(ctx context.Context) (changes.Outcome, error) {
		outcome, err := u.step(ctx)
		if err != nil || outcome.Unfinished {
			return outcome, err
		}
		return outcome, astralis.Record(ctx, coder.ChatMoved{To: to.ID()})
	})
	return result.Output, err
}
