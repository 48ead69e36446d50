package wire

import "github.com/astralis-go/astralis/model"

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

// ImagesAfterResults is for a protocol whose tool results hold only text. It follows the
// results of each reply with a message from the user that has their images, if any.
func ImagesAfterResults(history []model.Message) []model.Message {
	out := make([]model.Message, 0, len(history))
	var images model.Content
	for i, m := range history {
		out = append(out, m)
		if m.Role == model.RoleTool {
			images = append(images, m.Content.Images()...)
		}
		moreResults := i+1 < len(history) && history[i+1].Role == model.RoleTool
		if len(images) > 0 && !moreResults {
			content := append(model.TextContent("The tools returned these images."), images...)
			out = append(out, model.Message{Role: model.RoleUser, Content: content})
			images = nil
		}
	}
	return out
}
