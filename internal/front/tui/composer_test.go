package tui_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestEditingAndHistory(t *testing.T) {
	u := newUser(t, "say ok")
	term := u.chat()
	term.press("héllo 日本x", backspace, ctrlJ, "second 👩‍💻")
	term.see("┃ héllo 日本\n┃ second")
	term.send("", "❯ héllo 日本\n  second", "ok")
	u.lastRequest(`"héllo 日本\nsecond 👩‍💻"`)
	term.settle()
	term.press("draft", up, up)
	term.see("ok", "┃ héllo")
	term.press(down, down)
	term.see("ok", "┃ draft")
	term.press(ctrlC)
	term.settle()
	term.quit()

	term = u.chat()
	term.see("Continuing")
	term.press(up)
	term.see("ok", "┃ héllo")
}

func TestALargePasteIsOnePrompt(t *testing.T) {
	u := newUser(t, "say got it")
	term := u.chat()
	var lines []string
	for i := range 2000 {
		lines = append(lines, fmt.Sprintf("\tline %d é", i))
	}
	for text := "see: \x1b[200~" + strings.Join(lines, "\r") + "\x1b[201~"; text != ""; text = text[min(len(text), 1001):] {
		term.press(text[:min(len(text), 1001)])
	}
	term.see("┃ see: [paste 1: 2000 lines]")
	term.paste(strings.Repeat("x", 1<<20))
	term.see("nothing was pasted")
	term.paste("a\u202eb")
	term.see("[paste 2: 3 characters]")
	if n := len(u.model.Requests()); n != 0 {
		t.Fatalf("%d requests were sent before Enter", n)
	}
	term.send(backspace, "2000 lines in all", "got it")
	u.lastRequest(`"see: ` + strings.ReplaceAll(strings.Join(lines, `\n`), "\t", `\t`) + `"`)
}

func TestFileLookup(t *testing.T) {
	u := newUser(t, "say ok")
	for _, name := range []string{"docs/guide.md", "docs/my guide.md", "node_modules/guide.js", ".hidden/guide.txt", "only.log"} {
		u.write(name, "the text of "+name)
	}
	u.write(".gitignore", "*.log\n")
	term := u.chat()
	term.press("read @guid")
	term.see("┃ read @guid", "❯ docs/guide.md\n  docs/my guide.md")
	term.gone("only.log")
	term.shows("!node_modules", "!.hidden")
	term.until("the menu to catch up", func() bool {
		term.press(tab)
		return strings.Contains(term.text(), "@docs/guide.md")
	})
	term.press("and @only")
	term.see("❯ only.log")
	term.press(esc)
	term.gone("only.log")
	term.send("", "ok")
	u.lastRequest("read @docs/guide.md and @only", "the text of docs/guide.md", "!the text of only.log")
}

func TestTheCommandMenu(t *testing.T) {
	u := newUser(t, "say ok")
	term := u.chat()
	term.press("/ho")
	term.see("❯ /hotkeys")
	term.send("", "Keys", "ctrl+g")
	term.press("/ru", tab, "x")
	term.see("┃ /run x")
	term.press(ctrlC, "/", down, up)
	term.send("", "Commands", "/undo")
	term.send("/undoo", "there is no command /undoo; try /undo")
	term.turn("/etc/hosts is what?", "ok")
}

func TestMessagesQueueDuringARun(t *testing.T) {
	u := newUser(t, `
when first
call bash {"command":"until [ -e go ]; do sleep 0.05; done"}
say one
when
say later`)
	term := u.chat("--mode", "unbound")
	term.send("first", "○ Run")
	term.press("second", altEnter, "thir", altEnter, up, "d", altEnter)
	term.send("/hotkeys", "Keys", "○ Run", "queued: second\n  queued: third")
	u.write("go", "")
	term.see("one", "❯ second", "later", "❯ third", "later")
}

func TestTheExternalEditor(t *testing.T) {
	u := newUser(t, "say ok")
	u.write("my editor", "#!/bin/sh\ntest -t 0 -a -t 1 || exit\nprintf '%s and %s\\r\\n' \"$(cat \"$2\")\" \"$1\" > \"$2\"\n")
	u.env = append(u.env, "EDITOR='./my editor' edited")
	term := u.chat()
	term.press("draft", ctrlG)
	term.see("┃ draft and edited")
	term.send("", "❯ draft and edited", "ok")
	u.lastRequest(`"draft and edited"`)
	u.write("my editor", "#!/bin/sh\necho lost > \"$2\"; exit 3\n")
	term.press("kept", ctrlG)
	term.see("the editor failed", "┃ kept")
}

func TestKeysCanBeRebound(t *testing.T) {
	u := newUser(t, "say ok")
	u.settings(`{"keys":["send=Ctrl+S","newline=enter"]}`)
	term := u.chat()
	term.press("one", enter, "two", "\x13")
	term.see("❯ one\n  two", "ok")

	u.settings(`{"keys":["sned=ctrl+s"]}`)
	term = u.start("astralis")
	term.exits(1)
	term.shows(`no action "sned"`)
}
