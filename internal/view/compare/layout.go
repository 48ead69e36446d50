package compare

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/model"
)

// Two things are the same to this package if they are laid out the same, so a
// layout holds all that matters and nothing else: no call id and no signature.

func layOutReply(r model.Reply) string {
	return layOutMessage(model.Message{Role: model.RoleAssistant, Content: r.Content}) + "[" + string(r.Stop) + "]"
}

func layOutMessage(m model.Message) string {
	var text strings.Builder
	text.WriteString("[" + strings.TrimSpace(string(m.Role)+" "+m.Tool) + "]\n")
	if m.IsError {
		text.WriteString("[error]\n")
	}
	for _, b := range m.Content {
		switch {
		case b.Type == model.ToolCall:
			text.WriteString(b.Name + " " + layOutJSON([]byte(b.Arguments)) + "\n")
		case b.IsFile():
			text.WriteString(textdiff.File(b) + "\n")
		case b.Text == "":
		case b.Type == model.Thinking:
			text.WriteString("[thinking] " + b.Text + "\n")
		default:
			text.WriteString(b.Text + "\n")
		}
	}
	return text.String()
}

// layOutJSON gives each field a line, in the order of their names. What is not JSON stays as it is.
func layOutJSON(text []byte) string {
	value := jsontext.Value(slices.Clone(text))
	if value.Format(jsontext.WithIndent("  "), jsontext.ReorderRawObjects(true)) != nil {
		return string(text)
	}
	return string(value)
}
