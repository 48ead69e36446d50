package cli

import (
	"errors"
	"os"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/front/tui"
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
		opts.Session = a.Session
		path, err := tui.Chat(cmd.Context(), opts)
		if path != "" {
			note("\njournal: %s", path)
		}
		return err
	}
}
