package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/front/acp"
)

func (a *app) acpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Serve the coding agent to an editor, over the Agent Client Protocol",
		Long: `Serve the coding agent over the Agent Client Protocol, on stdin and stdout.

An editor starts this command, and names the folder of each conversation. The flags
apply to them all. Trust, modes and the sandbox are the same as in a terminal.`,
		Example: "  astralis acp --mode ask",
		Args:    needs(0, 0),
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return acp.Server{Version: buildVersion(), Session: a.Session}.Serve(cmd.Context(), os.Stdin, os.Stdout)
	}
	a.chatFlags(cmd)
	return cmd
}
