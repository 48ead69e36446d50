package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/text/clip"
)

// loadInstructions reads the instructions, skills and commands as the chat opens, and says what is new.
func (a *app) loadInstructions() {
	for _, news := range a.readCommands().News() {
		a.ui.Note(news)
	}
}

// readCommands reads the files afresh, and offers the commands that they have.
func (a *app) readCommands() *instructions.Found {
	found := a.agent.ReadInstructions()
	commands := a.commands()
	a.ui.SetCommands(commandItems(commands))
	a.ui.SetAliases(aliasItems(commands))
	return found
}

// writtenCommands returns the skills and commands in files. One whose name is taken goes by its full name.
func (a *app) writtenCommands(taken []string) (all []command) {
	if a.agent == nil {
		return nil
	}
	for _, s := range a.agent.Instructions().Commands() {
		name := s.Name
		if slices.Contains(taken, name) {
			name = s.FullName()
		}
		c := sending(name)
		c.args = cmp.Or(clip.Line(s.Hint, 40), c.args)
		c.needsArgs = s.NeedsArguments()
		c.help = s.Help()
		all = append(all, c)
	}
	return all
}

// sending returns the command that is sent as a message, under the given name.
func sending(name string) command {
	return command{name: name, args: "[TEXT]", run: func(a *app, ctx context.Context, args string) error {
		return a.sendCommand(ctx, name, args)
	}}
}

// isWritten reports whether a name is any of those of a skill, or of a command in a file.
func (a *app) isWritten(name string) bool {
	_, known := a.agent.Instructions().Command(name)
	return known
}

// sendCommand sends a command as a message. The agent adds its text.
func (a *app) sendCommand(ctx context.Context, name, args string) error {
	a.sendIfModel(ctx, strings.TrimSpace("/"+name+" "+args))
	return nil
}

// listFiles shows the files that were loaded and those that were passed over, and reports whether there are any.
func (a *app) listFiles() bool {
	var loaded, passedOver [][2]string
	for _, entry := range a.readCommands().Entries {
		row := [2]string{entry.Path, entry.Why}
		if entry.Status == instructions.Loaded {
			loaded = append(loaded, row)
		} else {
			passedOver = append(passedOver, row)
		}
	}
	for _, source := range a.mcpSources() {
		path := tidyPath(strings.TrimPrefix(source.Path, a.env.Project.Dir+"/"))
		switch {
		case source.Loaded:
			loaded = append(loaded, [2]string{path, "MCP servers"})
		case source.Fix == "":
			passedOver = append(passedOver, [2]string{path, source.Why})
		default:
			passedOver = append(passedOver, [2]string{path, source.Why + "; " + source.Fix})
		}
	}
	if loaded != nil {
		a.table("Loaded", loaded)
	}
	if passedOver != nil {
		a.table("Left out", passedOver)
	}
	return loaded != nil || passedOver != nil
}

// mcpSources returns the files of MCP servers. A fenced chat uses none.
func (a *app) mcpSources() []setup.Source {
	if a.Fenced {
		return nil
	}
	return a.env.MCPSources()
}
