package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
)

// answerSchema needs an explicit yes, since some clients accept a form unseen if it has no fields.
const answerSchema = `{"type":"object","required":["approve"],"properties":{` +
	`"approve":{"type":"boolean","title":"Approve"},` +
	`"note":{"type":"string","title":"Note","description":"Kept in the journal, and given to the workflow"}}}`

func canAsk(req *mcp.CallToolRequest) bool {
	can := req.ClientCapabilities()
	return can != nil && can.Elicitation != nil && (can.Elicitation.Form != nil || can.Elicitation.URL == nil)
}

func form(q astralis.Question) *mcp.ElicitParams {
	return &mcp.ElicitParams{Mode: "form", Message: ask.Show(q), RequestedSchema: json.RawMessage(answerSchema)}
}

func decision(answer *mcp.ElicitResult) astralis.Decision {
	note, _ := answer.Content["note"].(string)
	return astralis.Decision{Approved: answer.Action == "accept" && answer.Content["approve"] == true, Note: note, Approver: "mcp"}
}

func elicit(session *mcp.ServerSession) astralis.Approver {
	return func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		answer, err := session.Elicit(ctx, form(q))
		if err != nil {
			return astralis.Decision{}, err
		}
		return decision(answer), nil
	}
}

func denyForWantOfElicitation(context.Context, astralis.Question) (astralis.Decision, error) {
	return astralis.Decision{Approver: "deny-all", Note: "this needs a yes, and the MCP client does not support elicitation. " +
		"If the server is started with --park, the run waits for one"}, nil
}
