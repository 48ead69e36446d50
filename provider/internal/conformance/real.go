package conformance

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// Real runs the adapter, with no router before it, against the llama.cpp or
// Ollama at ASTRALIS_TEST_SERVER.
func (p Protocol) Real(t *testing.T) {
	baseURL := os.Getenv("ASTRALIS_TEST_SERVER")
	if baseURL == "" {
		t.Skip("set ASTRALIS_TEST_SERVER to the base URL of a model server, such as http://127.0.0.1:8080/v1")
	}
	resp, err := http.Get(baseURL + "/models")
	check(t, err)
	defer resp.Body.Close()
	served := gjson.GetBytes(must(io.ReadAll(resp.Body)), "data.0")
	id := served.Get("id").Str
	provider := p.New(endpoint.Endpoint{BaseURL: baseURL, Model: id, Reasons: true})

	req := Ask()
	req.System, req.Origin.RunID = "Be brief.", "run-1"
	req.Tools = []model.Tool{{Name: "read", Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}}
	turn := func(options model.Options) *model.Reply {
		t.Helper()
		req.Options = options
		reply := generate(t, provider, req)
		t.Log(JSON(reply))
		if reply.Usage.Input == 0 || reply.Usage.Output == 0 {
			t.Error("the usage is missing")
		}
		return reply
	}

	if reply := turn(model.Options{MaxTokens: 16}); reply.Usage.Output >= 16 && reply.Stop != model.StopLength {
		t.Error("a reply that reached its limit is not marked as cut off")
	}
	first := turn(model.Options{MaxTokens: 500, RequireTool: true})
	calls := first.Content.Calls()
	if served.Get("owned_by").Str == "llamacpp" && (len(calls) == 0 || gjson.Get(calls[0].Arguments, "path").Type != gjson.String) { // Ollama forces nothing
		t.Error("want a valid call")
	}
	req.Messages = append(req.Messages, exchange(id, first.Content, "result of ")...)
	req.Messages = append(req.Messages, model.Message{Role: model.RoleUser, Content: model.TextContent("Go on.")})
	if second := turn(model.Options{MaxTokens: 500}); second.Usage.Input <= first.Usage.Input {
		t.Error("the history did not reach the model")
	}
}
