package coder_test

import (
	"context"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/dev/mcptest"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

func proposal(plan string) model.Block { return callOf("propose_plan", map[string]any{"plan": plan}) }

func todoList(content string) model.Block {
	return callOf("todo", map[string]any{"todos": tool.TodoList{{Content: content, Status: tool.TodoPending}}})
}

func deciding(decision astralis.Decision) astralis.Approver {
	return func(context.Context, astralis.Question) (astralis.Decision, error) { return decision, nil }
}

func (d *desk) wantPlanning(want bool) {
	d.t.Helper()
	if d.chat.Planning() != want {
		d.t.Fatalf("whether plan mode is on should be %t", want)
	}
}

// play takes a turn with a scripted model.
func (d *desk) play(m *scripted) {
	d.t.Helper()
	opts := m.options()
	opts.Approver = d.approver
	_, err := d.chat.Send(d.t.Context(), "Go on.", opts)
	must(d.t, err)
}

func TestNothingChangesUntilAPlanIsAccepted(t *testing.T) {
	d := newDesk(t, mode.Unbound)
	d.restarts = true
	d.chat.SetPlanning(true)
	d.refused("read-only for now", read(), edit("one", "1"))
	d.refused("read-only for now", write("all new"))
	d.send("Go on.", bash("echo more >> notes.txt")) // with no sandbox, it is refused
	wantIn(t, d.model.results[0].Content.Text()+d.text(), "read-only", "!three\nmore")
	d.refused("must have 1 to", proposal(" "))

	d.approver = deciding(astralis.Decision{Note: "Use digits."})
	d.refused("read-only for now", proposal("Shout."), edit("one", "ONE"))
	wantIn(t, d.model.results[0].Content.Text(), "refused the plan", "Use digits.")
	d.wantPlanning(true)

	d.approver = deciding(astralis.Decision{Approved: true, Edited: "Use 1 and 2."})
	d.do(proposal("Use 1."), edit("one", "1"))
	wantIn(t, d.model.results[0].Content.Text(), "rewrote the plan", "Use 1 and 2.")
	d.wantPlanning(false)
	d.do(edit("two", "2"))
	wantIn(t, d.text()+d.chat.Plan(), "1\n2\nthree\nUse 1 and 2.")

	d.undo()
	d.undo()
	d.wantPlanning(true)
	wantIn(t, d.text()+d.chat.Plan(), "one\ntwo", "!Use")
	_, err := coder.ReplayChat(t.Context(), d.chat.Path())
	must(t, err)
}

func TestPlanModeHoldsForSubAgents(t *testing.T) {
	d := newDesk(t, mode.Unbound)
	d.approver = deciding(astralis.Decision{Approved: true})
	d.chat.SetPlanning(true)
	delegate := func(job string) astralistest.Reply { return astralistest.Call("agent", map[string]any{"prompt": job}) }
	replace := func(word string) []astralistest.Reply {
		change := map[string]any{"path": "notes.txt", "edits": []any{map[string]any{"oldText": word, "newText": "new"}}}
		return []astralistest.Reply{astralistest.Call("edit", change), astralistest.Text("Tried.")}
	}
	m := script(200_000, delegate("early"), astralistest.Call("propose_plan", map[string]any{"plan": "Renew."}), delegate("late"))
	m.Script["early"] = replace("one")
	m.Script["late"] = replace("two")
	d.play(m)
	wantIn(t, d.text(), "one\nnew\nthree")
	wantIn(t, m.sent(-2), "You are a sub-agent", "!Plan mode", "!propose_plan")
}

func TestPlanModeHoldsForServersTools(t *testing.T) {
	opts := withForge(mcptest.New(t, 12))
	opts.Settings.AllowTools = []string{"mcp__forge__get_issue"}
	d := openDesk(t, newSession(t), opts)
	d.agent.AwaitServers(t.Context())
	d.chat.SetPlanning(true)
	args := map[string]any{"repo": "a/b"}
	d.approver = deciding(astralis.Decision{Note: "Not now."})
	d.refused("no such tool at present", callOf("mcp__forge__list_issue", args))
	d.refused("Not now.", callOf("mcp__forge__get_issue", args))

	d.approver = deciding(astralis.Decision{Approved: true})
	m := script(200_000, astralistest.Call("propose_plan", map[string]any{"plan": "List them."}), astralistest.Call("mcp__forge__list_issue", args))
	d.play(m)
	wantIn(t, m.sent(-1), "did list_issue")
}

func TestAPlanAndTheTodoListOutlastCompactionAndRestarts(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		d := newDesk(t, mode.Auto)
		d.restarts = restarts
		d.approver = deciding(astralis.Decision{Approved: true})
		d.chat.SetPlanning(true)
		d.do(proposal("Plant quinces."), todoList("dig"))
		d.do(todoList("water"))
		for range 2 {
			d.do(read())
			cut, err := d.chat.Compact(t.Context(), "", d.options())
			if err != nil || !cut {
				t.Fatalf("compacting gave %t, %v", cut, err)
			}
			if restarts {
				d.reopen()
			}
			m := script(200_000)
			d.play(m)
			wantIn(t, m.sent(0), "Plant quinces.", "water", `!\"dig\"`)
			if n := strings.Count(m.sent(0), "Plant quinces."); n != 1 {
				t.Errorf("the plan is sent %d times", n)
			}
			wantIn(t, d.chat.Plan()+d.chat.Todos()[0].Content, "Plant quinces.water")
		}
		_, err := coder.ReplayChat(t.Context(), d.chat.Path())
		must(t, err)
	}
}

func TestASmallWindowGetsOnlyTheCoreTools(t *testing.T) {
	const core = "read ls find grep edit write bash job recall"
	for _, c := range []struct {
		window int
		only   []string
		want   string
	}{
		{31_999, nil, core},
		{32_000, nil, core + " fetch todo agent"},
		{8192, []string{"read", "todo"}, "read todo"},
	} {
		m := script(c.window)
		runTask(t, newSession(t), coder.Options{Permissions: mode.Unbound.Permissions(), Only: c.only}, m)
		var names []string
		for _, offered := range m.Requests()[0].Tools {
			names = append(names, offered.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("a window of %d gets %s, want %s", c.window, got, c.want)
		}
	}
}
