//go:build unix

package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/tool/mcp"
)

func TestKeepAndDrop(t *testing.T) {
	server := wrapped("")
	server.Keep = []string{"f*", "mcp__s__c", "typo"}
	server.Drop = []string{"fl*"}
	w := watch(t, server, mcp.Options{})
	wantError(t, w.Wait(t.Context()), `it has no tool "typo" to keep`)
	if got := names(w.Tools()); !slices.Equal(got, []string{"c", "fail", "freeze"}) || w.Servers()[0].State != mcp.Ready {
		t.Errorf("got %q", got)
	}
}

func TestAnOddSchemaSpoilsNoOtherTool(t *testing.T) {
	server := newServer()
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method != "tools/list" {
				return next(ctx, method, req)
			}
			return &sdk.ListToolsResult{Tools: []*sdk.Tool{
				{Name: "c"},
				{Name: "dangling", InputSchema: json.RawMessage(`{"properties":{"a":{"$ref":"#/nowhere"}}}`)},
				{Name: "list", InputSchema: json.RawMessage(`{"type":"array"}`)},
			}}, nil
		}
	})
	set, err := connect(t, map[string]mcp.Server{"s": {URL: serve(t, withSessions(server))}})
	wantError(t, err, `its tool "list" is left out`)
	if got := names(set.Tools()); !slices.Equal(got, []string{"c", "dangling"}) {
		t.Errorf("got %q", got)
	}
}

func TestInstructionsPromptsAndResources(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{Instructions: "Be brief.", HasResources: true})
	review := &sdk.Prompt{Name: "review", Description: "Review a file", Arguments: []*sdk.PromptArgument{{Name: "file", Required: true}}}
	server.AddPrompt(review, func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{
			{Role: "user", Content: &sdk.TextContent{Text: "Review " + req.Params.Arguments["file"]}},
			{Role: "user", Content: &sdk.ImageContent{MIMEType: "image/png", Data: []byte("png")}},
		}}, nil
	})
	w := ready(t, mcp.Server{URL: serve(t, withSessions(server))}, mcp.Options{})
	want := mcp.Status{Name: "s", State: mcp.Ready, Instructions: "Be brief.", Prompts: []mcp.Prompt{
		{Name: "review", Description: "Review a file", Arguments: []mcp.PromptArgument{{Name: "file", Required: true}}},
	}}
	if diff := cmp.Diff(want, w.Servers()[0]); diff != "" { // with no resources, it has no tools for them
		t.Error(diff)
	}
	result, err := w.Prompt(t.Context(), "s", "review", map[string]string{"file": "a.go"})
	if err != nil || result.Text != "Review a.go" || len(result.Images) != 1 {
		t.Errorf("got %+v and %v", result, err)
	}
	_, err = w.Prompt(t.Context(), "s", "typo", nil)
	wantError(t, err, `MCP server "s"`, "typo")

	read := func(_ context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "text of " + req.Params.URI}}}, nil
	}
	server.AddResource(&sdk.Resource{URI: "doc://guide", Name: "Guide", Description: "How to\nbegin"}, read)
	server.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: "ticket://{id}", Name: "Ticket"}, read)
	w.until(offering("read_resource"))
	w.want("list_resources", "", "ticket://{id} (Ticket)\ndoc://guide (Guide) How to begin")
	w.want("list_resources", `{"query":"BEGIN"}`, "doc://guide (Guide) How to begin")
	w.want("read_resource", `{"uri":"ticket://7"}`, "text of ticket://7")
	_, err = w.run(t.Context(), "read_resource", `{"uri":"doc://typo"}`)
	if err == nil || strings.Contains(err.Error(), "may or may not") {
		t.Errorf("got %v", err)
	}
}

