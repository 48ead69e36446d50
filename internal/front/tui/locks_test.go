package tui_test

import "testing"

func TestALargeFileIsLockedUnlessTheChatMadeIt(t *testing.T) {
	u := newUser(t, `
when build
call bash {"command":"truncate -s 70M app kept"}
say built
when clean
call bash {"command":"if rm app; then echo yes >cleaned; fi"}
say cleaned up
when wipe
call bash {"command":"rm kept"}
call bash {"command":"rm kept","unlock":["kept"]}
say wiped`)
	u.needsSandbox()
	term := u.chat("--mode", "sandboxed")
	term.turn("build it", "built")
	term.turn("clean it", "cleaned up")
	u.wantFile("cleaned", "yes\n")

	term.send("/new", "New conversation")
	term.send("wipe it", "busy", "undo won't", asking, "refuse")
	term.shows("!always")
}
