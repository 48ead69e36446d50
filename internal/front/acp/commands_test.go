package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/dev/clitest"
)

func writeFile(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

const fixCommand = "---\ndescription: Fix an issue\nargument-hint: [number]\n---\nFix <$ARGUMENTS> now."

func TestCommandsAreOfferedOnceTheEditorKnowsTheSession(t *testing.T) {
	u := clitest.NewUser(t, "say done")
	writeFile(t, u.Dir, ".claude/commands/fix.md", fixCommand)
	server := u.Serve("acp")
	server.Send(`{"jsonrpc":"2.0","id":1,"method":"session/new","params":{"mcpServers":[],"cwd":` + asJSON(u.Dir) + `}}`)
	id := server.Receive().Get("result.sessionId").Raw
	contains(t, server.Receive().Get("params").Raw, `"sessionId":`+id, `"available_commands_update"`,
		`{"description":"(project) Fix an issue","input":{"hint":"[number]"},"name":"fix"}`)
}

func TestACommandTakesWhatWasTypedAndNotWhatWasAttached(t *testing.T) {
	u := clitest.NewUser(t, "say done")
	writeFile(t, u.Dir, ".claude/commands/fix.md", fixCommand)
	e := newEditor(t, u)
	e.open()
	file := sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: "file:///a.go", Text: "package attached"}}
	equal(t, e.send(sdk.TextBlock("/fix 12"), sdk.ResourceBlock(file)), "end_turn")
	request := string(u.Model.Requests()[0])
	contains(t, request, "Fix <12 /a.go> now.")
	equal(t, asJSON(strings.Count(request, "package attached")), "1")

	writeFile(t, u.Dir, ".claude/commands/ship.md", "Ship it.")
	e.prompt("/ship", "end_turn")
	contains(t, e.shown("available_commands_update", "availableCommands.#.name"), `"undo"`, `"init","review","fix","ship"]]`)
	e.prompt("again", "end_turn")
	equal(t, e.shown("available_commands_update", "availableCommands"), `[]`)
}

func TestPersonalFilesAreOfferedOnce(t *testing.T) {
	u := clitest.NewUser(t, "say done")
	writeFile(t, u.Home, ".claude/CLAUDE.md", "My private notes.")
	e := newEditor(t, u)
	e.open()
	e.prompt("first", "end_turn")
	contains(t, e.shown("agent_message_chunk", "content.text"), "~/.claude/CLAUDE.md", "personal-files all")
	e.open()
	e.prompt("second", "end_turn")
	if shown := e.shown("agent_message_chunk", "content.text"); strings.Contains(shown, "personal-files") {
		t.Errorf("they were offered again: %s", shown)
	}
	if request := u.Model.Requests()[0]; strings.Contains(string(request), "private notes") {
		t.Errorf("they were sent: %s", request)
	}
}
