package tui

import (
	"context"
	"errors"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
)

// isShellCommand reports whether a message is a command for the user's shell. A Markdown image is not.
func isShellCommand(message string) bool {
	return strings.HasPrefix(message, coder.CommandMark) && !strings.HasPrefix(message, "![")
}

// runShell runs the command in a message, as a turn of its own.
func (a *app) runShell(ctx context.Context, message string) error {
	command := strings.TrimSpace(strings.TrimPrefix(message, coder.CommandMark))
	if command == "" {
		return errors.New("put a command after the !, as in !git status, or start with a space to send it as a message")
	}
	a.ui.Show(func(t *transcript.Transcript) { t.Prompt(message) })
	ctx, done := a.busy(ctx, "Running")
	defer done()
	return coder.Cause(a.chat.RunCommand(ctx, command, a.turnOptions()))
}
