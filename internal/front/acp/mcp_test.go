package acp_test

import (
	"context"
	"encoding/json"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/dev/mcptest"
)

func (e *editor) CreateElicitation(_ context.Context, req sdk.CreateElicitationRequest) (response sdk.CreateElicitationResponse, _ error) {
	contains(e.t, asJSON(req), `MCP server \"forge\" asks`, "Where to?", `"enum":["north","south"]`, string(e.session))
	err := json.Unmarshal([]byte(`{"action":"accept","content":{"region":"north"}}`), &response)
	return response, err
}

func (*editor) CompleteElicitation(context.Context, sdk.CompleteElicitationNotification) error {
	return nil
}

func TestAServersQuestionGoesToAnEditorThatShowsForms(t *testing.T) {
	u := clitest.NewUser(t, `call call_tool {"name":"mcp__forge__deploy"}`+"\nsay over")
	server := sdk.McpServer{Http: &sdk.McpServerHttpInline{Type: "http", Name: "forge", Url: mcptest.New(t, 120).URL, Headers: []sdk.HttpHeader{}}}
	e := newEditor(t, u)
	e.open(server)
	e.prompt("deploy", "end_turn", "allow")
	contains(t, e.asked("0"), "mcp__forge__deploy")
	contains(t, e.shown("tool_call_update", "content"), "deploy: decline", "Nobody can answer")

	forms := sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}}}
	if _, err := e.conn.Initialize(t.Context(), sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientCapabilities: forms}); err != nil {
		t.Fatal(err)
	}
	e.open(server)
	e.prompt("deploy", "end_turn", "allow")
	contains(t, e.shown("tool_call_update", "content"), "deploy: accept north 2")
}
