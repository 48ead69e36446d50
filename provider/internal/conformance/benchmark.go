package conformance

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// Benchmark times a small call, a first turn with 1 MB of text or of tool calls, the next turn of a run
// that has sent those calls, and a reply of 20,000 deltas. Beside each, "http" moves the same bytes with net/http alone.
// Both include the server, which runs in the same process.
func (p Protocol) Benchmark(b *testing.B) {
	long := Ask()
	for range 200 {
		long.Messages = append(long.Messages,
			model.Message{Role: model.RoleAssistant, Content: model.TextContent(strings.Repeat("Now I read the next file. ", 20))},
			model.Message{Role: model.RoleUser, Content: model.TextContent(strings.Repeat("\tif err := run(ctx, \"step\"); err != nil {\n", 113))})
	}
	wordy := p.say("word ")
	wordy.Content = slices.Repeat(wordy.Content, 20_000)
	p.benchmark(b, "small", Ask(), p.say("hello"))
	p.benchmark(b, "history", long, p.say("hello"))
	p.benchmark(b, "calls", p.longTask(b), p.say("hello"))
	going := p.longTask(b)
	going.Origin = model.Origin{RunID: "run", Conversation: "1"}
	p.benchmark(b, "next", going, p.say("hello"))
	p.benchmark(b, "deltas", Ask(), wordy)
}

// longTask returns 1 MB of history as an agent makes it, in 100 turns of thinking, two calls and their results.
func (p Protocol) longTask(b *testing.B) *model.Request {
	req := Ask()
	req.Tools = []model.Tool{{Name: "read", Parameters: []byte(Schema)}}
	result := model.TextContent(strings.Repeat("\tif err := run(ctx, \"step\"); err != nil {\n", 120))
	turn := must(p.Serve(b, p.ToolUse()...).Generate(req)).Content
	for i := range 100 {
		content := slices.Clone(turn)
		req.Messages = append(req.Messages, model.Message{Role: model.RoleAssistant, Model: "test-model", Content: content})
		for j, call := range content {
			if call.Type == model.ToolCall {
				content[j].ID = fmt.Sprintf("call_%d_%d", i, j)
				req.Messages = append(req.Messages, model.Message{Role: model.RoleTool, CallID: content[j].ID, Tool: call.Name, Content: result})
			}
		}
	}
	return req
}

func (p Protocol) benchmark(b *testing.B, name string, req *model.Request, reply model.Reply) {
	stream := []byte(strings.Join(p.Encode(reply), ""))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Aside == nil || !p.Aside(w, r) {
			must(io.Copy(io.Discard, r.Body))
			w.Header().Set("Content-Type", p.contentType())
			must(w.Write(stream))
		}
	}))
	defer server.Close()

	body := p.Serve(b, string(stream)).Send(req).Body
	timeCalls(b, name+"/http", func() {
		resp := must(server.Client().Do(must(http.NewRequestWithContext(b.Context(), http.MethodPost, server.URL, strings.NewReader(body))))) //nolint:bodyclose // it cannot see through must
		must(io.Copy(io.Discard, resp.Body))
		resp.Body.Close()
	})
	provider := p.New(endpoint.Endpoint{BaseURL: server.URL, Model: "test-model", APIKey: Key})
	timeCalls(b, name+"/adapter", func() {
		last := &req.Messages[len(req.Messages)-1]
		last.Content = model.TextContent(last.Content.Text()[1:] + "x") // each turn has something new
		must(provider.Generate(b.Context(), req, func(model.Delta) {}))
	})
}

func timeCalls(b *testing.B, name string, call func()) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			call()
		}
	})
}
