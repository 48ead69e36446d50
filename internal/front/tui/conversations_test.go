package tui_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/chatgpttest"
)

func TestACrashInAToolLosesNothing(t *testing.T) {
	u := newUser(t, "when work\n"+`call bash {"command":"echo $((6*7)); sleep 600"}`+"\nwhen\nsay ok")
	term := u.chat("--mode", "unbound")
	term.turn("remember pears", "ok")
	term.send("work", "│ 42")
	term.signal(syscall.SIGKILL)
	journals, _ := filepath.Glob(u.home + "/.local/state/astralis/runs/*/*/journal.jsonl")
	f, err := os.OpenFile(journals[0], os.O_APPEND|os.O_WRONLY, 0)
	check(t, err)
	_, err = f.WriteString(`{"seq":99,"ts`)
	check(t, err)
	check(t, f.Close())

	term = u.chat()
	term.see("cut short", "Continuing “remember pears”, 2 turns", "❯ work", "interrupted, outcome unknown", "220 tokens")
	term.turn("go on", "ok")
	u.lastRequest("remember pears", "outcome unknown")
}

func TestTwoTerminalsAndSwitching(t *testing.T) {
	u := newUser(t, "say ok")
	first := u.chat()
	first.turn("apples", "ok")
	second := u.chat()
	second.see("open in another terminal")
	second.turn("pears", "ok")
	u.lastRequest("!apples")
	first.turn("more", "ok")
	u.lastRequest("apples", "!pears")
	second.send("/sessions", choosing, "apples", "2 turns", "pears ✓", "1 turn")
	second.send("appl", "✗ that conversation is open in another terminal")
	first.quit()

	second.send("/new", "New conversation")
	second.turn("plums", "ok")
	u.lastRequest("!pears")
	second.send("/resume", choosing)
	second.send("appl", "Continuing “apples”, 2 turns", "❯ more")
	second.quit()
	u.chat().see("Continuing “apples”")
}

func TestUndoTakesBackFilesAndMessages(t *testing.T) {
	u := newUser(t, `
when make
call write {"path":"a.txt","content":"made\n"}
say ok
when wreck
call bash {"command":"rm a.txt; echo junk > b.txt"}
say ok
when
say ok`)
	term := u.chat("--mode", "unbound")
	term.send("/undo", "no turn to undo")
	term.turn("make it", "ok")
	term.turn("wreck it", "2 files changed")
	u.write("mine.txt", "mine")
	term.send("/redo", "nothing to redo")
	term.send("/undo", "would remove  b.txt *", asking)
	term.send("no", "Nothing was undone")
	u.wantFile("b.txt", "junk\n")
	term.send("/undo", "Nothing was undone", asking)
	term.send("yes", "Took back “wreck it”", "restored a.txt", "removed  b.txt")
	term.send("/redo", "Brought back “wreck it”")
	u.wantFile("a.txt", "")
	u.wantFile("b.txt", "junk\n")
	term.send("/undo", "Brought back", asking)
	term.send("yes", "Brought back", "Took back “wreck it”")
	u.wantFile("a.txt", "made\n")
	u.wantFile("b.txt", "")
	u.wantFile("mine.txt", "mine")
	term.send("/diff", "Took back", "1 file changed", "a.txt", "1 + made")
	term.turn("and now", "ok")
	u.lastRequest("make it", "!wreck")
}

const writerScript = `
when oak
call write {"path":"oak.txt","content":"oak"}
say ok
when elm
call write {"path":"elm.txt","content":"elm"}
say ok`

func TestTheUndoCommandTakesTheChatThatWasLastUsed(t *testing.T) {
	u := newUser(t, writerScript)
	for _, tree := range []string{"oak", "elm"} { // the second time, an undo has begun since the chat did
		term := u.chat()
		term.turn(tree, "1 file changed")
		term.quit()
		u.start("astralis", "undo").exits(0)
		u.wantFile("oak.txt", "")
		u.wantFile("elm.txt", "")
	}
}

func TestTheUndoCommandTakesOneTurnAtATime(t *testing.T) {
	u := newUser(t, writerScript+"\nwhen thanks\nsay welcome")
	term := u.chat()
	term.turn("oak", "1 file changed")
	term.turn("elm", "elm.txt", "1 file changed")
	term.turn("thanks", "welcome")
	u.start("astralis", "undo").exits(0)
	u.wantFile("oak.txt", "oak")
	u.wantFile("elm.txt", "")
	u.start("astralis", "undo").exits(0)
	u.wantFile("oak.txt", "")
	term.send("/redo", "Brought back “oak”")
	term.send("/redo", "Brought back “elm”")
	u.wantFile("elm.txt", "elm")

	// The command goes on from where /undo got to, and a chat that is named goes whole.
	term.send("/undo", "Took back “thanks”")
	term.send("/undo", "Took back “elm”")
	u.start("astralis", "undo").exits(0)
	u.wantFile("oak.txt", "")
	term.send("/redo", "Took back “elm”", "Brought back “oak”")
	term.send("/redo", "Took back “elm”", "Brought back “elm”")
	term.quit()
	u.start("astralis", "undo", "last").exits(0)
	u.wantFile("oak.txt", "")
	u.wantFile("elm.txt", "")
}

