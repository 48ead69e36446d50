// Package mcpserver serves workflows as the tools of a Model Context Protocol
// server. Each call is a run, with a journal like any other.
package mcpserver

import (
	"context"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/rpcgate"
	"github.com/astralis-go/astralis/internal/host/launcher"
)

// A Workflow is a program to serve, and the options of each of its runs.
type Workflow struct {
	Program *launcher.Program
	// Options must have a RunsDir. Their Park is for clients that can't be asked.
	Options astralis.Options
}

// A Server offers a tool for each of its workflows.
type Server struct {
	Version   string
	Workflows []Workflow
	// Explain returns what to tell a client of a run that ended with no result.
	Explain func(launcher.Result, error) string
}

// Serve serves one client, until its input ends or ctx does. Runs that are still
// going are then interrupted.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := mcp.NewServer(&mcp.Implementation{Name: "astralis", Version: s.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	tools := map[string]*tool{}
	for _, w := range s.Workflows {
		t, err := newTool(ctx, w, s.Explain)
		if err != nil {
			return err
		}
		if other, taken := tools[t.definition.Name]; taken {
			return fmt.Errorf("%s and %s would both be the tool %q: rename one in its call of Define", other.Program.Source, w.Program.Source, t.definition.Name)
		}
		tools[t.definition.Name] = t
		server.AddTool(t.definition, func(call context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return t.call(call, ctx, req)
		})
	}
	gate := rpcgate.New(in, out)
	err := server.Run(ctx, &mcp.IOTransport{Reader: gate, Writer: gate})
	stop()
	for _, t := range tools {
		t.running.Wait()
	}
	return err
}
