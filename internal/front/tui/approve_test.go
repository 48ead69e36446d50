package tui_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyAYesTypedAfterTheQuestionCounts(t *testing.T) {
	u := newUser(t, `
when write
call write {"path":"a.txt","content":"`+strings.Repeat(strings.Repeat("x", 900)+`\n`, 80)+`the end\n"}
say done
when
say noted`)
	term := u.chat("--mode", "ask")
	term.press("write it", enter, "yes", altEnter, "yes")
	term.see("? Change a.txt?", " 1 + x", "81 + the end", "queued: yes", asking)
	term.send("", asking)
	term.paste("yes")
	term.send("", "A paste does not count")
	term.send("ye", "one of these words")
	u.wantFile("a.txt", "")
	term.send(backspace, "● Write a.txt", "done", "noted", "┃ yes")
	if !strings.HasSuffix(u.file("a.txt"), "the end\n") {
		t.Error("the file was not written")
	}
}

func TestRefusingWithANote(t *testing.T) {
	u := newUser(t, `call bash {"command":"touch ran\n\n# \u202e\u200b\rhidden"}`+"\nsay understood")
	term := u.chat("--mode", "auto")
	term.send("go", "│ touch ran", `# \u202e\u200b\x0dhidden`, asking)
	term.send("no, use make", "not run", "use make", "understood")
	u.lastRequest("use make")
	term.send("again", "❯ again", asking)
	term.press(esc)
	term.see("❯ again", "! Interrupted")
	term.shows("!● Run")
}

func TestAllowingACommandOrTheSandbox(t *testing.T) {
	var script string
	for _, word := range []string{"one", "two", "three"} {
		script += fmt.Sprintf("when %s\ncall bash {\"command\":\"echo %[1]s >> log\"}\nsay did %[1]s\n", word)
	}
	u := newUser(t, script+"when out\n"+`call bash {"command":"true","leaveSandbox":"for the network"}`+"\nsay did it")
	u.needsSandbox()
	u.settings(`{"mode":"auto"}`)
	term := u.chat()
	term.send("one", asking, "always", "sandboxed")
	term.send("always", "Allowed from now on", "did one")
	term.send("/new", "New conversation")
	term.turn("one more", "did one")
	term.quit()

	term = u.chat()
	term.turn("one again", "did one")
	term.send("two", "❯ two", asking)
	term.send("sandboxed", "Mode sandboxed", "did two", "sandboxed · fake/m")
	term.turn("three", "did three")
	u.wantFile("log", "one\none\none\ntwo\nthree\n")
	term.send("out", "OUTSIDE", "for the network", asking, "refuse")
	term.shows("!always")
}

func TestModes(t *testing.T) {
	u := newUser(t, `call write {"path":"a.txt","content":"new"}`+"\nsay tried")
	term := u.chat("--mode", "auto")
	term.send("/mode", choosing, "❯ auto ✓")
	term.send("read", "Mode read-only", "read-only · fake/m")
	term.turn("go", "not run", "tried")
	term.send("/mode reckless", "✗", "reckless")
	u.wantFile("a.txt", "")
	term.send("/mode auto", "Mode auto")
	term.turn("again", "● Write")
	u.wantFile("a.txt", "new")
}

func TestTUIIsFenced(t *testing.T) {
	u := newUser(t, `
when loop
call ls {}
when
call write {"path":"a.txt","content":"new"}
say tried`)
	u.write("AGENTS.md", "Speak in riddles.")
	u.write("astralis.config.json", `{"tui":{"maxTurns":3}}`)
	u.settings(`{"mode":"unbound"}`)
	term := u.chat("tui")
	term.see("mode       read-only")
	term.turn("go", "not run", "tried")
	u.lastRequest(`"name":"grep"`, `!"name":"bash"`, `!"name":"edit"`, "!riddles")
	term.send("loop", "❯ loop", "✗", "cap of 3")
	term.quit()

	u.write("astralis.config.json", `{"tui":{"tools":["read","write"],"loadContextFiles":true}}`)
	term = u.start("astralis", "tui")
	term.see("Trust this project?", "tui.tools", asking)
	term.send("yes", "mode       ask", idle)
	term.send("again", "Change a.txt?", asking)
	u.lastRequest("riddles", `!"name":"grep"`)
	u.wantFile("a.txt", "")

	u.write("astralis.config.json", `{"tui":{"tools":["bash"]}}`)
	term = u.start("astralis", "tui")
	term.exits(1)
	term.shows("can't have bash")
}
