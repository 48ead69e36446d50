package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/front/tui"
	"github.com/astralis-go/astralis/internal/session/setup"
)

func (a *app) tuiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tui",
		Short: "Chat read-only (astralis with no command chats, and may edit)",
		Long:  `Chat in read-only mode, with the tools and limits under "tui" in the config.`,
		Args:  needs(0, 0),
	}
	a.opensChat(cmd, true)
	return cmd
}

// opensChat has a command open the chat. A fenced one follows the config's tui settings.
func (a *app) opensChat(cmd *cobra.Command, fenced bool) {
	opts := tui.Options{Fenced: fenced, Version: buildVersion()}
	a.chatFlags(cmd)
	cmd.Flags().BoolVar(&opts.NoMods, "no-mods", false, "load no mod")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
			return errors.New("the chat needs a terminal; in a script use `astralis run \"TASK\"`, and `astralis --help` lists the other commands")
		}
		go ansi.StringWidthWc("┃") // builds the table of widths that the first frame needs
		env, err := setup.Load(setup.Options{ConfigPath: a.ConfigPath})
		if err != nil {
			return err
		}
		opts.Env = env
		opts.Turn = func() astralis.Options { return a.TurnOptions(env) }
		opts.Workflow = func() astralis.Options { return a.WorkflowOptions(env) }
		opts.Agent = func() coder.Options {
			s := a.Session
			if fenced && s.Agent.Mode == "" {
				s.Agent.Mode = fencedMode(env.Config.TUI.Tools)
			}
			agent := s.AgentOptions(env)
			agent.Shelf = s.Catalog
			return agent
		}
		path, err := tui.Chat(cmd.Context(), opts)
		if path != "" {
			note("\njournal: %s", path)
		}
		return err
	}
}

// fencedMode is read-only, unless tui.tools lists a tool that this would refuse.
// A config can then offer it, but only the user can allow a call.
func fencedMode(tools []string) mode.Mode {
	if slices.ContainsFunc(tools, func(name string) bool { return !slices.Contains(config.DefaultTools(), name) }) {
		return mode.Ask
	}
	return mode.ReadOnly
}
