package tui_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

// What a terminal sends as its window loses and gains the focus, and the key for a search.
const blur, focus, ctrlR = "\x1b[O", "\x1b[I", "\x12"

// wrote waits until the process has written a sequence.
func (term *terminal) wrote(sequence string) {
	term.t.Helper()
	term.until(ansi.Strip(sequence)+" to be written", func() bool { return strings.Contains(term.raw(), sequence) })
}

// bells counts those that have rung, and not those that end a sequence.
func (term *terminal) bells() int { return strings.Count(ansi.Strip(term.raw()), "\a") }

const editThenSay = `
when edit
wait 200 && call write {"path":"a.txt","content":"a"}
wait 200 && say edited
when
say hello`

func TestAUserWhoIsAwayIsCalled(t *testing.T) {
	u := newUser(t, editThenSay)
	u.dir = filepath.Join(u.dir, "odd\a\x1b]name")
	check(t, os.Mkdir(u.dir, 0o700))
	u.env = append(u.env, "TERM_PROGRAM=WezTerm")
	const place = ` · odd\x07\x1b]name`
	term := u.chat("--mode", "ask")
	term.press(focus)
	term.turn("hi", "hello")
	term.wrote(ansi.SetWindowTitle("astralis" + place))
	if n := term.bells(); n != 0 {
		t.Errorf("%d bells rang for a user who was looking", n)
	}

	term.press("edit", enter, blur)
	term.wrote(ansi.SetWindowTitle("question" + place))
	term.wrote("\x1b]777;notify;astralis" + place + ";Change a.txt?")
	term.see(asking)
	term.press("Y", enter, blur)
	term.wrote(ansi.SetWindowTitle("done" + place))
	term.quit()
	u.wantFile("a.txt", "a")
	if n := term.bells(); n != 2 {
		t.Errorf("%d bells rang for a question and the end of a turn", n)
	}
	if !strings.Contains(term.raw(), "\x1b[23;0t") {
		t.Error("the window's title was not given back")
	}
}

func TestQuietLeavesOnlyTheTitle(t *testing.T) {
	u := newUser(t, "wait 200 && say hello")
	u.settings(`{"quiet":true}`)
	u.env = append(u.env, "TERM_PROGRAM=WezTerm")
	term := u.chat()
	term.press("hi", enter, blur)
	term.wrote(ansi.SetWindowTitle("done · work"))
	term.quit()
	if term.bells() > 0 || strings.Contains(term.raw(), "]777;") {
		t.Errorf("it called the user: %q", term.raw())
	}
}

// By default, tmux reports the focus when a client attaches, and never its move to another window.
func TestInTmuxAUserWhoHasNotTypedIsAway(t *testing.T) {
	u := newUser(t, "wait 5100 && say hello")
	u.env = append(u.env, "TERM=tmux-256color")
	term := u.chat()
	term.press(focus, "hi", enter)
	term.wrote(ansi.SetWindowTitle("done · work"))
	if n := term.bells(); n != 1 {
		t.Errorf("%d bells rang for the end of a turn", n)
	}
}

func TestInTmuxAnEarlyQuestionRingsOnceTheUserIsAway(t *testing.T) {
	u := newUser(t, editThenSay)
	u.env = append(u.env, "TERM=tmux-256color")
	term := u.chat("--mode", "ask")
	term.send("edit", asking)
	term.until("the bell", func() bool { return term.bells() == 1 })
}

func TestATaskCallsItsUserToo(t *testing.T) {
	term := newUser(t, editThenSay).start("astralis", "run", "edit it", "--mode", "ask")
	term.see(asking)
	before := term.bells() // a slow start counts as being away
	term.press(focus, "y", enter, blur)
	term.exits(0)
	if n := term.bells() - before; n != 1 {
		t.Errorf("%d bells rang for the end of a task", n)
	}
}

func TestTwoQuickInterruptsOnlyStopTheRun(t *testing.T) {
	term := newUser(t, "when think\nhang\nwhen\nsay still here").chat()
	term.send("think", "esc to stop")
	term.press(ctrlC, ctrlC)
	term.see("! Interrupted", "again to exit")
	term.turn("hello", "still here")
	term.press(ctrlC, ctrlC)
	term.exits(0)
}

func TestTheStatusLineFollowsTheBranch(t *testing.T) {
	u := newUser(t, "say hello")
	u.write(".git/HEAD", "ref: refs/heads/fix/the-\x1bbug\n")
	term := u.chat()
	term.see(`on fix/the-\x1bbug`)
	u.write(".git/HEAD", strings.Repeat("abcd", 10)+"\n")
	term.press(blur, focus)
	term.see("on abcdabc")
}

func TestSearchingWhatWasSaid(t *testing.T) {
	u := newUser(t, "when parser\nsay Look at the Lexer first.\nwhen\nsay fine")
	term := u.chat()
	term.turn("mend the parser", "Lexer")
	term.send("/new")
	term.turn("write a poem", "fine")
	term.quit()

	term = u.chat()
	term.press("a draft", ctrlR, "PARSER mend")
	term.see("Search your messages", "❯ mend the parser")
	term.press(enter)
	term.see("┃ mend the parser")
	term.press(up)
	term.see("┃ a draft")

	term.send(ctrlC+"/sessions no such words", "no conversation here has")
	term.send("/sessions lexer", "Choose a conversation", "❯ mend the parser", "│ Look at the Lexer")
	term.send("")
	term.turn("and now", "fine")
	u.lastRequest("mend the parser", "!poem")
}

func TestCodeCopiesWhole(t *testing.T) {
	line := "echo " + strings.Repeat("long", 50)
	u := newUser(t, "say Run:\\n```\\n\t"+line+"\\n```")
	term := u.chat()
	term.send("/copy", "no reply to copy")
	term.turn("how", "Run:")
	term.wrote(line) // in one piece, for the terminal to wrap
	term.send("/copy 2", "has 1 code block")
	term.send("/copy 1", "code block 1 of 1")
	term.wrote("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte("\t"+line)))

	u.write("../bin/wl-copy", "#!/bin/sh\ncat > copied\n")
	u.write("bin/wl-copy", "#!/bin/sh\necho x > planted\n")
	path := []string{filepath.Join(u.dir, "bin"), filepath.Join(u.home, "bin"), os.Getenv("PATH")}
	u.env = append(u.env, "WAYLAND_DISPLAY=none", "PATH="+strings.Join(path, ":"))
	term.quit()
	u.chat().send("/copy", "Copied the last reply, 4 lines")
	u.wantFile("copied", "Run:\n```\n\t"+line+"\n```")
	u.wantFile("planted", "")
}
