package tui_test

import (
	"os/exec"
	"testing"
)

func TestACommandOfTheUsersRunsAtOnceAndReachesTheModelOnce(t *testing.T) {
	u := newUser(t, "say noted")
	u.write(".env", "API_TOKEN=kq83hd02mx71zp55")
	term := u.chat("--mode", "read-only")
	term.send("!", "put a command after the !")
	term.turn("!echo $((6*7))nd | tee made; cat .env; exit 3", "42nd")
	u.wantFile("made", "42nd\n")
	term.turn("!echo $((5*5))th | tee undone", "25th")
	term.send("/undo", "Undo these changes?", asking)
	term.send("yes", "Took back")
	u.wantFile("undone", "")
	term.send("!echo $((9*9))st; sleep 600", "81st")
	term.press(ctrlC)
	term.settle()
	if calls := len(u.model.Requests()); calls != 0 {
		t.Fatalf("the model had %d calls", calls)
	}
	term.quit()

	term = u.chat("--continue")
	term.see("42nd")
	term.turn("what happened?", "noted")
	u.lastRequest("42nd", "exit code 3", "81st", "The user interrupted it", "!25th", "!kq83hd02mx71zp55")
	term.turn("and now?", "noted")
	u.lastRequest(`"content":"and now?"`)
	term.quit()

	u.write("made", "kept")
	replay := exec.Command("astralis", "replay", "last")
	replay.Dir, replay.Env = u.dir, u.env
	if out, err := replay.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	u.wantFile("made", "kept")
}

func TestWhatWasQueuedAfterACommandDoesNotBecomePartOfIt(t *testing.T) {
	u := newUser(t, "when hang\nhang\nwhen touch\nsay noted")
	term := u.chat()
	term.send("hang on", "thinking")
	term.send("!true")
	term.press("touch nothing", altEnter)
	term.see("touch nothing")
	term.press(ctrlC)
	term.see("Interrupted")
	term.send("", "noted")
	u.wantFile("nothing", "")
	u.lastRequest(`!The user ran`)
}

func TestHooksInAChat(t *testing.T) {
	u := newUser(t, `
when note it
call write {"path":"note","content":"a\n"}
say written
when news
say noted`)
	u.settings(`{"hooks.after-edit": ["echo b >>note"], "hooks.end-of-turn": ["note: echo $((6*7)) faults | tee report; false"]}`)
	term := u.chat("--mode", "unbound")
	term.turn("note it", "Write note", "after-edit hook", "written", "end-of-turn hook", "42 faults")
	u.wantFile("note", "a\nb\n")
	term.quit()

	term = u.chat("--mode", "unbound", "--continue")
	term.see("42 faults")
	term.turn("any news?", "noted")
	u.lastRequest("42 faults")
	term.send("/undo", "Took back “any news?”")
	term.send("/undo", "Undo these changes?", asking)
	term.send("yes", "Took back “note it”")
	u.wantFile("note", "")
	u.wantFile("report", "")
}
