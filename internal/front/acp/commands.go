package acp

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/slash"
	"github.com/astralis-go/astralis/internal/text/clip"
)

// A command is one that the server carries out itself. Any other is a message, to which the agent adds its text.
type command struct {
	name, help string
	// args says what may follow the name, if anything.
	args string
	run  func(t turn, ctx context.Context, args string) error
}

func builtinCommands() []command {
	return []command{
		{name: "help", help: "list the commands", run: turn.help},
		{name: modelOption, args: "[NAME]", help: "show or choose the model", run: picking(modelOption)},
		{name: modeOption, args: "[MODE]", help: "show or choose what the model may do unasked", run: picking(modeOption)},
		{name: reasoningOption, args: "[LEVEL]", help: "show or choose how hard the model thinks", run: picking(reasoningOption)},
		{name: planMode, args: "[TASK|off]", help: "explore read-only, and agree on a plan before anything changes", run: turn.plan},
		{name: "check", args: "[COMMAND|off]", help: "end each turn with a command that must pass", run: turn.check},
		{name: "new", help: "have the model forget the conversation so far", run: turn.forget},
		{name: "diff", help: "show what this conversation has changed", run: turn.diff},
		{name: "why", args: "FILE[:LINE]", help: "show the prompt and the call that wrote a line", run: turn.why},
		{name: "undo", help: "take back the last turn's files and messages", run: turn.undo},
		{name: "redo", help: "reverse the last /undo", run: turn.redo},
		{name: "retry", help: "take back the last turn and send it again, or go on with one that broke off", run: turn.retry},
		{name: "compact", args: "[FOCUS]", help: "have the model summarize the conversation, to free its context", run: turn.compact},
		{name: "session", help: "show this conversation's size and cost", run: turn.describe},
	}
}

func builtinCommand(name string) (command, bool) {
	all := builtinCommands()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == name })
	if i < 0 {
		return command{}, false
	}
	return all[i], true
}

// allCommands returns the server's own, and then the skills and those in files. One whose name is taken goes by its full name.
func (c *conversation) allCommands() []command {
	all := builtinCommands()
	for _, s := range c.agent.Instructions().Commands() {
		written := command{name: s.Name, help: s.Help(), args: clip.Line(s.Hint, 100)}
		if _, taken := builtinCommand(s.Name); taken {
			written.name = s.FullName()
		}
		all = append(all, written)
	}
	return all
}

// offerCommands gives the editor the commands for its menu, if they have changed.
// It sends one back as a prompt that starts with a slash.
func (c *conversation) offerCommands() {
	c.commandsMu.Lock()
	defer c.commandsMu.Unlock()
	var offered []sdk.AvailableCommand
	for _, command := range c.allCommands() {
		row := sdk.AvailableCommand{Name: command.name, Description: command.help}
		if command.args != "" { // an editor then waits for arguments
			row.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: command.args}}
		}
		offered = append(offered, row)
	}
	if reflect.DeepEqual(offered, c.commands) {
		return
	}
	c.commands = offered
	c.newView(c.life).send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
}

// handle carries out a command, or sends a message. The server's own names come first,
// then those that the user has written, and then the aliases.
func (t turn) handle(ctx context.Context, m message) error {
	if coder.IsCommand(m.text) {
		return t.runShell(ctx, m.text)
	}
	typed, args, isCommand := slash.Parse(m.text)
	if !isCommand {
		return t.send(ctx, m)
	}
	if _, isOwn := builtinCommand(strings.ToLower(typed)); !isOwn {
		if _, _, isWritten := t.agent.ReadInstructions().Called(coder.Typed(m.text)); isWritten {
			return t.send(ctx, m)
		}
	}
	var names []string
	for _, c := range t.allCommands() {
		names = append(names, c.name)
	}
	name, args, known := slash.Resolve(typed, args, names)
	c, isOwn := builtinCommand(name)
	switch {
	case !known && strings.Contains(typed, "."): // a file's name, as in /notes.txt
		return t.send(ctx, m)
	case !known:
		return problem(codeInvalidParams, "%v", slash.Unknown(typed, names))
	case !isOwn:
		m.text = "/" + name + strings.TrimPrefix(m.text, "/"+typed)
		return t.send(ctx, m)
	case c.args == "" && args != "":
		return problem(codeInvalidParams, "/%s takes nothing after it", c.name)
	case m.files != nil && (name != planMode || args == ""):
		return problem(codeInvalidParams, "/%s takes no image or PDF", c.name)
	}
	return c.run(t, ctx, args)
}

func (t turn) help(context.Context, string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, c := range t.allCommands() {
		fmt.Fprintf(table, "/%s %s\t%s\n", c.name, c.args, c.help)
	}
	_ = table.Flush() // a builder never fails
	t.view.print(text.String())
	return nil
}

// picking returns the command for one of the pickers, which not every editor shows.
func picking(id sdk.SessionConfigId) func(turn, context.Context, string) error {
	return func(t turn, ctx context.Context, value string) error {
		if value != "" {
			if err := t.setOption(ctx, id, value); err != nil {
				return err
			}
			t.showOptions(ctx)
		}
		options := t.options(ctx)
		i := slices.IndexFunc(options, func(o sdk.SessionConfigOption) bool { return o.Select.Id == id })
		if i < 0 {
			_, err := t.picker.find(ctx, "") // says how to get a model
			return err
		}
		option := options[i].Select
		lines := []string{option.Name + ": " + string(option.CurrentValue)}
		if value == "" {
			for _, row := range *option.Options.Ungrouped {
				lines = append(lines, fmt.Sprintf("  /%s %s", id, row.Value))
			}
		}
		t.view.print(strings.Join(lines, "\n"))
		return nil
	}
}
