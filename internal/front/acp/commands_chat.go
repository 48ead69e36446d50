package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

// This file has the commands that show or change the conversation.

func (t turn) describe(context.Context, string) error {
	run := t.chat.Run()
	if len(run.Events) == 0 {
		t.view.print("This conversation has no turn yet.")
		return nil
	}
	spend := run.Spend()
	t.view.print(strings.Join([]string{
		fmt.Sprintf("turns    %d, of %d on all branches", len(t.chat.Thread()), len(t.chat.Turns())),
		"spent    " + spend.String(),
		fmt.Sprintf("tokens   %d in (%d cached), %d out", spend.Usage.Input, spend.Usage.CacheRead, spend.Usage.Output),
		"journal  " + t.chat.Path(),
	}, "\n"))
	return nil
}

func (t turn) diff(ctx context.Context, _ string) error {
	summary, err := t.chat.Changes(ctx)
	if err == nil {
		t.view.print(activity.Changes(summary))
	}
	return err
}

func (t turn) why(ctx context.Context, place string) error {
	answer, err := t.session.Why(ctx, strings.TrimPrefix(place, "@"))
	if err == nil {
		t.view.print(answer.String())
	}
	return err
}

func (t turn) compact(ctx context.Context, focus string) error {
	opts, err := t.engineOptions(ctx)
	if err != nil {
		return err
	}
	cut, err := t.chat.Compact(ctx, focus, opts)
	if err == nil && !cut {
		t.view.print("There is nothing to leave out yet.")
	}
	return err
}

// forget begins a new thread in the same session, since only the editor can start another.
func (t turn) forget(ctx context.Context, _ string) error {
	if t.chat.Head() != nil {
		if err := t.chat.MoveTo(ctx, nil); err != nil {
			return err
		}
	}
	t.view.print("The model has forgotten what is above. No file has changed.")
	t.view.showTodos(t.chat.Todos())
	return nil
}

func (t turn) undo(ctx context.Context, _ string) error {
	_, err := t.undoLast(ctx)
	return err
}

func (t turn) redo(ctx context.Context, _ string) error {
	_, err := t.takeBack(ctx, t.session.RedoTurn)
	return err
}

func (t turn) retry(ctx context.Context, _ string) error {
	retry, err := t.chat.Retry()
	if err != nil {
		return err
	}
	if _, err := t.picker.find(ctx, ""); err != nil {
		return err
	}
	if retry.Undo {
		if moved, err := t.undoLast(ctx); !moved || err != nil {
			return err
		}
	}
	return t.send(ctx, message{text: retry.Prompt, files: retry.Files})
}

func (t turn) undoLast(ctx context.Context) (moved bool, err error) {
	if last := t.chat.Head(); last != nil {
		for _, job := range t.chat.StopJobsOf(last) {
			t.view.note(fmt.Sprintf("stopped %s", job))
		}
	}
	return t.takeBack(ctx, t.session.UndoTurn)
}

// takeBack carries out an undo or a redo, shows how it went, and reports whether it took place.
func (t turn) takeBack(ctx context.Context, move func(context.Context, *coder.Chat, undo.Asker) (session.TakenBack, error)) (moved bool, err error) {
	taken, err := move(ctx, t.chat, t.askAboutDoubts)
	if errors.Is(err, undo.ErrDeclined) {
		t.view.print("Nothing was undone.")
		return false, nil
	}
	if taken.Report == "" {
		return false, err
	}
	t.view.print(taken.Report)
	t.view.showTodos(t.chat.Todos())
	return true, err
}

// askAboutDoubts asks about changes that may be the user's own. An editor can be asked only about a call, so it shows one.
func (t turn) askAboutDoubts(ctx context.Context, plan string) (undo.Answer, error) {
	const title = "Undo these changes?"
	id := sdk.ToolCallId("undo-" + journal.NewID())
	content := []sdk.ToolCallContent{plain(plan)}
	t.view.send(sdk.StartToolCall(id, title, sdk.WithStartKind(sdk.ToolKindEdit), sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartContent(content)))
	chosen, err := t.choose(ctx, sdk.ToolCallUpdate{ToolCallId: id, Title: sdk.PatchSet(title), Content: sdk.PatchSet(content)},
		sdk.PermissionOption{OptionId: sdk.PermissionOptionId(undo.Skip), Kind: sdk.PermissionOptionKindAllowOnce, Name: "Leave the marked ones"},
		sdk.PermissionOption{OptionId: sdk.PermissionOptionId(undo.Yes), Kind: sdk.PermissionOptionKindAllowOnce, Name: "Undo them all"},
		sdk.PermissionOption{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Change nothing"})
	answer := undo.Answer(chosen)
	status := sdk.ToolCallStatusCompleted
	if answer != undo.Yes && answer != undo.Skip {
		answer = undo.No
		status = sdk.ToolCallStatusFailed
	}
	t.view.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status)))
	return answer, err
}
