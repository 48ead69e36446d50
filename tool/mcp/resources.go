package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/tool"
)

// hasResources reports whether a server lists any resource or template. Many claim them and have none.
func hasResources(ctx context.Context, client *sdk.ClientSession) bool {
	resources, err := client.ListResources(ctx, nil)
	if err == nil && len(resources.Resources) > 0 {
		return true
	}
	templates, err := client.ListResourceTemplates(ctx, nil)
	return err == nil && len(templates.ResourceTemplates) > 0
}

// resourceTools let a model reach the server's resources.
func (k *keeper) resourceTools() []candidate {
	readOnly := &sdk.ToolAnnotations{ReadOnlyHint: true}
	return []candidate{
		k.newTool(&sdk.Tool{
			Name:        "list_resources",
			Description: "List this server's resources (documents and data), and its URI templates.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","description":"List only those that have this text."}}}`),
			Annotations: readOnly,
		}, listResources),
		k.newTool(&sdk.Tool{
			Name:        "read_resource",
			Description: "Read one of this server's resources.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string","description":"A listed URI, or a template with its {blanks} filled in."}},"required":["uri"]}`),
			Annotations: readOnly,
		}, readResource),
	}
}

func listResources(ctx context.Context, client *sdk.ClientSession, args json.RawMessage) (tool.Result, error) {
	var in struct {
		Query string `json:"query"`
	}
	if err := jsonx.Unmarshal(args, &in); err != nil {
		return tool.Result{}, &toolError{err.Error()}
	}
	resources, err := collect(client.Resources(ctx, nil))
	templates, templatesErr := collect(client.ResourceTemplates(ctx, nil))
	if err != nil && (!isAnswer(err) || len(templates) == 0) { // a server may answer only one of the two
		return tool.Result{}, err
	}
	if templatesErr != nil && !isAnswer(templatesErr) {
		return tool.Result{}, templatesErr
	}

	var lines []string
	add := func(uri, name, description string) {
		line := strings.Join(strings.Fields(fmt.Sprintf("%s (%s) %s", uri, name, description)), " ")
		if strings.Contains(strings.ToLower(line), strings.ToLower(in.Query)) {
			lines = append(lines, line)
		}
	}
	for _, t := range templates { // first, since a long list loses its end
		add(t.URITemplate, t.Name, t.Description)
	}
	for _, r := range resources {
		add(r.URI, r.Name, r.Description)
	}
	return tool.Result{Text: cmp.Or(strings.Join(lines, "\n"), "No resource matches.")}, nil
}

func readResource(ctx context.Context, client *sdk.ClientSession, args json.RawMessage) (tool.Result, error) {
	var in struct {
		URI string `json:"uri"`
	}
	if err := jsonx.Unmarshal(args, &in); err != nil {
		return tool.Result{}, &toolError{err.Error()}
	}
	reply, err := client.ReadResource(ctx, &sdk.ReadResourceParams{URI: in.URI})
	if err != nil {
		return tool.Result{}, err
	}
	var contents []sdk.Content
	for _, resource := range reply.Contents {
		contents = append(contents, &sdk.EmbeddedResource{Resource: resource})
	}
	return convert(contents), nil
}
