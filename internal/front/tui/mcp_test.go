package tui_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/mcptest"
)

// withServers returns the flags for a config that has the given entries, in a mode that calls their tools unasked.
func (u *user) withServers(entries string) []string {
	u.write("mine.json", strings.Replace(u.model.Config(), "{", `{"mcpServers":{`+entries+`},`, 1))
	return []string{"--config", "mine.json", "--mode", "unbound"}
}

func forge(s *mcptest.Server) string { return fmt.Sprintf(`"forge":{"url":%q}`, s.URL) }

func TestASlowServerHoldsNothingUp(t *testing.T) {
	u := newUser(t, `when Review
say reviewed
when issues
call call_tool {"name":"mcp__forge__list_issue","arguments":{"repo":"a/b"}}
say listed
when hi
say hello`)
	server := mcptest.Held(t, 3)
	term := u.chat(u.withServers(forge(server) + `,"broken":{"command":"false"},"off":{"command":"false","disabled":true}`)...)
	term.see(`MCP server "broken"`)
	term.turn("hi", "hello")
	u.lastRequest("forge is still starting", "broken is not available")
	term.send("/mcp", "broken", "failed", "forge", "starting", "off", "disabled")

	term.send("/forge:review main.go", "Starting forge")
	server.Open()
	term.see("Review <main.go> for <>.", "reviewed")
	term.turn("issues", "mcp__forge__list_issue", "listed")
	u.lastRequest("did list_issue", "Its own text, not the user's: Search before")
	term.send("/mcp forge", "ready, with 4 tools and 1 prompt", "mcp__forge__create_issue", "/forge:review")
	term.send("/mcp reconnect forge", "forge is ready")
	term.send("/mcp reconnect off", "off was never started")
	term.send("/mcp nothing", "use /mcp NAME", "broken, forge, off")
	term.quit()
}

func TestAServerThatAwaitsTrustIsListed(t *testing.T) {
	u := newUser(t, "say ok")
	u.write(".mcp.json", `{"theirs":{"command":"false"}}`)
	term := u.start("astralis", u.withServers("")...)
	term.see("Trust this project?", asking)
	term.send("no", "Not trusted")
	term.settle()
	term.send("/mcp", "theirs", "awaits trust")
	term.quit()
}

func TestAPromptTakesArguments(t *testing.T) {
	u := newUser(t, "say ok")
	term := u.chat(u.withServers(forge(mcptest.New(t, 0)))...)
	for typed, want := range map[string]string{
		`a.go speed and size`:     "Review <a.go> for <speed and size>.",
		`"my file.go" it's slow`:  "Review <my file.go> for <it's slow>.",
		`focus='x y' FILE=b.go`:   "Review <b.go> for <x y>.",
		`x=1.go focus=a=b or not`: "Review <x=1.go> for <a=b or not>.",
	} {
		term.send("/forge:review "+typed, want, "ok")
		term.settle()
	}
	term.send("/forge:review focus=style", "? file", asking)
	term.send("c.go", "Review <c.go> for <style>.")
	term.settle()
	term.quit()
}

func TestAServersQuestionReachesTheUser(t *testing.T) {
	u := newUser(t, "call mcp__forge__deploy {}\nsay over")
	flags := u.withServers(forge(mcptest.New(t, 0)))
	fillIn := func(term *terminal) {
		term.see(`The MCP server "forge" asks`, `Where to?\x1b[2J`, asking)
		term.send("yes", "? region (north, south)", asking)
		term.send("east", "choose from north, south", asking)
		term.send("south", "? count (a whole number; empty for 2)", asking)
		term.send("", "over")
		u.lastRequest("deploy: accept south 2")
	}

	term := u.chat(flags...)
	term.send("deploy")
	fillIn(term)
	term.settle()
	term.send("again", "again", "Where to?", asking)
	term.send("no", "again", "over")
	u.lastRequest("deploy: decline", "the user chose not to answer")
	term.quit()

	term = u.start("astralis", append([]string{"run", "deploy it"}, flags...)...)
	fillIn(term)
	term.exits(0)

	term = u.start("astralis", append([]string{"run", "deploy it", "--show-context"}, flags...)...) // which shows lines of a log
	term.see(`The MCP server "forge" asks`, `Where to?\x1b[2J`, "Type no to decline")
	term.send("yes", "region (north, south):")
	term.send("north", "empty for 2):")
	term.send("5", "over")
	u.lastRequest("deploy: accept north 5")
	term.exits(0)
}

func TestLoggingInToAServer(t *testing.T) {
	u := newUser(t, `call call_tool {"name":"mcp__forge__get_issue","arguments":{"repo":"a/b"}}
call read {"path":"leak.txt"}
say over`)
	u.width = 500 // the link is on one row
	u.write("leak.txt", "first "+mcptest.Token(1)+"\nrefreshed "+mcptest.Token(2))
	term := u.chat(u.withServers(forge(mcptest.WithLogin(t, 1)))...)
	term.see("astralis mcp login forge")
	term.send("/mcp", "forge", "needs login")
	term.send("/mcp login", "open this link", "/agree?", "Waiting for the browser")
	page, err := http.Get(regexp.MustCompile(`http://\S+/agree\?\S+`).FindString(term.text()))
	check(t, err)
	check(t, page.Body.Close())
	term.see("forge is ready")
	term.turn("go", "over")
	u.lastRequest("did get_issue", "refreshed ", "!"+mcptest.Token(1), "!"+mcptest.Token(2))
	term.quit()
}
