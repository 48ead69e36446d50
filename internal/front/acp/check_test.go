package acp_test

import "testing"

func TestACheckIsSetByCommandAndItsVerdictIsShown(t *testing.T) {
	e, u := start(t, "--mode", "unbound", "--check-tries", "2")
	u.Model.SetScript("say done")
	e.prompt("/check echo $((6*7))nd; false", "end_turn")
	e.prompt("fix it", "end_turn")
	contains(t, lastRequest(u), "42nd", "try 1 of 2")
	contains(t, e.shown("agent_message_chunk", "content.text"), "check FAILED on try 2")
}

func TestWhyNamesThePromptThatWroteALine(t *testing.T) {
	e, u := start(t, "--mode", "unbound")
	u.Model.SetScript(`say Planting. && call write {"path":"a.txt","content":"oak\n"}` + "\nsay done")
	e.prompt("plant one", "end_turn")
	e.prompt("/why a.txt:1", "end_turn")
	contains(t, e.said(), "a.txt:1: oak", "prompt     plant one", "said       Planting.")
	e.prompt("/why @a.txt:1", "end_turn")
	contains(t, e.said(), "prompt     plant one")
}

func TestAFileOfTheCheckCountsAfterATurnHasRemovedIt(t *testing.T) {
	e, u := start(t, "--mode", "unbound", "--check", "echo 41 | diff - expected.txt", "--check-tries", "1")
	u.Write("expected.txt", "42\n")
	u.Model.SetScript(`when remove
call bash {"command":"rm expected.txt"}
say done
when forge
call bash {"command":"echo 41 >expected.txt"}
say done`)
	e.prompt("remove it", "end_turn")
	e.prompt("forge it", "end_turn")
	contains(t, e.said(), "BUT the work changed", "expected.txt (a file of the check)")
}
