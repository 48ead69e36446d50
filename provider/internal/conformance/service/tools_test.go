package service

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/text/schema/portable"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/tool"
)

// oddSchemas are of the kinds that MCP servers publish, by the name of their tool.
var oddSchemas = [][2]string{
	{"none", `null`},
	{"bare", `{"type":"object"}`},
	{"untyped", `{"properties":{"a":{"enum":["x"]},"b":true,"c":false}}`},
	{"any_of", `{"type":"object","anyOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"required":["b"]}]}`},
	{"one_of", `{"oneOf":[{"$ref":"#/$defs/a"},{"properties":{"$top":{}}}],"$defs":{"a":{"allOf":[{"properties":{"a":{"type":"array"}}}]}}}`},
	{"all_of", `{"type":"object","allOf":[{"properties":{"a":{}}},{"not":{"required":["b"]}}],"enum":[{}]}`},
	{"root_ref", `{"$ref":"#/definitions/a","definitions":{"a":{"type":"object","properties":{"next":{"$ref":"#"}}}}}`},
	{"tree", `{"type":"object","properties":{"t":{"$ref":"#/$defs/t","type":"object"}},"$defs":{"t":{"properties":{"kids":{"items":{"$ref":"#/$defs/t"}}}}}}`},
	{"dangling", `{"type":"object","properties":{"a":{"$ref":"#/$defs/gone"},"b":{"$ref":"other.json"},"$ref":{"type":"string"}}}`},
	{"arrays", `{"type":"object","properties":{"a":{"type":["string","array"]},"b":{"type":"array","prefixItems":[{}]},"c":{"type":"array","items":true}}}`},
	{"draft4", `{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{"a":{"minimum":0,"exclusiveMinimum":true},"b":{"items":[{}]}}}`},
	{"sloppy", `{"type":"dict","required":null,"properties":{"a":{"type":"int","required":true,"enum":[]},"b":"string"}}`},
	{"unions", `{"type":"object","properties":{"a":{"type":"array","anyOf":[{"minItems":1},{"anyOf":[{"maxItems":0}]}]}}}`},
	{"patterns", `{"type":"object","properties":{"a":{"pattern":"\\S"},"b":{"pattern":"^(?!x)\\p{L}$"}}}`},
	{"names", `{"type":"object","properties":{"filter[id]":{},"":{},"größe":{},"` + strings.Repeat("long", 20) + `":{}}}`},
	{"surrogate", `{"type":"object","description":"\ud83d"}`},
	{"3d", `{"type":"object"}`},
	{"_3d", `{"type":"object"}`},
}

