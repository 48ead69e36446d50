package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/text/clip"
)

// A TakenBack says how an undo or a redo in a chat went.
type TakenBack struct {
	// Report is for the user. It is empty if the chat stands where it stood.
	Report string
	// Complete is false if some files were left as they were.
	Complete bool
}

// UndoTurn takes back the files and messages of a chat's last turn, whose jobs the caller has
// stopped. Ask decides about changes that may not be the agent's; a no is [undo.ErrDeclined].
func (s Session) UndoTurn(ctx context.Context, chat *coder.Chat, ask undo.Asker) (TakenBack, error) {
	return takeBack(ctx, chat, "Took back", s.ChatUndo, ask)
}

// RedoTurn reverses the last [Session.UndoTurn].
func (s Session) RedoTurn(ctx context.Context, chat *coder.Chat, ask undo.Asker) (TakenBack, error) {
	return takeBack(ctx, chat, "Brought back", s.ChatRedo, ask)
}

// takeBack carries out an undo or a redo. Verb says what it did to the turn.
func takeBack(ctx context.Context, chat *coder.Chat, verb string, prepare func(context.Context, *coder.Chat) (*undo.Undo, error), ask undo.Asker) (_ TakenBack, err error) {
	resume, err := chat.PauseForUndo(ctx)
	defer func() { err = errors.Join(err, resume()) }()
	if err != nil {
		return TakenBack{}, err
	}
	u, err := prepare(ctx, chat)
	if err != nil {
		return TakenBack{}, err
	}
	if _, err := u.Review(ctx, ask); err != nil {
		return TakenBack{}, err
	}
	outcome, err := u.RunIn(ctx, chat)
	if err != nil {
		return TakenBack{}, err
	}
	if outcome.Unfinished {
		return TakenBack{}, fmt.Errorf("not all came back, so the turn stays; try again once the cause is mended\n%s", undo.Report(outcome))
	}
	what := fmt.Sprintf("%s “%s”", verb, clip.Line(u.Work.Title, 60))
	if !outcome.Complete() {
		what += ", but not all of its files"
	}
	return TakenBack{Report: what + "\n" + u.Work.WithGit(undo.Report(outcome)), Complete: outcome.Complete()}, nil
}
