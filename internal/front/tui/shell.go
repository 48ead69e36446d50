package tui

import (
	"context"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
)

// runShell runs the command in a message, as a turn of its own.
func (a *app) runShell(ctx context.Context, message string) error {
	a.ui.Show(func(t *transcript.Transcript) { t.Prompt(message) })
	ctx, done := a.busy(ctx, "Running")
	defer done()
	return coder.Cause(a.chat.RunCommand(ctx, message, a.turnOptions()))
}
