package conformance

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

// Schema is that of the tool in a [Fake.SecondTurn], and of its format.
const Schema = `{"type":"object","properties":{"path":{"type":"string"}},"additionalProperties":false}`

// ToolUse returns the frames of a reply that thinks, speaks and calls read and ls.
func (p Protocol) ToolUse() []string { return p.Encode(p.toolUse()) }

// Say returns the frames of a reply that is just text.
func (p Protocol) Say(text string) []string { return p.Encode(p.say(text)) }

// SecondTurn makes a call with most options set, and returns the request that
// answers its tool calls. The second of those fails.
func (f *Fake) SecondTurn() *model.Request {
	f.t.Helper()
	req := Ask()
	req.System, req.Origin.RunID = "the rules", "run-1"
	req.Messages[0].Content = append(req.Messages[0].Content, model.Block{Type: model.Image, MediaType: "image/png", Data: []byte("png")})
	req.Tools = []model.Tool{{Name: "read", Description: "reads", Parameters: json.RawMessage(Schema)}}
	req.Options = model.Options{MaxTokens: 9000, Reasoning: model.ReasoningHigh, Format: json.RawMessage(Schema)}
	reply := generate(f.t, f.protocol.New(f.Endpoint), req)
	// Between turns a reply may have been through the journal.
	var stored model.Content
	check(f.t, json.Unmarshal(must(json.Marshal(reply.Content)), &stored))
	req.Messages = append(req.Messages, exchange(f.Endpoint.Info.Name, stored, "from ")...)
	if len(stored.Calls()) > 1 {
		req.Messages[3].IsError = true // after the task, the reply and the first result
	}
	return req
}

// exchange returns a model's message and a result for each of its tool calls. A result
// is the prefix and the tool's name.
func exchange(author string, content model.Content, prefix string) []model.Message {
	messages := []model.Message{{Role: model.RoleAssistant, Model: author, Content: content}}
	for _, call := range content.Calls() {
		messages = append(messages, model.Message{Role: model.RoleTool, CallID: call.ID, Tool: call.Name, Content: model.TextContent(prefix + call.Name)})
	}
	return messages
}

// WantTurn checks a body against testdata/turn.json. The tests in
// internal/dev/interop/sdk hold the vendor's SDK to the same file.
func WantTurn(t testing.TB, body string) {
	t.Helper()
	want := string(must(os.ReadFile("testdata/turn.json")))
	if !reflect.DeepEqual(gjson.Parse(body).Value(), gjson.Parse(want).Value()) {
		t.Errorf("got  %s\nwant %s", body, gjson.Get(want, "@ugly"))
	}
}

// Want checks parts of the body, given as gjson paths and their JSON in turn.
// The empty text stands for an absent part.
func (r Request) Want(t testing.TB, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := gjson.Get(r.Body, pairs[i]).Raw; got != pairs[i+1] {
			t.Errorf("%s is %s, want %s", pairs[i], got, pairs[i+1])
		}
	}
}

// JSON returns the encoding of v.
func JSON(v any) string { return string(must(json.Marshal(v))) }
