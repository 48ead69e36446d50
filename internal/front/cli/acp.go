package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/acp"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
)

func (a *app) acpCommand() *cobra.Command {
	var engine engineFlags
	var agent agentFlags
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
		env, err := a.env(setup.Options{Dir: shelf.Dir})
		if err != nil {
			return acp.Setup{}, err
		}
		s := acp.Setup{Coder: agent.options(env, shelf), Run: engine.agentOptions(env, astralis.Budget{})}
		if len(env.Config.Withheld) > 0 {
			s.Notes = []string{untrusted(env)}
		}
		return s, nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return acp.Server{Version: buildVersion(), Shelf: a.shelf(), Prepare: prepare}.Serve(cmd.Context(), os.Stdin, os.Stdout)
	}
	engine.register(cmd)
	agent.register(cmd)
	agent.registerContext(cmd)
	_ = cmd.Flags().MarkHidden("show-context") // an editor is always told
	return cmd
}
