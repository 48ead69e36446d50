package mcp

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/tool"
)

// A Prompt is a message that a server writes for a person to send to a model.
type Prompt struct {
	Name        string
	Description string
	Arguments   []PromptArgument
}

// A PromptArgument is a blank in a [Prompt].
type PromptArgument struct {
	Name        string
	Description string
	Required    bool
}

// Prompt fills in one of a server's prompts, and returns the text and images of its messages.
func (c *Connection) Prompt(ctx context.Context, server, name string, args map[string]string) (tool.Result, error) {
	k := c.keeper(server)
	if k == nil {
		return tool.Result{}, fmt.Errorf("there is no MCP server %q", server)
	}
	return k.do(ctx, request{name, func(ctx context.Context, client *sdk.ClientSession) (tool.Result, error) {
		reply, err := client.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: args})
		if err != nil {
			return tool.Result{}, err
		}
		var contents []sdk.Content
		for _, message := range reply.Messages {
			if message != nil {
				contents = append(contents, message.Content)
			}
		}
		return convert(contents), nil
	}})
}

func listPrompts(ctx context.Context, client *sdk.ClientSession) ([]Prompt, error) {
	listed, err := collect(client.Prompts(ctx, nil))
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code == jsonrpc.CodeMethodNotFound {
		return nil, nil // many servers claim prompts and have no code for them
	}
	var prompts []Prompt
	for _, remote := range listed {
		prompt := Prompt{Name: remote.Name, Description: remote.Description}
		for _, arg := range remote.Arguments {
			if arg != nil {
				prompt.Arguments = append(prompt.Arguments, PromptArgument{arg.Name, arg.Description, arg.Required})
			}
		}
		prompts = append(prompts, prompt)
	}
	return prompts, err
}
