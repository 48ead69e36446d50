package acp

import (
	"context"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/tool/mcp"
)

// answerServer puts an MCP server's question to the editor's user, as a form.
func (c *conversation) answerServer(ctx context.Context, q mcp.Question) (answer mcp.Answer, _ error) {
	asked, _ := ask.ServerQuestion(q)
	form := &sdk.CreateElicitationForm{Mode: "form", Message: asked.Question + "\n" + asked.Details, Session: &sdk.ElicitationSessionScope{SessionId: c.id}}
	if err := recode(schemaOf(q.Fields), &form.RequestedSchema); err != nil {
		return answer, err
	}
	response, err := c.conn.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: form})
	switch {
	case err != nil:
	case response.Accept != nil:
		answer.Action = mcp.Accept
		err = recode(response.Accept.Content, &answer.Values)
	case response.Decline != nil:
		answer.Action = mcp.Decline
	default:
		answer.Action = mcp.Cancel
	}
	return answer, err
}

// A formSchema is the JSON Schema of a form, or of a part of one.
type formSchema struct {
	Type        string                `json:"type"`
	Title       string                `json:"title,omitempty"`
	Description string                `json:"description,omitempty"`
	Default     json.RawMessage       `json:"default,omitzero"`
	Enum        []string              `json:"enum,omitempty"`
	Items       *formSchema           `json:"items,omitempty"`
	Properties  map[string]formSchema `json:"properties,omitzero"`
	Required    []string              `json:"required,omitempty"`
}

func schemaOf(fields []mcp.Field) formSchema {
	form := formSchema{Type: "object", Properties: map[string]formSchema{}}
	for _, field := range fields {
		property := formSchema{Type: field.Type, Title: field.Title, Description: field.Description, Default: field.Default}
		if field.Type == "array" {
			property.Items = &formSchema{Type: "string", Enum: field.Choices}
		} else {
			property.Enum = field.Choices
		}
		form.Properties[field.Name] = property
		if field.Required {
			form.Required = append(form.Required, field.Name)
		}
	}
	return form
}

// recode converts between our types and the SDK's unions, by way of JSON.
func recode(from, to any) error {
	data, err := jsonx.Marshal(from)
	if err != nil {
		return err
	}
	return jsonx.Unmarshal(data, to)
}
