package tui_test

import "testing"

func TestCompact(t *testing.T) {
	u := newUser(t, `
when <transcript>
say The notes about pears.
when look
call read {"path":"fruit.txt"}
say I have looked.
when find
call recall {"query":"quince"}
say found
when
say ok`)
	u.write("fruit.txt", "a quince\n")
	term := u.chat()
	term.send("/compact", "nothing to leave out")
	term.turn("look, and never shout", "I have looked.")
	term.turn("/compact the fruit", "1 of 3 items are left out")
	u.lastRequest("a quince", "dwell on this: the fruit", `!"tools"`)
	term.shows("!The notes about pears")
	term.quit()

	// It lasts, and what it left out comes back from the journal.
	term = u.chat()
	term.turn("next", "ok")
	u.lastRequest("look, and never shout", "The notes about pears.", "I have looked.", "!a quince", "!/compact")
	term.turn("find it", "found")
	u.lastRequest("a quince")

	// It is a turn, and so can be taken back.
	term.send("/undo", "Took back “find it”")
	term.send("/undo", "Took back “next”")
	term.send("/undo", "Took back “/compact the fruit”")
	term.turn("again", "ok")
	u.lastRequest("a quince", "!The notes")
	term.quit()
	u.start("astralis", "replay", "last").see("ok", "journal: ")
}
