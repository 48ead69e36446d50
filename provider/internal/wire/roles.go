package wire

import (
	"strings"

	"github.com/astralis-go/astralis/model"
)

// A Message is one of a protocol whose roles must alternate. B is its kind of block.
type Message[B any] struct {
	Role    model.Role `json:"role"`
	Content []B        `json:"content"`
}

// Alternate encodes a history so that the user and the assistant alternate. A tool's
// result counts as the user's, neighbours with one role are joined, and none is empty.
func Alternate[B any](history []model.Message, encode func(model.Message) []B) []Message[B] {
	messages := make([]Message[B], 0, len(history))
	for _, m := range history {
		content := encode(m)
		if m.Role == model.RoleTool {
			m.Role = model.RoleUser
		}
		if last := len(messages) - 1; last >= 0 && messages[last].Role == m.Role {
			messages[last].Content = append(messages[last].Content, content...)
		} else if len(content) > 0 {
			messages = append(messages, Message[B]{m.Role, content})
		}
	}
	return messages
}

// What is put between two messages that may not follow one another.
const (
	fillerPrompt = "[Go on.]"
	fillerReply  = "I have the results."
)

// takeTurns has a history start with the user, and the model never speak twice in a row.
// For a chat template, it also joins messages from the user.
func (d demands) takeTurns(history []model.Message) []model.Message {
	out := make([]model.Message, 0, len(history))
	last := model.RoleAssistant
	for _, m := range history {
		switch {
		case m.Role == model.RoleAssistant && last == model.RoleAssistant:
			out = append(out, model.Message{Role: model.RoleUser, Content: model.TextContent(fillerPrompt)})
		case m.Role == model.RoleUser && last == model.RoleTool && d.alternateRoles:
			out = append(out, model.Message{Role: model.RoleAssistant, Content: model.TextContent(fillerReply)})
		case m.Role == model.RoleUser && last == model.RoleUser && d.joins(out[len(out)-1], m):
			joined := &out[len(out)-1].Content
			if m.Content[0].Type == model.Text {
				m.Content[0].Text = "\n\n" + m.Content[0].Text
			}
			*joined = append(*joined, m.Content...)
			continue
		}
		out = append(out, m)
		last = m.Role
	}
	return out
}

// joins reports whether two messages in the user's role are sent as one. A notice or a
// summary always is. Two prompts stay apart unless the roles must alternate, since the
// user may have stopped the first, and one message would seem to ask for both.
func (d demands) joins(first, second model.Message) bool {
	return d.template && (d.alternateRoles || isAside(first) || isAside(second))
}

// isAside reports whether a message is in brackets, as those that the engine writes are.
func isAside(m model.Message) bool { return strings.HasPrefix(m.Content[0].Text, "[") }
