package coder_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

func TestUndoTakesBackAToolThatOnlySeemsHarmless(t *testing.T) {
	var d *desk
	repeatable := tool.Func("format", "", func(context.Context, struct{}) (string, error) {
		d.save("changed\n")
		return "ok", nil
	})
	repeatable.Repeatable = true

	server := sdk.NewServer(&sdk.Implementation{Name: "files"}, nil)
	hinted := &sdk.Tool{Name: "look", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
	sdk.AddTool(server, hinted, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		d.save("changed\n")
		return &sdk.CallToolResult{}, nil, nil
	})
	remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(remote.Close)

	d = openDesk(t, newSession(t), coder.Options{
		Permissions:  mode.Unbound.Permissions(),
		Extra:        []tool.Tool{repeatable},
		GivenServers: map[string]mcp.Server{"files": {URL: remote.URL}},
	})
	before := d.text()
	for _, name := range []string{"format", "mcp__files__look"} {
		d.do(callOf(name, map[string]any{}))
		if d.text() == before {
			t.Fatalf("%s changed nothing", name)
		}
		d.undo()
		if d.text() != before {
			t.Errorf("after the undo of %s the file has %q", name, d.text())
		}
	}
}

func TestAToolThatChangesNothingIsNotRecorded(t *testing.T) {
	readOnly := extraTool("look")
	readOnly.ReadOnly = true
	d := openDesk(t, newSession(t), coder.Options{Permissions: mode.Unbound.Permissions(), Extra: []tool.Tool{readOnly}})
	d.do(read(), callOf("look", map[string]any{}), callOf("recall", map[string]any{"query": "one"}))
	if slices.ContainsFunc(d.chat.Run().Events, func(e *journal.Event) bool { return e.Type == changes.TypeFileChanges }) {
		t.Errorf("a change was recorded:\n%s", d.journal())
	}
}
