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
