package astralis_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// while returns a reply during which the user sends a message.
func while(s *astralis.Steering, message string, reply astralistest.Reply) astralistest.Reply {
	return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		s.Send(message)
		return reply(ctx, req)
	}
}

// saidByUser returns the messages in the user's role of the last request.
func saidByUser(t *testing.T, m *astralistest.Model) (texts []string) {
	messages := m.Requests()[len(m.Requests())-1].Messages
	checkPaired(t, messages)
	for _, message := range messages {
		if message.Role == model.RoleUser {
			texts = append(texts, message.Content.Text())
		}
	}
	return texts
}

func TestSteeringStopsTheCallsOfAReplyAndOutlastsACrash(t *testing.T) {
	var d disk
	var ran []string
	var steering astralis.Steering
	w := agentWith(astralis.Loop{Tools: workshop(t, &ran), MaxTurns: 5, Steering: &steering})
	wrong := astralistest.Together(use("open", "wrong"), use("asked", "worse"))
	m := &astralistest.Model{Script: script{"agent": {while(&steering, "Not that.", wrong), use("open", "right"), answer(said{"done"})}}}
	d.succeeds(t, w, astralis.Options{Provider: m}, "done")
	equal(t, ran, []string{"right"})
	equal(t, saidByUser(t, m), []string{"Fix main.go.", "Not that."})
	equal(t, len(steering.Waiting()), 0)
	blocked := payloads[journal.ToolBlocked](t, &d)
	equal(t, []any{len(blocked), blocked[0].By, blocked[1].By}, []any{2, journal.BySteering, journal.BySteering})

	d.crashAfter(t, journal.TypeAgentNotice, "1")
	steering.Send("Nor this.")
	m = &astralistest.Model{Script: script{"agent": {answer(said{"done"})}}}
	d.succeeds(t, w, astralis.Options{Provider: m}, "done")
	equal(t, ran, []string{"right"})
	equal(t, saidByUser(t, m), []string{"Fix main.go.", "Not that.", "Nor this."})
}

func TestSteeringLetsACallThatHasBegunEnd(t *testing.T) {
	var d disk
	var ran []string
	var steering astralis.Steering
	slow := tool.Func("slow", "", func(_ context.Context, args toolArgs) (string, error) {
		steering.Send("Stop.")
		ran = append(ran, args.ID)
		return "ok", nil
	})
	w := agentWith(astralis.Loop{Tools: allowAll(t, slow), MaxTurns: 2, Steering: &steering})
	d.succeeds(t, w, scripted(script{"agent": {astralistest.Together(use("slow", "a"), use("slow", "b")), answer(said{"done"})}}), "done")
	equal(t, ran, []string{"a"})
}

func TestSteeringThatComesTooLateStillWaits(t *testing.T) {
	var d disk
	var steering astralis.Steering
	steering.Send(" \n")
	w := agentWith(astralis.Loop{MaxTurns: 1, Steering: &steering})
	d.succeeds(t, w, scripted(script{"agent": {while(&steering, "One more thing.", answer(said{"done"}))}}), "done")
	equal(t, steering.TakeBack(), []string{"One more thing."})
	equal(t, len(steering.Waiting()), 0)
}

func TestSteeringReachesASubAgentAndItsParent(t *testing.T) {
	var d disk
	var ran []string
	var steering astralis.Steering
	delegate := repeatable(tool.Func("delegate", "", func(ctx context.Context, _ toolArgs) (string, error) {
		return astralis.Agent[string](ctx, "helper", astralis.Ask{Prompt: "Help."}, astralis.Loop{Tools: workshop(t, &ran), MaxTurns: 3})
	}))
	m := &astralistest.Model{Script: script{
		"agent":  {use("delegate", "job"), answer(said{"done"})},
		"helper": {while(&steering, "Not that.", use("open", "wrong")), use("open", "right"), astralistest.Text("ok")},
	}}
	d.succeeds(t, agentWith(astralis.Loop{Tools: allowAll(t, delegate), MaxTurns: 2, Steering: &steering}), astralis.Options{Provider: m}, "done")
	equal(t, ran, []string{"right"})
	equal(t, saidByUser(t, m), []string{"Fix main.go.", "Not that."})
	told := m.Requests()[2].Messages
	equal(t, strings.Contains(told[len(told)-1].Content.Text(), "Not that."), true)
}

func TestPinsAndSteeringOutlastEveryCut(t *testing.T) {
	todos := func(content string) astralistest.Reply {
		return calls("todo", map[string]any{"todos": tool.TodoList{{Content: content, Status: tool.TodoPending}}})
	}
	for _, policy := range []astralis.ContextPolicy{astralis.KeepFileReferences, astralis.KeepRecent, astralis.Summarize} {
		t.Run(string(policy), func(t *testing.T) {
			var d disk
			var steering astralis.Steering
			tools, err := tool.Join(reader(t, 1500), allowAll(t, tool.Todo()))
			must(t, err)
			w := agentWith(astralis.Loop{Tools: tools, MaxTurns: 60, Steering: &steering, Context: astralis.ContextLimits{Bytes: 9000, Policy: policy}})
			opening := []astralistest.Reply{todos("pick apples"), todos("peel pears"), while(&steering, "Never shout.", use("read", "x"))}
			summary := []astralistest.Reply{astralistest.Text("Files were read.")}
			check := func(m *astralistest.Model, from int) {
				t.Helper()
				for i, req := range m.Requests()[from:] {
					text, _ := json.Marshal(req.Messages) // plain data
					if req.Origin.StepName == "agent" && (!strings.Contains(string(text), "peel pears") || !strings.Contains(string(text), "Never shout.")) {
						t.Fatalf("request %d lacks the list or the steering: %s", from+i, text)
					}
				}
			}

			m := &astralistest.Model{Script: script{"agent": slices.Concat(opening, reading(4, numbered(40)...)), "summary": summary}}
			d.succeeds(t, w, astralis.Options{Provider: m}, "done")
			check(m, len(opening))

			d.crashAfter(t, journal.TypeContextCut, "1")
			m = &astralistest.Model{Script: script{"agent": reading(4, numbered(10)...), "summary": summary}}
			d.succeeds(t, w, astralis.Options{Provider: m}, "done")
			check(m, 0)
		})
	}
}
