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
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/tool"
)

const (
	maxName = 64
	maxText = 64 << 10
	// maxMessage is the most that a server may send at once. It has room for an image of 64 MiB in base64.
	maxMessage = 96 << 20
)

// newTool returns a tool that calls one of the server's. It is never Repeatable, since a
// server's own hints are no ground for doing something twice.
func (s *session) newTool(remote *sdk.Tool) (tool.Tool, error) {
	parameters, err := parameters(remote.InputSchema)
	return tool.Tool{
		Name:        toolName(s.name, remote.Name),
		Description: remote.Description,
		Parameters:  parameters,
		ReadOnly:    remote.Annotations != nil && remote.Annotations.ReadOnlyHint,
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			return s.call(ctx, remote.Name, call)
		},
	}, err
}

var illegalInName = regexp.MustCompile(`[^\w-]`)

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

// parameters returns a server's input schema as one that can be checked here.
func parameters(inputSchema any) (json.RawMessage, error) {
	root, ok := inputSchema.(map[string]any)
	if !ok {
		root = map[string]any{}
	}
	if root["type"] == nil {
		root["type"] = "object"
	}
	dropForeignPatterns(root)
	data, err := jsonx.Marshal(root)
	if err != nil {
		return nil, err
	}
	parsed, err := schema.Parse(data)
	if err == nil && !parsed.Object {
		err = errors.New("its arguments are not an object")
	}
	return data, err
}

// dropForeignPatterns removes the regular expressions that Go cannot run, such as
// the lookaheads in zod's email pattern. The server still checks them.
func dropForeignPatterns(node any) {
	switch node := node.(type) {
	case map[string]any:
		if pattern, ok := node["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err != nil {
				delete(node, "pattern")
			}
		}
		for _, child := range node {
			dropForeignPatterns(child)
		}
	case []any:
		for _, child := range node {
			dropForeignPatterns(child)
		}
	}
}

// call makes one call. A result that the server marks as an error becomes one.
func (s *session) call(ctx context.Context, name string, call tool.Call) (tool.Result, error) {
	limit := cmp.Or(s.server.CallTimeout, 10*time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%s gave no result in %v, and may or may not have acted", name, limit))
	defer cancel()
	args := call.Args
	if len(args) == 0 {
		args = json.RawMessage("{}")
	}
	reply, err := s.send(ctx, &sdk.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return tool.Result{}, s.failure(ctx, err)
	}
	result, err := convert(reply)
	result.Text = shorten(result.Text, call.Secrets)
	if reply.IsError {
		err = errors.New(cmp.Or(result.Text, name+" failed and gave no reason"))
		result.Text = ""
	}
	return result, err
}

// send gives up when ctx does, which the SDK cannot while it is writing to a
// server that has stopped reading.
func (s *session) send(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	var reply *sdk.CallToolResult
	done := make(chan error, 1)
	go func() {
		var err error
		reply, err = s.client.CallTool(ctx, params)
		done <- err
	}()
	select {
	case err := <-done:
		return reply, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// convert joins the text of a reply, keeps its images, and names what else it holds.
func convert(reply *sdk.CallToolResult) (result tool.Result, err error) {
	var parts []string
	binary := func(mediaType string, data []byte) {
		if strings.HasPrefix(mediaType, "image/") { // the engine finds the real type, and says if a model can't take it
			result.Images = append(result.Images, tool.Image{MediaType: mediaType, Data: data})
		} else {
			parts = append(parts, fmt.Sprintf("[%d bytes of %s, not shown]", len(data), cmp.Or(mediaType, "binary data")))
		}
	}
	for _, content := range reply.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			result.Images = append(result.Images, tool.Image{MediaType: c.MIMEType, Data: c.Data})
		case *sdk.AudioContent:
			binary(c.MIMEType, c.Data)
		case *sdk.ResourceLink:
			parts = append(parts, fmt.Sprintf("[%s](%s)", c.Name, c.URI))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && r.Blob != nil {
				binary(r.MIMEType, r.Blob)
			} else if r != nil {
				parts = append(parts, r.Text)
			}
		}
	}
	if reply.StructuredContent != nil {
		result.Structured, err = jsonx.Marshal(reply.StructuredContent)
	}
	result.Text = cmp.Or(strings.Join(parts, "\n"), string(result.Structured))
	return result, err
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
