package cli

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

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
	var engine engineFlags
	var agent agentFlags
	opts := tui.Options{Fenced: fenced, Version: buildVersion()}
	engine.register(cmd)
	agent.register(cmd)
	agent.registerContext(cmd)
	_ = cmd.Flags().MarkHidden("show-context") // it exists, and /context does that
	cmd.Flags().BoolVar(&opts.NoMods, "no-mods", false, "load no mod")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("the chat needs a terminal; in a script use `astralis run \"TASK\"`, and `astralis --help` lists the other commands")
		}
		go ansi.StringWidthWc("┃") // builds the table of widths that the first frame needs
		env, err := setup.Load(setup.Options{ConfigPath: a.configPath})
		if err != nil {
			return err
		}
		opts.Env = env
		opts.Turn = func() astralis.Options { return engine.agentOptions(env, astralis.Budget{}) }
		opts.Workflow = func() astralis.Options { return engine.options(env, astralis.Budget{}) }
		opts.Agent = func() coder.Options {
			agent := agent
			if fenced && agent.mode == "" {
				agent.mode = fencedMode(env.Config.TUI.Tools)
			}
			return agent.options(env, a.shelf())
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

// ownsTerminal reports whether a task may read keys and redraw stderr: it is in
// the foreground, and no program that it is piped to may be using the terminal too.
func ownsTerminal() bool {
	group, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	if err != nil || group != unix.Getpgrp() || !canRedraw(os.Stderr) || os.Getenv("TERM") == "" {
		return false
	}
	out, err := os.Stdout.Stat()
	return err == nil && out.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0
}
