package acp

import (
	"context"
	"errors"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A turn is the answer to one prompt, which may be a command.
type turn struct {
	*conversation
	view   *view
	cancel context.CancelFunc
	// files came with the prompt.
	files []model.File
	// planning says whether the editor was last told that plan mode is on.
	planning *atomic.Bool
}

// answer takes a turn, once any earlier one has ended.
func (c *conversation) answer(ctx context.Context, m message) (sdk.StopReason, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	t := turn{conversation: c, view: c.newView(ctx), cancel: cancel, files: m.files, planning: new(atomic.Bool)}
	t.planning.Store(c.chat.Planning())
	defer t.view.close()
	for _, news := range c.agent.Instructions().News() {
		c.note(news)
	}
	t.showNotes()
	err := t.handle(ctx, m)
	t.followMode(ctx)
	t.showNotes()
	c.offerCommands() // the turn has read them again
	if ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	return stopReason(err)
}

// send gives a message to the model.
func (t turn) send(ctx context.Context, m message) error {
	opts, err := t.engineOptions(ctx)
	if err != nil { // with no model, there is nothing worth a journal
		return err
	}
	before := t.chat.Head()
	_, err = t.chat.Send(ctx, m.text, opts, m.files...)
	if t.chat.Head() != before {
		planChoice.forget(t.dir, t.id)
	}
	return err
}

// runShell runs a command of the user's own.
func (t turn) runShell(ctx context.Context, message string) error {
	opts, err := t.engineOptions(ctx)
	if err != nil {
		return err
	}
	return t.chat.RunCommand(ctx, message, opts)
}

// engineOptions returns those with which a step is shown in the editor, and asks there.
func (t turn) engineOptions(ctx context.Context) (astralis.Options, error) {
	opts, err := t.turnOptions(ctx)
	opts.OnDelta = t.view.delta
	opts.Observe(t.view.event)
	opts.Observe(func(journal.Event) { t.followMode(ctx) })
	opts.Approver = t.ask
	return opts, err
}

// followMode tells the editor if plan mode has begun or ended.
func (t turn) followMode(ctx context.Context) {
	if now := t.chat.Planning(); t.planning.Swap(now) != now {
		t.showOptions(ctx)
	}
}

func (t turn) showNotes() {
	for _, note := range t.takeNotes() {
		t.view.note(note)
	}
}

// stopReason says why a turn stopped, or returns the error to show the editor.
func stopReason(err error) (sdk.StopReason, error) {
	if err == nil {
		return sdk.StopReasonEndTurn, nil
	}
	if stop, ok := errors.AsType[*astralis.AgentError](err); ok && stop.Limit == astralis.TurnLimit {
		return sdk.StopReasonMaxTurnRequests, nil
	}
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Kind == model.CutOff {
		return sdk.StopReasonMaxTokens, nil
	}
	return "", failed(coder.Cause(err))
}
