package acp_test

import (
	"testing"

	"github.com/astralis-go/astralis/internal/dev/clitest"
)

func TestAWriteOverUnseenTextIsRefusedBeforeAnyQuestion(t *testing.T) {
	t.Parallel()
	const write = `call write {"path":"notes.txt","content":"new\n","overwrite":true}` + "\n"
	u := clitest.NewUser(t, write+write+"say over")
	u.Write("notes.txt", "mine\n")
	e := newEditor(t, u, "--mode", "ask")
	e.open()
	e.prompt("replace it", "end_turn", "allow")
	equal(t, e.shown("tool_call_update", "status"), `["in_progress","failed","in_progress","completed"]`)
	contains(t, e.shown("tool_call_update", "content"), "you have not seen", "+mine")
	equal(t, u.Read("notes.txt"), "new\n")
}
