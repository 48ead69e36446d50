package cli

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/front/mcpserver"
	"github.com/astralis-go/astralis/internal/session"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp WORKFLOW...",
		Short: "Serve workflows as MCP tools, over stdin and stdout",
		Long: `Serve each workflow as a tool of a Model Context Protocol server, over stdin and stdout.

An MCP client starts this command. Each call is a run with a journal and a budget of
its own, and approvals are put to the client's user.`,
		Example: "  astralis mcp triage.go ./review",
		Args:    needs(1, math.MaxInt),
	}
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		// The client is given paths that hold in any folder.
		server := &mcpserver.Server{Version: buildVersion(), Session: a.In(a.Dir), Park: a.park, Explain: a.explainToClient}
		for _, path := range paths {
			source := absolute(path)
			if isWorkflow, _ := namesWorkflow(path); !isWorkflow {
				return fmt.Errorf("there is no workflow at %s: name a .go file or a folder, by its full path if a client starts this command", source)
			}
			if err := server.Add(cmd.Context(), source); err != nil {
				return err
			}
		}
		return server.Serve(cmd.Context(), os.Stdin, os.Stdout)
	}
	a.engineFlags(cmd)
	cmd.Flags().BoolVar(&a.park, "park", false, "if the client can't ask its user, stop the run until approve or reject, in place of a no")
	return cmd
}

// explainToClient says why a run has no result, and what would take it further.
func (a *app) explainToClient(result session.Result, err error) string {
	lines := []string{err.Error()}
	if result.Journal != "" {
		result.RunID = result.Journal // so that the commands work in any folder
		lines = append(lines, a.advice(result, err, a.engineAgain())...)
		lines = append(lines, "journal: "+result.Journal)
	}
	return strings.Join(lines, "\n")
}
