package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/model"
)

// History returns a request's messages as this model can take them. Another
// model's thinking and opaque data are gone, and so are empty text and empty
// assistant messages. An image that the model cannot read is a note that says so.
// Each call id is unique, and has at most 40 letters, digits, dashes and
// underscores. The request is left as it was.
func (s *Server) History(req *model.Request) []model.Message {
	history := make([]model.Message, 0, len(req.Messages))
	ids := callIDs{short: s.Quirks.ShortCallIDs, used: map[string]int{}, waiting: map[string][]string{}}
	for _, m := range req.Messages {
		own := m.Model == s.Info.Name
		content := make(model.Content, 0, len(m.Content))
		for _, b := range m.Content {
			if !own {
				b.Opaque = nil
			}
			switch {
			case b.Type == model.Thinking && !own, b.Type == model.Text && b.Text == "" && b.Opaque == nil:
				continue
			case b.Type == model.Image && !s.Info.Images:
				b = model.Block{Type: model.Text, Text: "[An image was left out here, because this model cannot read images.]"}
			case b.Type == model.ToolCall:
				b.ID = ids.call(b.ID)
			}
			content = append(content, b)
		}
		if m.Role == model.RoleTool {
			m.CallID = ids.answer(m.CallID)
		}
		m.Content = content
		if m.Role != model.RoleAssistant || slices.ContainsFunc(content, isSaid) {
			history = append(history, m)
		}
	}
	return history
}

func isSaid(b model.Block) bool { return b.Type != model.Thinking }

// callIDs renames calls in the same way in every request, which keeps a prompt cache warm.
type callIDs struct {
	short   bool                // the server takes only nine letters and digits
	used    map[string]int      // how many calls have had each id
	waiting map[string][]string // by id, the new ids of calls that have no result yet
}

// call returns the id to send for a call: its own if that fits and is new, or else a hash.
func (c *callIDs) call(id string) string {
	name := id
	if c.used[id] > 0 || !c.fits(id) {
		sum := sha256.Sum256(fmt.Append(nil, id, c.used[id], ""))
		name = hex.EncodeToString(sum[:])[:9]
	}
	c.used[id]++
	c.waiting[id] = append(c.waiting[id], name)
	return name
}

// answer returns the id that was sent for the earliest call with this id that has no result yet.
func (c *callIDs) answer(id string) string {
	names := c.waiting[id]
	if len(names) == 0 {
		return id
	}
	c.waiting[id] = names[1:]
	return names[0]
}

func (c *callIDs) fits(id string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if c.short {
		return len(id) == 9 && strings.Trim(id, plain) == ""
	}
	return id != "" && len(id) <= 40 && strings.Trim(id, plain+"_-") == ""
}

// Arguments returns a call's arguments as a JSON object, which is empty if the
// model wrote anything else. Servers refuse a history that holds broken ones.
func Arguments(call model.Block) json.RawMessage {
	if value := jsontext.Value(call.Arguments); value.Kind() == '{' && value.IsValid() {
		return json.RawMessage(value)
	}
	return json.RawMessage("{}")
}

// A Function is a tool in the form of Chat Completions, which Ollama shares.
type Function struct {
	Type     string     `json:"type"`
	Function model.Tool `json:"function"`
}

// DataURL returns an image as a data: URL.
func DataURL(image model.Block) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
