package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/front/acp"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/runs"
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
	prepare := func(shelf runs.Shelf) (acp.Setup, error) {
		env, err := a.In(shelf.Dir).Setup()
		if err != nil {
			return acp.Setup{}, err
		}
		s := acp.Setup{Coder: a.AgentOptions(env), Run: a.TurnOptions(env)}
		s.Coder.Shelf = shelf
		if len(env.Config.Withheld) > 0 {
			s.Notes = []string{session.Untrusted(env)}
		}
		return s, nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a.Session = a.In(a.Dir)
		return acp.Server{Version: buildVersion(), Shelf: a.Catalog, Prepare: prepare}.Serve(cmd.Context(), os.Stdin, os.Stdout)
	}
	a.chatFlags(cmd)
	return cmd
}
