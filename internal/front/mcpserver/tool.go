package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session"
)

// maxName is the longest name of a tool that models' APIs accept.
const maxName = 64

// A tool is a workflow as a client sees it.
type tool struct {
	server  *Server
	program *launcher.Program
	options astralis.Options

	definition    *mcp.Tool
	input, output shape
	// waiting has the runs that have returned with questions, by their request state.
	waiting sync.Map
}

// define asks the program for its name and schemas.
func (t *tool) define(ctx context.Context) error {
	hello, err := t.program.Describe(ctx)
	if err != nil {
		return err
	}
	if t.input, err = shapeOf(hello.Input, "input"); err == nil {
		t.output, err = shapeOf(hello.Output, "result")
	}
	if err != nil {
		return fmt.Errorf("%s does not describe a workflow: %w", t.program.Source, err)
	}
	name := regexp.MustCompile(`[^\w-]`).ReplaceAllString(hello.Workflow, "_")
	t.definition = &mcp.Tool{
		Name: name[:min(len(name), maxName)], Title: hello.Workflow,
		Description: cmp.Or(t.program.Doc(), fmt.Sprintf("Runs the workflow %q.", hello.Workflow)),
		InputSchema: t.input.schema, OutputSchema: t.output.schema,
	}
	return nil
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
	defer r.progress.report(ctx, req)()
	if questions := r.await(ctx); questions != nil {
		state := rand.Text()
		t.waiting.Store(state, r)
		return &mcp.CallToolResult{RequestState: state, InputRequests: questions}, nil
	}
	return t.conclude(r.result, r.err), nil
}

// conclude presents the end of a run. A failure is a result that the client's model can read.
func (t *tool) conclude(run session.Result, err error) (result *mcp.CallToolResult) {
	if err != nil {
		result = failure(t.server.Explain(run, err))
	} else {
		output := t.output.wrap(run.Output)
		result = &mcp.CallToolResult{StructuredContent: output, Content: []mcp.Content{&mcp.TextContent{Text: string(output)}}}
	}
	if run.Journal != "" {
		result.Meta = mcp.Meta{"astralis/runId": run.RunID, "astralis/journal": run.Journal}
	}
	return result
}

func failure(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}
