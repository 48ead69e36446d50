package tui_test

import (
	"os/exec"
	"testing"
)

func TestACheckedTurnIsOneTurn(t *testing.T) {
	u := newUser(t, `
when mend it
say claimed
call write {"path":"mended","content":"a\n"}
say finished
when cheat
call write {"path":"a_test.go","content":"a\n"}
say cheated
when chat
say noted`)
	term := u.chat("--mode", "unbound")
	term.send("/check", "There is no check.")
	term.send("/check test -e mended", "Each turn now ends with")
	term.turn("mend it", "claimed", "exited with 1", "finished", "check passed on try 2")
	term.send("/undo", "Took back “mend it”")
	u.wantFile("mended", "")
	term.turn("cheat", "check FAILED on try 4", "a_test.go (a test)")
	term.send("/check true", "the check: true")
	term.turn("chat", "noted", "BUT the work changed")
	term.send("/check off", "There is no check now.")
	term.turn("chat again", "noted")
	u.lastRequest("!<check>")
	term.quit()

	term = u.chat("--continue")
	term.see("check FAILED on try 4")
	term.quit()
	replay := exec.Command("astralis", "replay", "last")
	replay.Dir, replay.Env = u.dir, u.env
	if out, err := replay.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}
