package tui

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool/mcp"
)

// This file makes a command, /SERVER:PROMPT, of each prompt of an MCP server.

var notInCommand = regexp.MustCompile(`[^\pL\pN_-]+`)

// commandWord returns a name as it is typed in a command.
func commandWord(name string) string {
	return notInCommand.ReplaceAllString(strings.ToLower(name), "-")
}

// mcpCommands returns those of the servers that are ready.
func (a *app) mcpCommands() []command {
	if a.agent == nil {
		return nil
	}
	return promptCommands(a.agent.Servers())
}

func promptCommands(servers []mcp.Status) (commands []command) {
	for _, server := range servers {
		for _, prompt := range server.Prompts {
			c := command{name: commandWord(server.Name) + ":" + commandWord(prompt.Name), help: clip.Line(prompt.Description, 100)}
			for _, arg := range prompt.Arguments {
				word := strings.ToUpper(commandWord(arg.Name))
				if !arg.Required {
					word = "[" + word + "]"
				}
				c.args = strings.TrimSpace(c.args + " " + word)
				c.needsArgs = c.needsArgs || arg.Required
			}
			c.run = func(a *app, ctx context.Context, args string) error {
				return a.sendPrompt(ctx, server.Name, prompt, args)
			}
			commands = append(commands, c)
		}
	}
	return commands
}

// awaitPrompts waits for the server whose prompt a command would be, if that is still starting.
func (a *app) awaitPrompts(ctx context.Context, name string) error {
	for _, server := range a.agent.Servers() {
		if server.State == mcp.Starting && strings.HasPrefix(name, commandWord(server.Name)+":") {
			return a.awaitServer(ctx, server.Name)
		}
	}
	return nil
}

// sendPrompt sends a server's prompt as the user's message. It asks for any argument that is missing.
func (a *app) sendPrompt(ctx context.Context, server string, prompt mcp.Prompt, typed string) (err error) {
	args := promptArguments(prompt.Arguments, typed)
	for _, arg := range prompt.Arguments {
		for arg.Required && args[arg.Name] == "" {
			if args[arg.Name], err = a.ui.Input(ctx, clip.Line(strings.TrimSuffix(arg.Name+": "+arg.Description, ": "), 300)); err != nil {
				return err
			}
		}
	}
	stoppable, done := a.ui.Busy(ctx, "Asking "+server)
	message, err := a.agent.ServerPrompt(stoppable, server, prompt.Name, args)
	done()
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(message.Text) == "":
		return fmt.Errorf("the prompt %q of %s has no text", prompt.Name, server)
	}
	if a.model == "" && !a.findModel(ctx) {
		return nil
	}
	var images []model.File
	for _, image := range message.Images {
		images = append(images, model.File{MediaType: image.MediaType, Data: image.Data})
	}
	return a.send(ctx, coder.ServerMessage(server, prompt.Name, message.Text), images...)
}

// promptWord is a value, perhaps in quotes, and perhaps after "NAME=".
var promptWord = regexp.MustCompile(`^(?:([\w-]+)=)?(?:"([^"]*)"(?:\s+|$)|'([^']*)'(?:\s+|$)|(\S*)\s*)`)

// promptArguments reads values by name, or else in order. The last that is open takes the rest of the line.
func promptArguments(declared []mcp.PromptArgument, typed string) map[string]string {
	values := map[string]string{}
	open := slices.Clone(declared)
	for typed != "" && len(open) > 0 {
		match := promptWord.FindStringSubmatch(typed)
		value := match[2] + match[3] + match[4]
		rest := typed[len(match[0]):]
		i := slices.IndexFunc(open, func(arg mcp.PromptArgument) bool { return strings.EqualFold(arg.Name, match[1]) })
		start := len(match[1] + "=")
		if i < 0 {
			i = 0
			start = 0
			if match[1] != "" { // it is no name, but part of the value
				value = strings.TrimSpace(match[0])
			}
		}
		if len(open) == 1 && rest != "" {
			value = typed[start:]
		}
		values[open[i].Name] = value
		open = slices.Delete(open, i, i+1)
		typed = rest
	}
	return values
}
