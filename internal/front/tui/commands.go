package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/front/slash"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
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
		{name: "plan", args: "[TASK|show|off]", help: "explore read-only, and agree on a plan before anything changes", run: (*app).plan},
		{name: "check", args: "[COMMAND|off]", help: "end each turn with a command that must pass", run: (*app).check},
		{name: "new", help: "start a new conversation", run: (*app).newChat},
		{name: "sessions", args: "[ID|WORDS]", help: "switch to another conversation, or search them all", run: (*app).switchChat},
		{name: "diff", help: "show what this conversation has changed", run: (*app).diff},
		{name: "why", args: "FILE[:LINE]", needsArgs: true, help: "show the prompt and the call that wrote a line", run: (*app).why},
		{name: "undo", help: "take back the last turn's files and messages", run: (*app).undo},
		{name: "redo", help: "reverse the last /undo", run: (*app).redo},
		{name: "retry", help: "take back the last turn and send it again, or go on with one that broke off", run: (*app).retry},
		{name: "jobs", args: "[stop ID|all]", help: "list the commands that run in the background, or stop some", run: (*app).jobs, atOnce: true},
		{name: "mcp", args: "[reconnect|login] [NAME]", help: "show the MCP servers, or reconnect or log in to one", run: (*app).mcp},
		{name: "context", help: "show what fills the model's context, and which files were loaded", run: (*app).contextUse},
		{name: "compact", args: "[FOCUS]", help: "have the model summarize the conversation, to free its context", run: (*app).compact},
		{name: "session", help: "show this conversation's size and cost", run: (*app).describe},
		{name: "fork", help: "copy this conversation, up to a turn", run: (*app).fork},
		{name: "tree", help: "go on from any turn, on any branch", run: (*app).tree},
		{name: "copy", args: "[N]", help: "copy the last reply, or its Nth block of code", run: (*app).copyReply},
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
	}
}

// commands returns them all, in the order of their claim to a name.
func (a *app) commands() []command {
	all := append(a.programmedCommands(), a.mcpCommands()...)
	return append(all, a.writtenCommands(namesOf(all))...)
}

// programmedCommands returns the built-in ones, and then those of mods. It waits for nothing.
func (a *app) programmedCommands() []command {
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
	return all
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

// aliasItems returns an item for each alias that no command's own name hides.
func aliasItems(commands []command) (items []menu.Item) {
	names := namesOf(commands)
	for _, alias := range slash.Aliases() {
		if name, args, ok := slash.Resolve(alias, "", names); ok && name != alias {
			items = append(items, menu.Item{Label: "/" + alias, Detail: strings.TrimSpace("the same as /" + name + " " + args), Value: "/" + alias})
		}
	}
	return items
}

// parseCommand splits a message that starts with a slash.
func parseCommand(message string) (name, args string, ok bool) { return slash.Parse(message) }

func namesOf(commands []command) (names []string) {
	for _, c := range commands {
		names = append(names, c.name)
	}
	return names
}

// runCommand runs a command of any kind. For a name that it does not know, it
// first waits for the mods, or the MCP server, that are still starting.
func (a *app) runCommand(ctx context.Context, typed, args string) error {
	if !slices.Contains(namesOf(builtinCommands()), strings.ToLower(typed)) {
		a.readCommands() // a file may have been written since
	}
	if _, _, known := a.findCommand(a.commands(), typed, args); !known {
		if err := a.awaitMods(ctx); err != nil {
			return err
		}
		if err := a.awaitPrompts(ctx, strings.ToLower(typed)); err != nil {
			return err
		}
	}
	c, allArgs, known := a.findCommand(a.commands(), typed, args)
	switch {
	case known:
		return c.call(ctx, a, allArgs)
	case strings.Contains(typed, "."): // a file's name, as in /notes.txt
		return a.sendCommand(ctx, typed, args)
	}
	return slash.Unknown(typed, namesOf(a.commands()))
}

// findCommand returns the command that a name calls, and its arguments. Any name
// of one that the user has written comes before an alias.
func (a *app) findCommand(commands []command, typed, args string) (_ command, allArgs string, known bool) {
	names := namesOf(commands)
	if !slices.Contains(names, strings.ToLower(typed)) && a.isWritten(typed) {
		return sending(typed), args, true
	}
	name, allArgs, known := slash.Resolve(typed, args, names)
	if !known {
		return command{}, "", false
	}
	return commands[slices.Index(names, name)], allArgs, true
}

func (c command) call(ctx context.Context, a *app, args string) error {
	if c.args == "" && args != "" {
		return fmt.Errorf("/%s takes nothing after it", c.name)
	}
	return c.run(a, ctx, args)
}

// runAtOnce starts a command that need not wait for the turn that is running, and
// reports whether the message was one.
func (a *app) runAtOnce(message string) bool {
	typed, args, isCommand := slash.Parse(message)
	ctx := a.running.Load()
	if !isCommand || ctx == nil {
		return false
	}
	c, args, _ := a.findCommand(a.programmedCommands(), typed, args)
	if c.atOnce {
		a.background.Go(func() { a.report(c.call(*ctx, a, args)) })
	}
	return c.atOnce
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
	rows = append(rows, [2]string{"!COMMAND", "run a shell command yourself, outside the sandbox"})
	rows = append(rows, [2]string{"@PATH", "attach a file, a folder or an image to a message"})
	a.table("Commands", rows)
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
