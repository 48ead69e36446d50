package coder

import (
	"context"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/text/sanitize"
)

// This file is about a message that has text attached, after what the user typed.

// The openings of what is attached.
const (
	pipedOpening  = "\n\n<stdin>\n"
	fileOpening   = "\n\nAttached, from "
	promptOpening = "\n\n<prompt>\n"
)

// WithPiped returns a task with the text that was piped to it, if there is any.
func WithPiped(task, piped string) string {
	if strings.TrimSpace(piped) == "" {
		return task
	}
	return task + pipedOpening + strings.TrimRight(piped, "\n") + "\n</stdin>"
}

// ServerMessage returns the message for a prompt of an MCP server. The user has not typed
// its text, so that calls no command and attaches no file.
func ServerMessage(server, prompt, text string) string {
	return fmt.Sprintf("Follow the prompt %q of %s.%s%s\n</prompt>", prompt, server, promptOpening, strings.TrimSpace(text))
}

// Attachment returns what to add to a message to attach the text of a file.
func Attachment(name, text string) string {
	return fileOpening + name + ":\n" + sanitize.Fenced(text)
}

// Typed returns a message without what is attached to it.
func Typed(message string) string {
	for _, opening := range []string{pipedOpening, fileOpening, promptOpening} {
		message, _, _ = strings.Cut(message, opening)
	}
	return message
}

// expand adds the text of the command that a message calls. What is attached is no argument of that.
func expand(written *instructions.Found, message string) string {
	typed := Typed(message)
	return written.Expand(typed) + message[len(typed):]
}

// awaitSecrets waits for the search for secrets, if the first request will hold text that
// the user may not have looked at. Any other request goes out meanwhile.
func (c *Coder) awaitSecrets(ctx context.Context, written *instructions.Found, message string) {
	if written.ImportsData || Typed(message) != message {
		_ = c.secrets.Wait(ctx) // if that is cut short, no request is made
	}
}

// callsReadOnly reports whether a message calls a command whose turn may change nothing, as /review does.
func (c *Coder) callsReadOnly(message string) bool {
	if !strings.HasPrefix(message, "/") {
		return false
	}
	called, _, _ := c.instructionsToSend().Called(Typed(message))
	return called.ReadOnly
}
