package acp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

func TestACommandOfTheUsersReachesTheModelAfterALoad(t *testing.T) {
	first, u := start(t, "--mode", "read-only")
	u.Model.SetScript("say noted")
	first.prompt("!echo $((6*7))nd | tee made", "end_turn")
	contains(t, first.shown("tool_call_update", "content"), "42nd")
	contains(t, first.send(sdk.TextBlock("!echo >made"), sdk.ResourceLinkBlock("list", "file://"+u.Dir+"/list.txt")), "takes no file")
	first.prompt("!", "put a command after")
	equal(t, fmt.Sprint(len(u.Model.Requests())), "0")
	first.server.Close()

	e := newEditor(t, u)
	_, err := e.load(first.session, u.Dir)
	equal(t, fmt.Sprint(err), "<nil>")
	e.prompt(" !echo >made", "end_turn")
	contains(t, lastRequest(u), "42nd", "!echo >made")
	equal(t, u.Read("made"), "42nd\n")
}

func TestHooksRunAndAreShownAgainAfterALoad(t *testing.T) {
	first, u := start(t, "--mode", "unbound")
	u.Run("astralis", "settings", "add", "hooks.before-tool", "write: echo no $ASTRALIS_TOOL today; false")
	u.Run("astralis", "settings", "add", "hooks.after-edit", "echo checked an $ASTRALIS_TOOL")
	u.Run("astralis", "settings", "add", "hooks.end-of-turn", "echo $((6*7))nd | tee -a ends")
	first.open()
	first.prompt("fix it", "end_turn")
	contains(t, lastRequest(u), "checked an edit", "no write today")
	contains(t, first.shown("agent_message_chunk", "content.text"), "checked an edit", "42nd")
	first.server.Close()

	e := newEditor(t, u)
	_, err := e.load(first.session, u.Dir)
	contains(t, fmt.Sprint(e.shown("agent_message_chunk", "content.text"), err), "checked an edit", "42nd")
	equal(t, u.Read("ends"), "42nd\n")
}

func TestFetchAsksAboutItsHostOnce(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Tides</h1>") }))
	defer site.Close()
	e, u := start(t)
	u.Model.SetScript(`call fetch {"url":"` + site.URL + `"}
		say done`)
	e.prompt("read it", "end_turn", "allow")
	contains(t, e.asked("0.toolCall.title"), "Let fetch and commands connect to "+site.Listener.Addr().String())
	equal(t, e.shown("tool_call", "kind"), `["fetch"]`)
	contains(t, lastRequest(u), "# Tides")
	e.prompt("read it again", "end_turn")
}
