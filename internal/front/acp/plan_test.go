package acp_test

import (
	"fmt"
	"testing"
)

func TestTheTodoListIsThePlan(t *testing.T) {
	e, u := start(t)
	u.Model.SetScript(`call todo {"todos":[{"content":"Read","status":"completed"},{"content":"Write","status":"in_progress"}]}` + "\nsay over")
	const want = `[[["Read","completed"],["Write","in_progress"]]]`
	e.prompt("begin", "end_turn")
	equal(t, e.shown("plan", "entries.#.[content,status]"), want)

	e.server.Close()
	again := newEditor(t, u)
	_, err := again.load(e.session, u.Dir)
	equal(t, fmt.Sprint(again.shown("plan", "entries.#.[content,status]"), err), want+"<nil>")
	again.prompt("/undo", "end_turn")
	equal(t, again.shown("plan", "entries"), "[[]]")
}

const planning = `
call write {"path":"early.txt","content":"no"}
call propose_plan {"plan":"1. Write new.txt"}
call write {"path":"new.txt","content":"fresh"}
say over
`

func TestNothingChangesUntilAPlanIsAccepted(t *testing.T) {
	first, u := start(t, "--mode", "auto")
	u.Model.SetScript(planning)
	equal(t, fmt.Sprint(first.setMode("plan")), "<nil>")
	first.server.Close()
	e := newEditor(t, u, "--mode", "auto")
	loaded, err := e.load(first.session, u.Dir)
	contains(t, fmt.Sprint(asJSON(loaded), err), `"currentModeId":"plan"`)

	e.prompt("add a file", "end_turn", "reject")
	contains(t, e.asked("0"), "1. Write new.txt", "Carry it out, in mode auto", "Keep planning")
	equal(t, e.asked("#.toolCall.toolCallId"), e.shown("tool_call", `[toolCallId,kind]|#(1=="switch_mode")#.0`))
	equal(t, u.Read("new.txt")+e.shown("current_mode_update", "currentModeId"), "[]")

	e.prompt("try again", "end_turn", "allow")
	equal(t, e.shown("current_mode_update", "currentModeId"), `["auto"]`)
	contains(t, e.shown("tool_call_update", "content"), "The plan is accepted")
	equal(t, u.Read("early.txt")+u.Read("new.txt"), "fresh")

	e.prompt("/plan once more", "cancelled", "")
	equal(t, e.shown("current_mode_update", "currentModeId"), `["plan"]`)
	e.prompt("/plan off", "end_turn")
	equal(t, e.shown("current_mode_update", "currentModeId"), `["auto"]`)
	u.Run("astralis", "replay", string(e.session))
}

const delegating = `
when delegate
call agent {"prompt":"Survey the list","readOnly":true} && call agent {"prompt":"Stumble","readOnly":true}
call agent {"prompt":"Make the file"}
say over
when Survey
call read {"path":"list.txt"}
say twelve lines
when Stumble
status 400 the model is unwell
when Make
call write {"path":"new.txt","content":"fresh"}
say made
`

func TestASubAgentIsOneCall(t *testing.T) {
	e, u := start(t, "--mode", "ask")
	u.Model.SetScript(delegating)
	e.prompt("delegate", "end_turn", "allow")
	equal(t, e.said(), "over")
	equal(t, e.shown("tool_call", "title|#"), "5")
	contains(t, e.shown("tool_call", "title"), "agent Survey the list", "agent Stumble", "read list.txt", "agent Make the file", "write new.txt")
	equal(t, e.shown("tool_call_update", `[status]|#(0=="completed")#|#`), "4")
	outcomes := e.shown("tool_call_update", "content")
	contains(t, outcomes, "twelve lines", "made", "the model is unwell")
	lacks(t, outcomes, "Interrupted", "step ")
	contains(t, e.asked("0.toolCall"), "new.txt")
	equal(t, u.Read("new.txt"), "fresh")

	e.prompt("/undo", "end_turn")
	equal(t, u.Read("new.txt"), "")
}
