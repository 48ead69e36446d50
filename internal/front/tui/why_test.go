package tui_test

import "testing"

func TestWhyNamesTheTurnThatWroteALine(t *testing.T) {
	u := newUser(t, `when plant
say Planting. && call write {"path":"a.txt","content":"oak\n"}
say ok
when swap
call edit {"path":"a.txt","oldText":"oak","newText":"elm"}
say swapped`)
	term := u.chat("--mode", "unbound")
	term.turn("plant one", "ok")
	term.turn("swap it", "swapped")
	term.send("/why a.txt:1", "prompt     swap it", "call       edit a.txt")
	term.send("/undo", "Took back “swap it”")
	term.send("/why @a.txt:1", "Took back", "prompt     plant one", "said       Planting.")
	term.turn("!echo ash >>a.txt", "1 file changed")
	term.send("/why a.txt:2", "a command of your own")

	term.send("/fork", choosing)
	term.send("", "Forked")
	term.turn("!echo fir >>a.txt", "1 file changed")
	term.send("/why a.txt:1", "Forked", "Written by fake/m.", "prompt     plant one", "said       Planting.")
	term.send("/why a.txt:3", "prompt     !echo fir")
}
