package acp_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/clitest"
)

func TestASubAgentIsACallWhoseOwnCallsAreShownAndAskedAbout(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, `
when delegate
call agent {"prompt":"Write it"}
say over
when Write it
say aside && call write {"path":"new.txt","content":"new\n"}
say written`)
	e := newEditor(t, u, "--mode", "ask")
	e.open()
	e.prompt("delegate", "end_turn", "allow")
	equal(t, e.shown("tool_call", "title"), `["agent Write it","write new.txt"]`)
	equal(t, e.shown("tool_call_update", "status"), `["in_progress","in_progress","completed","completed"]`)
	contains(t, e.shown("tool_call_update", "content"), "written")
	if said := e.shown("agent_message_chunk", "content.text"); strings.Contains(said, "aside") || strings.Contains(said, "written") {
		t.Errorf("the sub-agent's words were shown as its parent's: %s", said)
	}
	equal(t, u.Read("new.txt"), "new\n")
}
