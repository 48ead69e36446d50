package tui_test

import "testing"

const subAgentScript = `
when survey
call agent {"prompt":"Look at a","readOnly":true} && call agent {"prompt":"Look at b","readOnly":true}
call agent {"prompt":"Fix a"}
say all done
when compare
call agent {"prompt":"Look at a","readOnly":true} && call agent {"prompt":"Look at b","readOnly":true}
say compared
when stall
call agent {"prompt":"Hang on a","readOnly":true} && call agent {"prompt":"Look at b","readOnly":true}
when Hang on a
call read {"path":"a.txt"}
hang
when Look at a
call read {"path":"a.txt"}
say private words
when Look at b
call read {"path":"b.txt"}
say private words
when Fix a
call edit {"path":"a.txt","edits":[{"oldText":"alpha","newText":"gamma"}]}
say private words
when
say noted`

func userWithSubAgents(t *testing.T) *user {
	u := newUser(t, subAgentScript)
	u.write("a.txt", "alpha\n")
	u.write("b.txt", "beta\n")
	return u
}

func TestEachSubAgentIsOneRowAndItsChangesAreTheTurns(t *testing.T) {
	u := userWithSubAgents(t)
	term := u.chat("--mode", "auto")
	term.send("stall", "○ Agent Hang on a  1 tool call · Read a.txt", "● Agent Look at b  1 tool call")
	term.press(esc)
	term.see("! Agent Hang on a  interrupted", "! Interrupted")

	term.turn("survey", "● Agent Look at a  1 tool call", "● Agent Look at b", "● Agent Fix a", "all done", "a.txt")
	term.shows("!private words", "!● Read", "!thinking")
	term.send("/diff", "- alpha", "+ gamma")
	term.send("/undo")
	term.settle()
	u.wantFile("a.txt", "alpha\n")
	term.send("/redo")
	term.settle()
	u.wantFile("a.txt", "gamma\n")
	term.quit()

	replay := u.start("astralis", "replay", "last")
	replay.exits(0)
	replay.see("all done")
}

func TestTwoSubAgentsAskOneAfterTheOther(t *testing.T) {
	u := userWithSubAgents(t)
	term := u.chat("--mode", "auto", "--read-policy", "ask")
	term.send("compare", "asks", asking)
	term.send("yes", "asks", "asks", asking)
	term.send("no", "not run", "compared")
	term.shows("Agent Look at a  asks", "Agent Look at b  asks")
}
