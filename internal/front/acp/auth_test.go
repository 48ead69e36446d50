package acp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/dev/chatgpttest"
	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

func (e *editor) tryToOpen() string {
	s, err := e.conn.NewSession(e.t.Context(), sdk.NewSessionRequest{Cwd: e.user.Dir, McpServers: []sdk.McpServer{}})
	e.session = s.SessionId
	return fmt.Sprint(chosen(s.ConfigOptions), err)
}

func (e *editor) authenticate(method sdk.AuthMethodId) string {
	_, err := e.conn.Authenticate(e.t.Context(), sdk.AuthenticateRequest{MethodId: method})
	return fmt.Sprint(err)
}

// withBrowser gives a user a browser that only writes its page's address to the file that it returns.
func withBrowser(t *testing.T, u *clitest.User) (visited string) {
	bin := t.TempDir()
	visited = filepath.Join(bin, "visited")
	for _, name := range []string{"xdg-open", "open"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho \"$1\" >'"+visited+"'\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	u.Env = append(u.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	return visited
}

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	server := chatgpttest.NewServer()
	defer server.Close()
	u := clitest.NewBareUser(t, chatgpt.ServerVariable+"="+server.URL)
	visited := withBrowser(t, u)
	e := newEditor(t, u)
	contains(t, e.tryToOpen(), "-32000", "no model is set up")
	contains(t, e.authenticate("password"), "-32602")

	outcome := make(chan string)
	go func() { outcome <- e.authenticate("chatgpt") }()
	var link []byte
	clitest.Eventually(func() bool {
		link, _ = os.ReadFile(visited)
		return strings.HasSuffix(string(link), "\n")
	})
	equal(t, fmt.Sprint(chatgpttest.Browse(strings.TrimSpace(string(link)))), "<nil>")
	equal(t, <-outcome, "<nil>")
	contains(t, e.tryToOpen(), "chatgpt/"+chatgpttest.Model)
	e.prompt("say hello", "end_turn")

	_, err := e.conn.Logout(t.Context(), sdk.LogoutRequest{})
	equal(t, fmt.Sprint(err), "<nil>")
	e.prompt("say hello", "-32000")
	contains(t, e.tryToOpen(), "-32000")
}

func TestAModelThatIsSetUpLaterIsFound(t *testing.T) {
	t.Parallel()
	u := clitest.NewBareUser(t)
	e := newEditor(t, u)
	contains(t, e.tryToOpen(), "-32000")
	model := clitest.NewModel("status 401 that key is wrong")
	defer model.Close()
	equal(t, fmt.Sprint(model.Use(u.Home)), "<nil>")
	equal(t, e.authenticate("own-model"), "<nil>")
	contains(t, e.tryToOpen(), "fake/m")
	e.prompt("hello", "-32000")
}

func TestATerminalIsOfferedOnlyToAnEditorThatHasOne(t *testing.T) {
	e, _ := start(t)
	for hasTerminal, want := range map[bool]string{
		false: `[["chatgpt"],["own-model"]]`,
		true:  `[["chatgpt"],["chatgpt-terminal",["--login"]],["own-model"]]`,
	} {
		hello, err := e.conn.Initialize(t.Context(), sdk.InitializeRequest{
			ProtocolVersion: sdk.ProtocolVersionNumber, ClientCapabilities: sdk.ClientCapabilities{Auth: sdk.AuthCapabilities{Terminal: hasTerminal}},
		})
		equal(t, fmt.Sprint(gjson.Get(asJSON(hello), "authMethods.#.[id,args]").Raw, err), want+"<nil>")
	}
}