func TestRedoBringsBackTheMessagesAfterTheCommandHasTheFiles(t *testing.T) {
	u := newUser(t, writerScript)
	term := u.chat()
	term.turn("oak", "1 file changed")
	term.send("/undo", "Took back “oak”")
	u.start("astralis", "redo").exits(0)
	u.wantFile("oak.txt", "oak")
	term.send("/redo", "Brought back “oak”")
	term.turn("elm", "elm.txt")
	u.lastRequest("oak")
}

func TestUndosThatDoNotSayWhatTheyTookBackCanBeRedone(t *testing.T) {
	u := newUser(t, writerScript+"\nwhen and now\nsay ok")
	term := u.chat()
	term.turn("oak", "1 file changed")
	term.turn("elm", "elm.txt")
	term.send("/undo", "Took back “elm”")
	term.quit()
	u.start("astralis", "undo", "last").exits(0)

	// The first release wrote no such event.
	paths, err := filepath.Glob(filepath.Join(u.home, ".local/state/astralis/runs/*/*/journal.jsonl"))
	check(t, err)
	if len(paths) != 2 {
		t.Fatalf("the journals are %q", paths)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		check(t, err)
		check(t, os.WriteFile(path, bytes.ReplaceAll(text, []byte(`"undo_start"`), []byte(`"other"`)), 0o600))
	}

	u.start("astralis", "undo").exits(1)
	u.start("astralis", "redo").exits(0)
	u.wantFile("oak.txt", "oak")
	term = u.chat()
	term.send("/redo", "Brought back “elm”")
	u.wantFile("elm.txt", "elm")
	term.turn("and now", "ok")
	u.lastRequest("elm")
}

func TestUndoingAForkKeepsTheWorkOfItsOriginal(t *testing.T) {
	u := newUser(t, writerScript)
	term := u.chat()
	term.turn("oak", "1 file changed")
	term.send("/fork", choosing)
	term.send("", "Forked")
	term.turn("elm", "1 file changed")
	term.quit()
	u.start("astralis", "undo").exits(0)
	u.wantFile("oak.txt", "oak")
	u.wantFile("elm.txt", "")
}

func TestBranchesAndForks(t *testing.T) {
	u := newUser(t, "say ok")
	term := u.chat()
	term.turn("trunk", "ok")
	term.turn("oak", "ok")
	term.send("/tree", choosing, "❯ oak ✓")
	term.send(up, "Moved")
	term.turn("elm", "ok")
	u.lastRequest("trunk", "!oak")
	term.send("/tree", choosing, "  trunk\n  ├ oak\n❯ └ elm ✓")
	term.send("oak", "Moved", "Moved")
	term.send("/fork", choosing)
	term.send("", "Now in “Fork: oak”, 2 turns", "Forked")
	term.turn("acorn", "ok")
	u.lastRequest("trunk", "oak", "!elm")
	term.send("/session", "3, of 3 on all branches", "1 model call", "journal: ")
	term.send("/sessions", choosing, "Fork: acorn ✓", "3 turns", "trunk", "2 turns")
	term.press(esc)
	term.quit()
	u.start("astralis", "runs").see("Fork: oak", "trunk")
}

func TestAnUndonePromptIsNoTitle(t *testing.T) {
	term := newUser(t, "say ok").chat()
	term.turn("tpyo", "ok")
	term.send("/undo", "Took back")
	term.turn("meant", "ok")
	term.send("/sessions", choosing, "meant ✓", "1 turn")
}

func TestAChatReplays(t *testing.T) {
	u := newUser(t, `
when make
call write {"path":"a.txt","content":"made"}
say it is made
when sleep
call bash {"command":"echo $((6*7)); sleep 600"}
when ponder
hang
when fail
status 401 the key is wrong
when last
say the last reply
when
say ok`)
	term := u.chat("--mode", "unbound")
	term.turn("make it", "it is made")
	term.send("sleep", "│ 42")
	term.signal(syscall.SIGKILL)
	u.write("AGENTS.md", "Be brief.")
	term = u.chat("--mode", "unbound")
	term.send("ponder", "❯ ponder", "thinking")
	term.press(esc)
	term.see("❯ ponder", "Interrupted")
	term.send("fail", "the key is wrong")
	term.send("/model fake/free", "Model fake/free")
	term.press(shiftTab, shiftTab)
	term.turn("the last", "the last reply")
	term.turn("make more", "it is made")
	term.send("/undo", "Took back")
	term.send("/fork", choosing)
	term.send("", "Forked")
	term.quit()

	calls := len(u.model.Requests())
	check(t, os.Remove(filepath.Join(u.dir, "a.txt")))
	journals, _ := filepath.Glob(u.home + "/.local/state/astralis/runs/*/*/journal.jsonl")
	for _, path := range journals {
		replay := u.start("astralis", "replay", path)
		replay.exits(0)
		replay.shows("the last reply", "!it is made")
	}
	if u.wantFile("a.txt", ""); len(journals) != 2 || len(u.model.Requests()) != calls {
		t.Errorf("replaying %d journals took the calls from %d to %d", len(journals), calls, len(u.model.Requests()))
	}

	text, err := os.ReadFile(journals[0])
	check(t, err)
	u.write("edited.jsonl", strings.Replace(string(text), `"text":"the last"`, `"text":"the next"`, 1))
	replay := u.start("astralis", "replay", "edited.jsonl")
	replay.exits(1)
	replay.shows("step 5", "differs", "the next", "!--from")
	u.start("astralis", "replay", "last", "--from", "1").see("is a chat", "/fork")
}

