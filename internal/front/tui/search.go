package tui

import (
	"context"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/journal"
)

// maxRecalledBytes is how much of the newest journals is read for a search of the user's messages.
const maxRecalledBytes = 128 << 20

// earlierMessages returns what the user has sent in this folder's conversations and tasks, newest first.
func (a *app) earlierMessages(ctx context.Context) (messages []string) {
	var read int64
	for _, summary := range a.Session.ChatsAndTasks(ctx) {
		if ctx.Err() != nil || read > maxRecalledBytes {
			break
		}
		read += summary.Bytes
		if history, err := coder.ReadHistory(summary.Path); err == nil { // a damaged one has none to offer
			sent := prompts(history)
			slices.Reverse(sent)
			messages = append(messages, sent...)
		}
	}
	return messages
}

// prompts returns what the user sent in a conversation, on every branch, or else in a task.
func prompts(history *coder.History) (sent []string) {
	if run := history.Run(); run.Start.Workflow == coder.TaskWorkflow {
		return []string{coder.Typed(coder.TaskIn(run))}
	}
	for _, turn := range history.Turns() {
		sent = append(sent, turn.Messages()...)
	}
	return sent
}

// replies returns the text of each of the model's replies in a turn that has any.
func replies(turn *journal.Step) (said []string) {
	for _, e := range turn.Events {
		if e.Type != journal.TypeInferenceResponse {
			continue
		}
		response, _ := journal.Decode[journal.InferenceResponse](e) // a damaged one has no text
		if text := strings.Trim(response.Content.Text(), "\r\n"); strings.TrimSpace(text) != "" {
			said = append(said, text)
		}
	}
	return said
}

// contentOf returns all that the user and the model said in a conversation or a task.
func contentOf(history *coder.History) *menu.Content {
	said := append(prompts(history), history.Title())
	for _, turn := range history.Run().Root.Children {
		said = append(said, replies(turn)...)
	}
	return menu.NewContent(strings.Join(said, "\n"))
}
