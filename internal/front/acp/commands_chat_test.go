package acp_test

import "testing"

func TestTheServersOwnCommands(t *testing.T) {
	e, u := start(t, "--mode", "auto")
	e.prompt("/retry", "no turn to try again")
	e.prompt("create it", "end_turn")
	for _, c := range []struct{ typed, said, file string }{
		{"/help", "/review", "fresh\n"},
		{"/diff", "+fresh", "fresh\n"},
		{"/COST", "200 in", "fresh\n"},
		{"/rewind", "Took back", ""},
		{"/redo", "new.txt", "fresh\n"},
		{"/retry", "over", "fresh\n"},
		{"/clear", "forgotten", "fresh\n"},
	} {
		e.prompt(c.typed, "end_turn")
		contains(t, e.said(), c.said)
		equal(t, u.Read("new.txt"), c.file)
	}
	e.prompt("/notes.txt is a file", "end_turn")
	lacks(t, lastRequest(u), "create it")
	e.prompt("/reviw", "try /review")
	e.prompt("/undo twice", "takes nothing after it")
	e.prompt(" /undo", "end_turn")
	contains(t, lastRequest(u), "/notes.txt is a file", " /undo")
	u.Run("astralis", "replay", string(e.session))
}

func TestAReviewChangesNothing(t *testing.T) {
	e, u := start(t, "--mode", "unbound")
	u.Model.SetScript(`call write {"path":"new.txt","content":"fresh"} && call bash {"command":"echo ran >log"}` + "\nsay over")
	e.prompt("/review", "end_turn")
	contains(t, lastRequest(u), "Review a change")
	equal(t, u.Read("new.txt")+u.Read("log")+e.shown("current_mode_update", "currentModeId"), "[]")
	e.prompt("/init", "end_turn")
	contains(t, lastRequest(u), "Write AGENTS.md")
	equal(t, u.Read("new.txt")+u.Read("log"), "freshran\n")
}

func TestAnErrorNamesNoStep(t *testing.T) {
	e, u := start(t, "--retries", "0")
	e.prompt("hello", "end_turn")
	e.prompt("hello again", "end_turn")
	for _, failure := range []string{"status 400 it is unwell", "status 503 it is unwell"} {
		u.Model.SetScript(failure)
		e.prompt("hello", "it is unwell")
	}
	e.prompt("/retry", "it is unwell")
	e.server.Close()
	e = newEditor(t, u, "--max-model-calls", "1")
	e.open()
	u.Model.SetScript("call ls {}")
	e.prompt("hello", "budget")
}
