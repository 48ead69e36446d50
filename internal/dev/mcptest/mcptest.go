// Package mcptest has an MCP server for the tests of the agent and its front ends.
package mcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Server is on the loopback. It has instructions, and the prompt "review", whose arguments are
// "file" and an optional "focus". Its tool "deploy" asks the user for a region and a count.
type Server struct {
	*sdk.Server
	URL string
	// Open lets a held server answer, and Close takes it down.
	Open, Close func()
}

// New returns a server that has n more tools, like those of a code forge. It ends with the test.
func New(t testing.TB, n int) *Server {
	s := Held(t, n)
	s.Open()
	return s
}

// Held is [New] for a server that answers nothing until it is opened.
func Held(t testing.TB, n int) *Server {
	return serve(t, n, func(next http.Handler) http.Handler { return next })
}

func serve(t testing.TB, n int, guard func(http.Handler) http.Handler) *Server {
	instructions := strings.Repeat("Search before you create anything, and page through long lists. ", 30)
	s := &Server{Server: sdk.NewServer(&sdk.Implementation{Name: "forge"}, &sdk.ServerOptions{Instructions: instructions})}
	s.AddTool(&sdk.Tool{Name: "deploy", InputSchema: json.RawMessage(`{"type":"object"}`)}, deploy)
	s.AddPrompt(&sdk.Prompt{Name: "review", Description: "Review a file", Arguments: []*sdk.PromptArgument{{Name: "file", Required: true}, {Name: "focus"}}}, review)
	for i := range n {
		s.Add(toolName(i))
	}
	opened := make(chan struct{})
	handler := guard(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.Server }, nil))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-opened
		handler.ServeHTTP(w, r)
	}))
	s.URL = web.URL
	s.Open = sync.OnceFunc(func() { close(opened) })
	s.Close = sync.OnceFunc(func() {
		s.Open()
		_ = web.Listener.Close() // first, so that no client comes back
		web.CloseClientConnections()
		web.Close()
	})
	t.Cleanup(s.Close)
	return s
}

var (
	verbs = strings.Fields("get list create update delete search")
	nouns = strings.Fields("issue issue_comment pull_request pull_request_review branch commit release tag workflow_run workflow_job_logs " +
		"code_scanning_alert dependabot_alert discussion gist notification project_item repository label team_member file_contents")
)

// toolName has 120 names, and then numbers them.
func toolName(i int) string {
	name := verbs[i%len(verbs)] + "_" + nouns[i/len(verbs)%len(nouns)]
	if round := i / (len(verbs) * len(nouns)); round > 0 {
		name += fmt.Sprint("_v", round+1)
	}
	return name
}

const parameters = `{"type":"object","required":["repo"],"properties":{
"repo":{"type":"string","description":"The repository, as its owner and its name with a slash between them"},
"state":{"type":"string","enum":["open","closed","all"],"description":"Only those that are in this state; the default is open"},
"labels":{"type":"array","items":{"type":"string"},"description":"Only those that have every one of these labels"},
"since":{"type":"string","description":"Only those that were updated at or after this time, in ISO 8601"},
"sort":{"type":"string","enum":["created","updated","comments"],"description":"What the results are ordered by"},
"page":{"type":"integer","minimum":1,"description":"The number of the page, counted from 1"},
"perPage":{"type":"integer","minimum":1,"maximum":100,"description":"How many results a page has, at most 100"}}}`

// Add adds a tool of about 1 KB, which needs a "repo" and answers with its name and its arguments.
func (s *Server) Add(name string) {
	description := strings.ReplaceAll(name, "_", " ") + " in a repository. Results come in pages, and the caller needs the right to see that repository."
	s.AddTool(&sdk.Tool{Name: name, Description: description, InputSchema: json.RawMessage(parameters)},
		func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return text("did %s with %s", name, req.Params.Arguments), nil
		})
}

func text(format string, args ...any) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf(format, args...)}}}
}

func deploy(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	if answer, ok := req.Params.InputResponses["where"].(*sdk.ElicitResult); ok {
		return text("deploy: %s %v %v", answer.Action, answer.Content["region"], answer.Content["count"]), nil
	}
	return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"where": &sdk.ElicitParams{
		Message: "Where to?\x1b[2J",
		RequestedSchema: json.RawMessage(`{"type":"object","required":["region"],"properties":{` +
			`"count":{"type":"integer","default":2},"region":{"type":"string","enum":["north","south"]}}}`),
	}}}, nil
}

func review(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
	message := fmt.Sprintf("Review <%s> for <%s>.", req.Params.Arguments["file"], req.Params.Arguments["focus"])
	return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: message}}}}, nil
}
