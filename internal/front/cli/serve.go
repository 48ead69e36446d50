package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/front/acp"
	"github.com/astralis-go/astralis/internal/front/mcpserver"
	"github.com/astralis-go/astralis/internal/front/tui"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

func (a *app) tuiCommand(cmd *cobra.Command) {
	cmd.Long = `Chat in read-only mode, with the tools and limits under "tui" in the config.`
	a.opensChat(cmd, true)
}

// opensChat has a command open the chat. A fenced one follows the config's tui settings.
func (a *app) opensChat(cmd *cobra.Command, fenced bool) {
	opts := tui.Options{Fenced: fenced, Version: buildVersion()}
	a.chatFlags(cmd)
	cmd.Flags().BoolVar(&opts.NoMods, "no-mods", false, "load no mod")
	cmd.Flags().BoolVarP(&opts.Continue, "continue", "c", false, "go on from this folder's newest task or conversation")
	cmd.Args = firstMessage
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts.First = strings.TrimSpace(strings.Join(args, ""))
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

// firstMessage takes a chat's first message, if there is one. A single word is more
// likely a mistyped command, unless it comes after --.
func firstMessage(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || cmd.HasParent() || cmd.ArgsLenAtDash() == 0 || strings.ContainsFunc(args[0], isNotOfACommand) {
		return needs(0, 1)(cmd, args)
	}
	cmd.SuggestionsMinimumDistance = 2
	fix := "`astralis --help` lists them"
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		fix = "did you mean " + strings.Join(near, " or ") + "?"
	}
	return fmt.Errorf("unknown command %q; %s\nTo open chat with that message: astralis -- %s", args[0], fix, session.Quote(strings.Join(args, " ")))
}

func isNotOfACommand(r rune) bool { return (r < 'a' || r > 'z') && r != '-' }

func (a *app) acpCommand(cmd *cobra.Command) {
	cmd.Long = `Serve the coding agent over the Agent Client Protocol, on stdin and stdout.

An editor starts this command, and names the folder of each conversation. The flags
apply to them all. Trust, modes and the sandbox are the same as in a terminal.`
	cmd.Example = "  astralis acp --mode ask"
	var login bool
	cmd.Flags().BoolVar(&login, acp.LoginFlag, false, "only sign in with ChatGPT, as an editor has it do in a terminal")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if login {
			return signIn(cmd.Context(), chatgpt.LoginOptions{})
		}
		return acp.Server{Version: buildVersion(), Session: a.Session}.Serve(cmd.Context(), os.Stdin, os.Stdout)
	}
	a.chatFlags(cmd)
}

func (a *app) mcpCommand(cmd *cobra.Command) {
	var park bool
	cmd.Long = `Serve each workflow as a tool of a Model Context Protocol server, over stdin and stdout.

An MCP client starts this command. Each call is a run with a journal and a budget of
its own, and approvals are put to the client's user.`
	cmd.Example = "  astralis mcp triage.go ./review"
	cmd.Args = needs(1, math.MaxInt)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		// The client is given paths that hold in any folder.
		server := &mcpserver.Server{Version: buildVersion(), Session: a.In(a.Dir), Park: park, Explain: a.explainToClient}
		for _, path := range paths {
			source := a.Abs(path)
			if isWorkflow, _ := a.NamesWorkflow(path); !isWorkflow {
				return fmt.Errorf("there is no workflow at %s: name a .go file or a folder, by its full path if a client starts this command", source)
			}
			if err := server.Add(cmd.Context(), source); err != nil {
				return err
			}
		}
		return server.Serve(cmd.Context(), os.Stdin, os.Stdout)
	}
	a.usesDatabase(cmd)
	a.engineFlags(cmd)
	cmd.Flags().BoolVar(&park, "park", false, "if the client can't ask its user, stop the run until approve or reject, in place of a no")
	a.addServerCommands(cmd)
}

// explainToClient says why a run has no result, and what would take it further.
func (a *app) explainToClient(result session.Result, err error) string {
	lines := []string{err.Error()}
	if result.Journal != "" {
		if a.Database == nil {
			result.RunID = result.Journal // so that the commands work in any folder
		}
		lines = append(lines, a.advice(result, err, a.again())...)
		lines = append(lines, "journal: "+result.Journal)
	}
	return strings.Join(lines, "\n")
}
