package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/text/suggest"
)

// A command is what a slash and a name stand for.
type command struct {
	name, help string
	// args is how /help shows what may follow the command, if anything, and needsArgs says that it must.
	args      string
	needsArgs bool
	run       func(a *app, ctx context.Context, args string) error
	// atOnce lets it run during a turn. Others wait in the queue.
	atOnce bool
}

func builtinCommands() []command {
	return []command{
		{name: "help", help: "list the commands", run: (*app).help, atOnce: true},
		{name: "model", args: "[NAME]", help: "choose the model, and remember it", run: (*app).pickModel},
		{name: "mode", args: "[MODE]", help: "choose what the model may do unasked", run: (*app).pickMode, atOnce: true},
		{name: "new", help: "start a new conversation", run: (*app).newChat},
		{name: "sessions", args: "[ID]", help: "switch to another conversation", run: (*app).switchChat},
		{name: "diff", help: "show what this conversation has changed", run: (*app).diff},
		{name: "undo", help: "take back the last turn's files and messages", run: (*app).undo},
		{name: "redo", help: "reverse the last /undo", run: (*app).redo},
		{name: "jobs", args: "[stop ID|all]", help: "list the commands that run in the background, or stop some", run: (*app).jobs, atOnce: true},
		{name: "mcp", args: "[reconnect|login] [NAME]", help: "show the MCP servers, or reconnect or log in to one", run: (*app).mcp},
		{name: "context", help: "show what fills the model's context, and which files were loaded", run: (*app).contextUse},
		{name: "compact", args: "[FOCUS]", help: "have the model summarize the conversation, to free its context", run: (*app).compact},
		{name: "session", help: "show this conversation's size and cost", run: (*app).describe},
		{name: "resume", args: "[ID]", help: "the same as /sessions", run: (*app).switchChat},
		{name: "fork", help: "copy this conversation, up to a turn", run: (*app).fork},
		{name: "tree", help: "go on from any turn, on any branch", run: (*app).tree},
		{name: "export", args: "[FILE]", help: "save this conversation as Markdown", run: (*app).export},
		{name: "run", args: "FILE [JSON]", needsArgs: true, help: "run a workflow", run: (*app).runWorkflow},
		{name: "steps", help: "list the steps of the last /run", run: (*app).steps},
		{name: "journal", help: "show the journal's path and last events", run: (*app).journalTail},
		{name: "reasoning", args: "[LEVEL]", help: "choose how hard the model thinks", run: (*app).pickReasoning, atOnce: true},
		{name: "login", help: "sign in with ChatGPT", run: (*app).login},
		{name: "settings", args: "[NAME]", help: "show or change your settings", run: (*app).settings},
		{name: "allowed", help: "show or take back what always has allowed in this project", run: (*app).allowed},
		{name: "hotkeys", help: "list the keys", run: (*app).hotkeys, atOnce: true},
		{name: "quit", help: "exit", run: (*app).quit, atOnce: true},
		{name: "exit", help: "the same as /quit", run: (*app).quit, atOnce: true},
	}
}

// commands returns the built-in ones, and then those of mods.
func (a *app) commands() []command {
	all := builtinCommands()
	for _, c := range a.offer.Load().Commands {
		all = append(all, command{name: c.Name, args: "[TEXT]", help: c.Help, run: func(a *app, ctx context.Context, args string) error {
			ctx, done := a.busy(ctx, "Running /"+c.Name)
			defer done()
			if err := c.Run(ctx, args); err != nil {
				return err
			}
			return ctx.Err()
		}})
	}
	all = append(all, a.mcpCommands()...)
	return append(all, a.writtenCommands(namesOf(all))...)
}

func commandItems(commands []command) (items []menu.Item) {
	for _, c := range commands {
		item := menu.Item{Label: "/" + c.name, Detail: c.help, Value: "/" + c.name}
		if c.needsArgs {
			item.Value += " "
		}
		items = append(items, item)
	}
	return items
}

// parseCommand splits a message that starts with a slash. A path is not a command.
func parseCommand(message string) (name, args string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimRight(message, " \n"), "/")
	name, args = cutWord(rest)
	return name, args, ok && !strings.ContainsAny(name, "/*")
}

// cutWord cuts text at its first white space.
func cutWord(text string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	return strings.TrimSuffix(text, rest), strings.TrimSpace(rest)
}

func namesOf(commands []command) (names []string) {
	for _, c := range commands {
		names = append(names, c.name)
	}
	return names
}

// runCommand runs a command of any kind. For a name that it does not know, it
// first waits for the mods, or the MCP server, that are still starting.
func (a *app) runCommand(ctx context.Context, typed, args string) error {
	name := strings.ToLower(typed)
	if !slices.Contains(namesOf(builtinCommands()), name) {
		a.readCommands() // a file may have been written since
	}
	if !slices.Contains(namesOf(a.commands()), name) {
		if err := a.awaitMods(ctx); err != nil {
			return err
		}
		if err := a.awaitPrompts(ctx, name); err != nil {
			return err
		}
	}
	commands := a.commands()
	at := slices.Index(namesOf(commands), name)
	if at < 0 && a.isForModel(name) {
		return a.sendCommand(ctx, typed, args)
	}
	if at < 0 {
		return fmt.Errorf("there is no command /%s; try /%s, or start with a space to send it as a message", name, cmp.Or(suggest.Nearest(name, namesOf(commands)), "help"))
	}
	if commands[at].args == "" && args != "" {
		return fmt.Errorf("/%s takes nothing after it", name)
	}
	return commands[at].run(a, ctx, args)
}

// runAtOnce starts a command that need not wait for the turn that is running, and
// reports whether the message was one.
func (a *app) runAtOnce(message string) bool {
	name, args, isCommand := parseCommand(message)
	atOnce := slices.ContainsFunc(builtinCommands(), func(c command) bool { return strings.EqualFold(c.name, name) && c.atOnce })
	ctx := a.running.Load()
	if !isCommand || !atOnce || ctx == nil {
		return false
	}
	a.background.Go(func() { a.report(a.runCommand(*ctx, name, args)) })
	return true
}

func (a *app) quit(context.Context, string) error {
	a.ui.Exit()
	return nil
}

// table prints labels and their values, in two columns.
func (a *app) table(title string, rows [][2]string) {
	a.ui.Show(func(t *transcript.Transcript) { t.Table(title, rows) })
}

func (a *app) help(context.Context, string) error {
	var rows [][2]string
	for _, c := range a.commands() {
		rows = append(rows, [2]string{strings.TrimSpace("/" + c.name + " " + c.args), c.help})
	}
	a.table("Commands", append(rows, [2]string{"@", "name a file in a message"}))
	return nil
}

func (a *app) hotkeys(context.Context, string) error {
	var rows [][2]string
	for _, b := range a.ui.Keys() {
		rows = append(rows, [2]string{cmp.Or(strings.Join(b.Keys, ", "), "none"), fmt.Sprintf("%s (%s)", b.Help, b.Action)})
	}
	a.table("Keys", rows)
	a.ui.Note("To change one: astralis settings add keys editor=ctrl+e")
	return nil
}
