package astralis_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

func through(name, id string) astralistest.Reply {
	return calls(tool.CallTool, map[string]any{"name": name, "arguments": toolArgs{ID: id}})
}

// agentOf returns an agent whose tools are, on demand, those that the group has at each moment.
func agentOf(group *tool.Group, limits astralis.ContextLimits) *flow {
	set := tool.OnDemand(tool.Catalog{Groups: func() []tool.Group { return []tool.Group{*group} }})
	return agentWith(astralis.Loop{Tools: set, MaxTurns: 40, OnToolError: astralis.ReportRefusals, Context: limits})
}

func listings(req model.Request) (texts []string) {
	for _, m := range req.Messages {
		if text := m.Content.Text(); m.Role == model.RoleUser && strings.HasPrefix(text, "[Further tools") {
			texts = append(texts, text)
		}
	}
	return texts
}

func TestACallOnDemandIsJudgedAndRecordedAsTheRealOne(t *testing.T) {
	var d disk
	var ran, asked []string
	group := tool.Group{Name: "shop", Tools: workshop(t, &ran)}
	w := agentOf(&group, astralis.ContextLimits{})
	opts := scripted(script{"agent": {through("open", "a"), through("shut", "b"), through("asked", "c"), use("open", "d"), answer(said{"done"})}})
	opts.Approver = func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
		asked = append(asked, q.Tool+string(q.Args))
		return astralis.Decision{Approved: true}, nil
	}
	d.succeeds(t, w, opts, "done")
	equal(t, ran, []string{"a", "c", "d"})
	equal(t, asked, []string{`asked{"id":"c"}`})
	for _, e := range d.read(t).Events {
		if strings.HasPrefix(string(e.Type), "tool_") && bytes.Contains(e.Data, []byte(tool.CallTool)) {
			t.Errorf("event %d has the wrapper: %s", e.Seq, e.Data)
		}
	}

	group = tool.Group{}
	got, err := d.replay(t, w)
	must(t, err)
	equal(t, got, "done")

	d.crashAfter(t, journal.TypeToolResult, "1")
	d.succeeds(t, w, scripted(script{"agent": {answer(said{"done"})}}), "done")
	equal(t, len(ran), 3)
}

func TestAYesToAToolThatHasGoneDoesNotStopTheRun(t *testing.T) {
	var d disk
	var ran []string
	group := tool.Group{Name: "shop", Tools: workshop(t, &ran)}
	w := agentOf(&group, astralis.ContextLimits{})
	opts := scripted(script{"agent": {through("asked", "a")}})
	opts.Park = true
	if _, err := d.run(t, w, opts); err == nil {
		t.Fatal("it did not park")
	}
	group = tool.Group{}
	opts = scripted(script{"agent": {answer(said{"done"})}})
	opts.Choices.Answers = map[string]astralis.Decision{"1": {Approved: true}}
	d.succeeds(t, w, opts, "done")
	equal(t, len(ran), 0)
}

func TestToolsThatComeLateAreWaitedForAndListed(t *testing.T) {
	var d disk
	var ran []string
	group := tool.Group{Name: "shop", Prefix: "shop_"}
	group.Wait = func(context.Context) { group = tool.Group{Name: "shop", Tools: workshop(t, &ran)} }
	// The names of the tool and its argument can be read only once the tool is there.
	early := calls(tool.CallTool, map[string]any{"name": "Open", "arguments": map[string]string{"ID": "a"}})
	m := &astralistest.Model{Script: script{"agent": {early, use("open", "b"), answer(said{"done"})}}}
	d.succeeds(t, agentOf(&group, astralis.ContextLimits{}), astralis.Options{Provider: m}, "done")
	equal(t, ran, []string{"a", "b"})

	first, last := m.Requests()[0], m.Requests()[2]
	equal(t, last.Tools, first.Tools)
	equal(t, last.System, first.System)
	told := listings(last)
	if len(told) != 2 || !strings.Contains(told[0], "still starting") || !strings.Contains(told[1], "open, shut, asked") {
		t.Errorf("the model was told %q", told)
	}
}

func TestTheListOfToolsSurvivesCutsAndIsStoredOnce(t *testing.T) {
	for _, policy := range []astralis.ContextPolicy{astralis.KeepRecent, astralis.Summarize} {
		var d disk
		var ran []string
		var replies []astralistest.Reply
		for i := range 30 {
			replies = append(replies, through("open", fmt.Sprint(i, strings.Repeat("x", 500))))
		}
		m := &astralistest.Model{Script: script{
			"agent":   append(replies, answer(said{"done"})),
			"summary": slices.Repeat([]astralistest.Reply{astralistest.Text("So far.")}, 30),
		}}
		group := tool.Group{Name: "shop", Tools: workshop(t, &ran)}
		d.succeeds(t, agentOf(&group, astralis.ContextLimits{Bytes: 10_000, Policy: policy}), astralis.Options{Provider: m}, "done")
		for _, req := range m.Requests() {
			if len(req.Tools) > 0 {
				equal(t, len(listings(req)), 1)
			}
		}
		counts := map[journal.Type]int{}
		for _, e := range d.read(t).Events {
			counts[e.Type]++
		}
		if counts[journal.TypeContextCut] < 2 || counts[journal.TypeAgentNotice] != 1 {
			t.Errorf("%s: the journal has %v", policy, counts)
		}
	}
}