func TestLookingAtAConversation(t *testing.T) {
	u := newUser(t, `call read {"path":"a.md"}`+"\nsay It is **short**.")
	u.write("a.md", "```\ncode\n```\n")
	term := u.chat()
	term.send("/export", "send a message first")
	term.turn("what is it?", "short")
	term.send("/context", "About 110 of", "instructions", "tool results")
	term.send("/journal", "tool_call", "read a.md", "step_end", "journal: ")
	term.send("/export out.md", "Saved as out.md")
	wantAll(t, "the export", u.file("out.md"), []string{"## You\n\nwhat is it?", "read a.md", "````\n", "It is **short**."})
	term.send("/export a.md", "a.md exists")
	u.wantFile("a.md", "```\ncode\n```\n")
}

func TestTheModelAndSettingsAreRemembered(t *testing.T) {
	u := newUser(t, `call ls {}`+"\nsay ok")
	u.write("listed.txt", "")
	term := u.chat()
	term.press(ctrlL)
	term.see(choosing, "❯ fake/m ✓", "200k context  $1 in, $10 out", "fake/free")
	term.send(down, "Model fake/free")
	term.send("/model fake/none", "✗", "none")
	term.press(shiftTab, shiftTab)
	term.see("fake/free · low")
	term.send("/settings", choosing)
	term.send("expanded", "❯ off ✓")
	term.send(up, "expanded-tool-calls is on")
	term.send("/settings theme plaid", `no theme "plaid"`)
	term.quit()

	term = u.chat()
	term.turn("list", "│ listed.txt")
	u.lastRequest(`"model":"free"`)
	term.quit()
	u.chat("--model", "fake/m").see("model      fake/m")
}

func TestAChosenModelIsNotSwappedForAGuess(t *testing.T) {
	u := newUser(t, "say ok")
	u.settings(`{"model":"gone/m"}`)
	u.chat().see("model      fake/m", "gone/m, which you last chose")

	u.write("../.config/astralis/astralis.config.json", strings.Replace(u.model.Config(), `"defaultModel": "fake/m",`, "", 1))
	term := u.chat()
	term.see("none yet", "gone/m, which you last chose")
	term.send("private", "/model looks again", "/model looks again", "❯ private", "That was not sent")
	term.send("/init", "❯ /init", "That was not sent", idle)
	if n := len(u.model.Requests()); n != 0 {
		t.Errorf("%d requests went to a model that nobody chose", n)
	}
}

func TestAFirstLaunchLeadsToAModel(t *testing.T) {
	u := newUser(t, "")
	server := chatgpttest.NewServer()
	t.Cleanup(server.Close)
	check(t, os.RemoveAll(filepath.Join(u.home, ".config")))
	u.env = append(u.env, "ASTRALIS_CHATGPT_SERVER="+server.URL)
	term := u.chat()
	term.see("none yet", "/login", "ANTHROPIC_API_KEY", "Ollama")
	term.send("hello", "Ollama", "Ollama", "❯ hello", "That was not sent", idle)
	term.press(up)
	term.see("┃ hello")
	term.send(ctrlC+"/login", "Continue with ChatGPT", server.URL)
	// The link is written in one piece, for the terminal to wrap.
	check(t, chatgpttest.Browse(regexp.MustCompile(regexp.QuoteMeta(server.URL)+`[^\s\x1b]+`).FindString(term.raw())))
	term.see("Signed in as "+chatgpttest.Email, choosing, chatgpttest.Model)
	term.send("", "Model chatgpt/")
	term.turn("hello again", strings.TrimSuffix(chatgpttest.Greeting, "."))
}

func TestTheChatEndsWithItsTerminal(t *testing.T) {
	u := newUser(t, "hang")
	// Started like this it is in a session of its own, so it gets no signal.
	term := u.start("sh", "-c", `trap "" HUP; astralis; echo ended > status`)
	term.see(idle)
	term.send("go", "thinking")
	term.hangUp()
	for deadline := time.Now().Add(patience); u.file("status") == ""; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it is still running")
		}
	}
	u.chat().see("Continuing “go”", "Interrupted")
}
