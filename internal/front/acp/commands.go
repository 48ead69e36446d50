package acp

import (
	"reflect"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/text/clip"
)

// offerCommands gives the editor the skills and commands for its menu, if they have changed.
// It sends one back as a prompt that starts with a slash, and the agent adds the text.
func (c *conversation) offerCommands() {
	c.commandsMu.Lock()
	defer c.commandsMu.Unlock()
	var commands []sdk.AvailableCommand
	for _, s := range c.agent.Instructions().Commands() {
		command := sdk.AvailableCommand{Name: s.Name, Description: s.Help()}
		if s.Hint != "" { // an editor then waits for arguments
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: clip.Line(s.Hint, 100)}}
		}
		commands = append(commands, command)
	}
	if reflect.DeepEqual(commands, c.commands) {
		return
	}
	c.commands = commands
	c.newView(c.life).send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
}
