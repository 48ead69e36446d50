package acp_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
)

func TestAHostIsAskedAboutUnderTheCallThatWantsIt(t *testing.T) {
	need.Program(t, "curl")
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	e, u := start(t)
	if usualMode(u) != "sandboxed" {
		need.Missing(t, "there is no working sandbox")
	}
	u.Model.SetScript(`call bash {"command":"curl -s --noproxy '' ` + site.URL + ` >page"}
		say done`)
	e.prompt("fetch it", "end_turn", "allow-always")
	contains(t, e.asked("0.toolCall.title"), "Let commands connect to "+site.Listener.Addr().String(), "curl")
	equal(t, e.asked("#.toolCall.toolCallId"), e.shown("tool_call", "toolCallId"))
	contains(t, u.Read("page"), "404")
	contains(t, u.Run("astralis", "settings", "--json"), "allowHosts")
}
