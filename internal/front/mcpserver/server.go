// Package mcpserver serves workflows as the tools of a Model Context Protocol
// server. Each call is a run, with a journal like any other.
package mcpserver

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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
	env, err := s.Session.WorkflowSetup(source)
	if err != nil {
		return err
	}
	program, err := s.Session.Build(ctx, source, nil)
	if err != nil {
		return err
	}
	// A later build must not change the code behind the schemas that a client has been given.
	if err := program.Pin(ctx); err != nil {
		return err
	}
	t := &tool{server: s, program: program, options: s.Session.WorkflowOptions(env)}
	t.options.Park = s.Park
	if err := t.define(ctx); err != nil {
		return err
	}
	for _, other := range s.tools {
		if name := t.definition.Name; name == other.definition.Name {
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