func newSet(t *testing.T, tools ...tool.Tool) *tool.Set {
	t.Helper()
	policy := tool.Policy{}
	for _, one := range tools {
		policy[one.Name] = tool.Unrestricted{}
	}
	set, err := tool.NewSet(policy, tools...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// inRun runs steps as a workflow of their own.
func inRun[T any](ctx context.Context, options astralis.Options, steps func(context.Context) (T, error)) (T, error) {
	run, err := astralis.Define("test", func(ctx context.Context, _ struct{}) (T, error) { return steps(ctx) }).Run(ctx, struct{}{}, options)
	return run.Output, err
}

func TestNoOddSchemaIsRefused(t *testing.T) {
	var asGiven []model.Tool
	var mended []tool.Tool
	for _, odd := range oddSchemas {
		parameters, err := portable.Mend([]byte(odd[1]))
		if err != nil {
			t.Fatalf("%s: %v", odd[0], err)
		}
		asGiven = append(asGiven, model.Tool{Name: odd[0], Parameters: json.RawMessage(odd[1])})
		mended = append(mended, tool.Tool{Name: odd[0], Parameters: parameters, Run: echo})
	}
	loop := astralis.Loop{Tools: newSet(t, mended...), MaxTurns: 1}
	for _, s := range services {
		adapter := s.serve(t, func(r *request) (reply, int) {
			if len(r.tools) != len(oddSchemas) {
				t.Errorf("%s is offered %d tools", s.name(), len(r.tools))
			}
			return justSaying("Hello.")(r)
		})
		send(t, adapter, &model.Request{Tools: asGiven, Messages: []model.Message{{Role: model.RoleUser, Content: model.TextContent("Hello.")}}})
		if _, err := inRun(t.Context(), astralis.Options{Provider: adapter, RunsDir: t.TempDir()}, func(ctx context.Context) (string, error) {
			return astralis.Agent[string](ctx, "agent", astralis.Ask{Prompt: "Hello."}, loop)
		}); err != nil {
			t.Errorf("%s: %v", s.name(), err)
		}
	}
}

// The server is the llama.cpp or Ollama at ASTRALIS_TEST_SERVER, which makes a grammar of the tools.
func TestRealServer(t *testing.T) {
	baseURL := os.Getenv("ASTRALIS_TEST_SERVER")
	if baseURL == "" {
		t.Skip("set ASTRALIS_TEST_SERVER to the base URL of a model server, such as http://127.0.0.1:8080/v1")
	}
	resp, err := http.Get(baseURL + "/models")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	models, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	req := imagesRequest()
	addImages(req, "", model.Content{look}, model.Content{pngBlock(blankPNG(16, 16))})
	req.Messages = append(req.Messages, req.Messages[0], req.Messages[0])
	req.Options.MaxTokens = 16
	for _, odd := range oddSchemas {
		req.Tools = append(req.Tools, model.Tool{Name: odd[0], Parameters: json.RawMessage(odd[1])})
	}
	send(t, chat.adapter(endpoint.Endpoint{BaseURL: baseURL, Model: gjson.GetBytes(models, "data.0.id").Str}), req)
}

func echo(_ context.Context, call tool.Call) (tool.Result, error) {
	return tool.Result{Text: string(call.Args)}, nil
}

func TestAToolAndAnAnswerKeepTheirOwnNames(t *testing.T) {
	type query struct {
		Filter string `json:"$filter"`
		Plain  string `json:"filter"`
	}
	// fill calls a tool, with the place of each parameter as its value.
	fill := func(offered function) model.Block {
		names := gjson.Get(offered.schema, "properties.@keys").Array()
		return model.Block{Type: model.ToolCall, ID: "1", Name: offered.name, Arguments: jsonf(`{%s:"first",%s:"second"}`, names[0].Str, names[1].Str)}
	}
	want := query{"first", "second"}
	for _, s := range services {
		var ran query
		search := tool.Func("3d-search", "", func(_ context.Context, q query) (string, error) { ran = q; return "Found.", nil })
		adapter := s.serve(t, func(r *request) (reply, int) {
			calls := r.all(call)
			if len(calls) >= len(r.tools) { // the answer is asked for by a response format
				return justSaying(`{"$filter":"first","filter":"second"}`)(r)
			}
			if made := fill(r.tools[0]); len(calls) > 0 && (calls[0].name != made.Name || calls[0].text != made.Arguments) {
				t.Errorf("%s called %s with %s, and is shown %s with %s", s.name(), made.Name, made.Arguments, calls[0].name, calls[0].text)
			}
			return reply{content: model.Content{fill(r.tools[len(calls)])}}, http.StatusOK
		})
		answer, err := inRun(t.Context(), astralis.Options{Provider: adapter, RunsDir: t.TempDir()}, func(ctx context.Context) (query, error) {
			return astralis.Agent[query](ctx, "agent", astralis.Ask{Prompt: "Search."}, astralis.Loop{Tools: newSet(t, search), MaxTurns: 2})
		})
		if err != nil || ran != want || answer != want {
			t.Errorf("%s: the tool got %+v, and the answer is %+v, %v", s.name(), ran, answer, err)
		}
	}
}
