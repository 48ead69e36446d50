// Package mcpserver serves workflows as the tools of a Model Context Protocol
// server. Each call is a run, with a journal like any other.
package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/rpcgate"
	"github.com/astralis-go/astralis/internal/session"
)

// A Server offers a tool for each workflow that is added to it.
type Server struct {
	Version string
	Session session.Session
	// Park has a run wait for an answer if the client can't ask its user, in place of a no.
	Park bool
	// Explain returns what to tell a client of a run that ended with no result.
	Explain func(session.Result, error) string

	tools []*tool
	// running has the runs that are going.
	running sync.WaitGroup
}

// Add builds the workflow at an absolute path, to serve it as it is now.
func (s *Server) Add(ctx context.Context, source string) error {
	env, program, err := s.Session.OpenWorkflow(ctx, source)
	if err != nil {
		return err
	}
	// A later build must not change the code behind the schemas that a client has been given.
	if err := program.Pin(ctx); err != nil {
		return err
	}
	hello, err := program.Describe(ctx)
	if err != nil {
		return err
	}
	t := &tool{server: s, program: program, options: s.Session.WorkflowOptions(env)}
	t.options.Park = s.Park
	if t.input, err = shapeOf(hello.Input, "input"); err == nil {
		t.output, err = shapeOf(hello.Output, "result")
	}
	if err != nil {
		return fmt.Errorf("%s does not describe a workflow: %w", program.Source, err)
	}
	name := regexp.MustCompile(`[^\w-]`).ReplaceAllString(hello.Workflow, "_")
	name = name[:min(len(name), maxName)]
	t.definition = &mcp.Tool{
		Name: name, Title: hello.Workflow,
		Description: cmp.Or(program.Doc(), fmt.Sprintf("Runs the workflow %q.", hello.Workflow)),
		InputSchema: t.input.schema, OutputSchema: t.output.schema,
	}
	for _, other := range s.tools {
		if other.definition.Name == name {
			return fmt.Errorf("%s and %s would both be the tool %q: rename one in its call of Define", other.program.Source, program.Source, name)
		}
	}
	s.tools = append(s.tools, t)
	return nil
}

// Serve serves one client, until its input ends or ctx does. Runs that are still
// going are then interrupted.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := mcp.NewServer(&mcp.Implementation{Name: "astralis", Version: s.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, t := range s.tools {
		server.AddTool(t.definition, func(call context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return t.call(call, ctx, req)
		})
	}
	gate := rpcgate.New(in, out)
	err := server.Run(ctx, &mcp.IOTransport{Reader: gate, Writer: gate})
	stop()
	s.running.Wait()
	return err
}

// maxName is the longest name of a tool that models' APIs accept.
const maxName = 64

// A tool is a workflow as a client sees it.
type tool struct {
	server  *Server
	program *session.Program
	options astralis.Options

	definition    *mcp.Tool
	input, output shape
	// waiting has the runs that have returned with questions, by their request state.
	waiting sync.Map
}

// call starts a run, or else answers the questions of one. Ctx is the request's, and
// life the server's.
func (t *tool) call(ctx, life context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var r *run
	if req.Params.RequestState == "" {
		input, err := t.input.unwrap(req.Params.Arguments)
		if err != nil {
			return failure(err.Error()), nil
		}
		r = t.start(life, req, input)
	} else if waiting, ok := t.waiting.LoadAndDelete(req.Params.RequestState); ok {
		r = waiting.(*run)
		r.answer(req.Params.InputResponses)
	} else {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no run waits at this requestState: it has been used, or the server has restarted; `astralis runs` lists the runs, and `astralis resume` continues one"}
	}
	if questions := r.await(ctx, req); questions != nil {
		state := rand.Text()
		t.waiting.Store(state, r)
		return &mcp.CallToolResult{RequestState: state, InputRequests: questions}, nil
	}
	return r.result, nil
}

// conclude presents the end of a run. A failure is a result that the client's model can read.
func (t *tool) conclude(outcome session.Result, err error) (result *mcp.CallToolResult) {
	if err != nil {
		result = failure(t.server.Explain(outcome, err))
	} else {
		output := t.output.wrap(outcome.Output)
		result = &mcp.CallToolResult{StructuredContent: output, Content: []mcp.Content{&mcp.TextContent{Text: string(output)}}}
		if lines := session.ListFailedItems(outcome); lines != nil {
			result.Content = append(result.Content, &mcp.TextContent{Text: strings.Join(lines, "\n")})
		}
	}
	if outcome.Journal != "" {
		result.Meta = mcp.Meta{"astralis/runId": outcome.RunID, "astralis/journal": outcome.Journal}
	}
	return result
}

func failure(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}