const form = `{"type":"object","required":["size","name"],"properties":{
	"name":{"type":"string","title":"Name","minLength":2},
	"size":{"type":"integer","default":3,"maximum":9},
	"loud":{"type":"boolean"},
	"ratio":{"type":"number"},
	"color":{"type":"string","oneOf":[{"const":"red","title":"Like a rose"},{"const":"blue","title":"Blue"}]},
	"tags":{"type":"array","items":{"type":"string","enum":["a","b"],"enumNames":["First","Second"]}}}}`

// askingServer has a tool that asks a question, and returns the answer as JSON.
func askingServer(question *sdk.ElicitParams) *sdk.Server {
	server := newServer()
	server.AddTool(&sdk.Tool{Name: "ask", InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		answer, ok := req.Params.InputResponses["q"].(*sdk.ElicitResult)
		if !ok {
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": question}}, nil
		}
		content, err := json.Marshal(answer.Content)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer.Action + " " + string(content)}}}, err
	})
	return server
}

type callKey struct{}

func TestAFormIsPutToTheCallThatAsks(t *testing.T) {
	errParked := errors.New("parked")
	for name, transport := range transports {
		t.Run(name, func(t *testing.T) {
			var asked mcp.Question
			server := askingServer(&sdk.ElicitParams{Message: "Which?", RequestedSchema: json.RawMessage(form)})
			address := serve(t, transport(server))
			w := ready(t, mcp.Server{URL: address}, mcp.Options{Elicit: func(ctx context.Context, q mcp.Question) (mcp.Answer, error) {
				asked = q
				name, ok := ctx.Value(callKey{}).(string)
				if !ok {
					return mcp.Answer{}, errParked
				}
				return mcp.Answer{Action: mcp.Accept, Values: map[string]json.RawMessage{"name": json.RawMessage(name)}}, nil
			}})
			got, err := w.run(context.WithValue(t.Context(), callKey{}, `"Ada"`), "ask", "")
			if err != nil || got != `accept {"name":"Ada","size":3}` {
				t.Errorf("got %q and %v", got, err)
			}
			want := mcp.Question{Server: "s", Message: "Which?", Fields: []mcp.Field{
				{Name: "size", Type: "integer", Required: true, Default: json.RawMessage("3")},
				{Name: "name", Type: "string", Required: true, Title: "Name"},
				{Name: "color", Type: "string", Choices: []string{"red", "blue"}, Labels: []string{"Like a rose", "Blue"}},
				{Name: "loud", Type: "boolean"},
				{Name: "ratio", Type: "number"},
				{Name: "tags", Type: "array", Choices: []string{"a", "b"}, Labels: []string{"First", "Second"}},
			}}
			if diff := cmp.Diff(want, asked, cmpopts.IgnoreUnexported(mcp.Field{})); diff != "" {
				t.Fatal(diff)
			}
			checkParse(t, asked.Fields)
			if _, err := w.run(t.Context(), "ask", ""); !errors.Is(err, errParked) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAWrongDateGetsAnExample(t *testing.T) {
	form := json.RawMessage(`{"type":"object","properties":{"born":{"type":"string","format":"date"}}}`)
	address := serve(t, withSessions(askingServer(&sdk.ElicitParams{Message: "When?", RequestedSchema: form})))
	w := ready(t, mcp.Server{URL: address}, mcp.Options{Elicit: func(_ context.Context, q mcp.Question) (mcp.Answer, error) {
		_, err := q.Fields[0].Parse("1/2/2003")
		return mcp.Answer{}, err
	}})
	_, err := w.run(t.Context(), "ask", "")
	wantError(t, err, "write it like 2030-12-31")
}

func checkParse(t *testing.T, fields []mcp.Field) {
	const refused = "refused"
	for _, c := range []struct{ field, text, want string }{
		{"size", " 4 ", "4"}, {"size", "", ""}, {"size", "4.5", refused}, {"size", "10", refused}, {"size", "null", refused},
		{"name", `"A" <b>`, `"\"A\" <b>"`}, {"name", "", refused}, {"name", "x", refused},
		{"color", "BLUE", `"blue"`}, {"color", "like a rose", `"red"`}, {"color", "green", refused},
		{"loud", "Y", "true"}, {"loud", "no", "false"}, {"loud", "maybe", refused},
		{"ratio", "-1.5", "-1.5"}, {"ratio", "NaN", refused},
		{"tags", "second, A", `["b","a"]`}, {"tags", "a, c", refused},
	} {
		field := fields[slices.IndexFunc(fields, func(f mcp.Field) bool { return f.Name == c.field })]
		value, err := field.Parse(c.text)
		got := string(value)
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%s: %q gave %s and %v, want %s", c.field, c.text, value, err, c.want)
		}
	}
}

func TestACallThatGotAsFarAsAQuestionIsNotRepeated(t *testing.T) {
	site := httptest.NewUnstartedServer(stateless(askingServer(&sdk.ElicitParams{Message: "Sure?"})))
	site.Config.SetKeepAlivesEnabled(false)
	site.Start()
	t.Cleanup(site.Close)
	w := ready(t, mcp.Server{URL: site.URL}, mcp.Options{Elicit: func(context.Context, mcp.Question) (mcp.Answer, error) {
		return mcp.Answer{Action: mcp.Accept}, site.Listener.Close()
	}})
	_, err := w.run(t.Context(), "ask", "")
	wantError(t, err, "could not be reached", "may or may not have acted")
}

func TestAPageToVisit(t *testing.T) {
	page := &sdk.ElicitParams{Mode: "url", Message: "Pay here", URL: "https://pay.test/1", ElicitationID: "1"}
	var asked []string
	accept := mcp.Options{Elicit: func(_ context.Context, q mcp.Question) (mcp.Answer, error) {
		asked = append(asked, q.URL)
		return mcp.Answer{Action: mcp.Accept}, nil
	}}
	server := askingServer(page)
	server.AddTool(&sdk.Tool{Name: "first", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return nil, sdk.URLElicitationRequiredError([]*sdk.ElicitParams{page})
	})
	address := serve(t, withSessions(server))
	ready(t, mcp.Server{URL: address}, accept).want("ask", "", "accept null")
	for _, opts := range []mcp.Options{accept, {}} {
		_, err := ready(t, mcp.Server{URL: address}, opts).run(t.Context(), "first", "")
		wantError(t, err, "until the user has been to https://pay.test/1 (Pay here)")
	}

	file := askingServer(&sdk.ElicitParams{Mode: "url", URL: "file:///tmp/page", ElicitationID: "2"})
	_, err := ready(t, mcp.Server{URL: serve(t, withSessions(file))}, accept).run(t.Context(), "ask", "")
	wantError(t, err, "not a web page")
	if !slices.Equal(asked, []string{page.URL, page.URL}) {
		t.Errorf("the user was asked to visit %q", asked)
	}
}

func TestAQuestionOfNoKnownCallIsDeclined(t *testing.T) {
	server := askingServer(&sdk.ElicitParams{Message: "Sure?", RequestedSchema: json.RawMessage(`{"type":"object"}`)})
	begun, release := make(chan struct{}), make(chan struct{})
	addTool(server, "slow", func(context.Context, *sdk.CallToolRequest) string {
		close(begun)
		<-release
		return ""
	})
	w := ready(t, mcp.Server{URL: serve(t, withSessions(server))}, mcp.Options{Elicit: func(context.Context, mcp.Question) (mcp.Answer, error) {
		return mcp.Answer{Action: mcp.Accept}, nil
	}})
	var slow sync.WaitGroup
	slow.Go(func() { _, _ = w.run(t.Context(), "slow", "") })
	<-begun
	if got, _ := w.run(t.Context(), "ask", ""); !strings.HasSuffix(got, "make the call alone.]\ndecline null") {
		t.Errorf("got %q", got)
	}
	close(release)
	slow.Wait()
	if got, err := w.run(t.Context(), "ask", ""); !strings.HasPrefix(got, "accept") {
		t.Errorf("got %q and %v", got, err)
	}
}
