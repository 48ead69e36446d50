package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/schema/portable"
	"github.com/astralis-go/astralis/tool"
)

const (
	maxName = 64
	maxText = 64 << 10
	// maxMessage is the most that a server may send at once. It has room for an image of 64 MiB in base64.
	maxMessage = 96 << 20

	restartNote = "[This MCP server has restarted, and has lost whatever it held from earlier calls.]"
)

// remoteTool stands for one of the server's own tools. It is never Repeatable, since a
// server's own hints are no ground for doing something twice.
func (k *keeper) remoteTool(remote *sdk.Tool) candidate {
	return k.newTool(remote, func(ctx context.Context, client *sdk.ClientSession, args json.RawMessage) (tool.Result, error) {
		reply, err := client.CallTool(ctx, &sdk.CallToolParams{Name: remote.Name, Arguments: args})
		if err != nil {
			return tool.Result{}, err
		}
		result := convert(reply.Content)
		if reply.StructuredContent != nil {
			result.Structured, err = jsonx.Marshal(reply.StructuredContent)
		}
		result.Text = cmp.Or(result.Text, string(result.Structured))
		if reply.IsError {
			err = &toolError{cmp.Or(result.Text, remote.Name+" failed and gave no reason")}
			result.Text = ""
		}
		return result, err
	})
}

// A sender carries out one call of a tool.
type sender func(ctx context.Context, client *sdk.ClientSession, args json.RawMessage) (tool.Result, error)

func (k *keeper) newTool(described *sdk.Tool, send sender) candidate {
	return candidate{name: described.Name, make: func() (tool.Tool, error) {
		parameters, err := jsonx.Marshal(described.InputSchema)
		if err != nil {
			return tool.Tool{}, err
		}
		parameters, err = portable.Mend(parameters)
		return tool.Tool{
			Name:        toolName(k.name, described.Name),
			Description: described.Description,
			Parameters:  parameters,
			ReadOnly:    described.Annotations != nil && described.Annotations.ReadOnlyHint,
			Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
				return k.call(ctx, described.Name, send, call)
			},
		}, err
	}}
}

// call makes one call. A result that the server marks as an error becomes one.
func (k *keeper) call(ctx context.Context, name string, send sender, call tool.Call) (tool.Result, error) {
	args := call.Args
	if len(args) == 0 {
		args = json.RawMessage("{}")
	}
	result, err := k.do(ctx, request{name, func(ctx context.Context, client *sdk.ClientSession) (tool.Result, error) {
		return send(ctx, client, args)
	}})
	result.Text = shorten(result.Text, call.Secrets)
	if reported, ok := errors.AsType[*toolError](err); ok {
		err = &toolError{shorten(reported.text, call.Secrets)}
	}
	if ctx.Err() == nil && k.takeRestart() {
		result, err = withNote(result, err, restartNote)
	}
	if reported, ok := errors.AsType[*toolError](err); ok {
		err = errors.New(reported.text) // a journal keeps the name of an error's type
	}
	return result, err
}

var illegalInName = regexp.MustCompile(`[^\w-]`)

// ToolPrefix returns how the name of each of a server's tools begins.
func ToolPrefix(server string) string {
	prefix := illegalInName.ReplaceAllString("mcp__"+server+"__", "_")
	return prefix[:min(len(prefix), maxName-len("_12345678"))]
}

// toolName returns the name that a model sees. It depends on no other tool, so a rule keeps
// its meaning as servers change.
func toolName(server, remote string) string {
	name := "mcp__" + server + "__" + remote
	legal := illegalInName.ReplaceAllString(name, "_")
	if ambiguous := strings.Contains(server+"_", "__"); legal == name && len(name) <= maxName && !ambiguous {
		return name
	}
	sum := sha256.Sum256([]byte(server + "\x00" + remote))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return legal[:min(len(legal), maxName-len(suffix))] + suffix
}

// shorten cuts a long text, but not in the middle of a secret.
func shorten(text string, secrets []string) string {
	if len(text) <= maxText {
		return text
	}
	_, end := redact.Widen(secrets, text, 0, maxText)
	kept := text[:end]
	return fmt.Sprintf("%s\n[%d bytes left out; ask for less]", strings.ToValidUTF8(kept, ""), len(text)-len(kept))
}
