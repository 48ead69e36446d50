package astralis_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// yesTo returns options that answer the question of a step, and may keep replies.
func yesTo(stepID string, m *astralistest.Model, keep bool) astralis.Options {
	return astralis.Options{Provider: m, KeepReplies: keep, Choices: astralis.Choices{Answers: map[string]astralis.Decision{stepID: {Approved: true}}}}
}

// parks starts the workflow, which must park.
func (d *disk) parks(t testing.TB, w *flow, m *astralistest.Model) {
	t.Helper()
	_, err := d.run(t, w, astralis.Options{Provider: m, Park: true})
	stopped(t, err, journal.Waiting)
}

func draftingToSend(ask astralis.Ask, question string) *flow {
	return define(func(ctx context.Context) (string, error) {
		draft, err := astralis.Infer[string](ctx, "draft", ask)
		if err == nil {
			_, err = astralis.Approve(ctx, "send", question, draft)
		}
		return draft, err
	})
}

func TestAReplyIsKeptOverAnEditAndThenReplays(t *testing.T) {
	first := draftingToSend(astralis.Ask{Prompt: "Draft."}, "Send?")
	for name, ask := range map[string]astralis.Ask{
		"prompt":  {Prompt: "Draft kindly."},
		"system":  {Prompt: "Draft.", System: "Be kind."},
		"options": {Prompt: "Draft.", MaxTokens: 9},
		"model":   {Prompt: "Draft.", Model: "other/model"},
	} {
		t.Run(name, func(t *testing.T) {
			m := &astralistest.Model{Script: script{"draft": {text("Dear Ada")}}}
			var d disk
			d.parks(t, first, m)
			edited := draftingToSend(ask, "Send?")
			_, err := d.run(t, edited, yesTo("2", m, false))
			stopped(t, err, journal.Diverged)

			d.succeeds(t, edited, yesTo("2", m, true), "Dear Ada")
			equal(t, len(m.Requests()), 1)
			equal(t, len(payloads[journal.ReplyKept](t, &d)), 1)
			d.succeeds(t, first, astralis.Options{}, "Dear Ada")
			ask.Prompt = "A third."
			_, err = d.replay(t, draftingToSend(ask, "Send?"))
			stopped(t, err, journal.Diverged, "+A third.")
		})
	}
}

func TestKeepingRepliesKeepsNoYesToAnotherQuestion(t *testing.T) {
	m := &astralistest.Model{Script: script{"draft": {text("Dear Ada")}}}
	var d disk
	d.parks(t, draftingToSend(astralis.Ask{Prompt: "Draft."}, "Send to Ada?"), m)
	edited := draftingToSend(astralis.Ask{Prompt: "Draft kindly."}, "Send to everyone?")
	_, err := d.run(t, edited, yesTo("2", m, true))
	stopped(t, err, journal.Waiting, "everyone")
}

func TestAVerdictIsKeptOnlyForItsClaim(t *testing.T) {
	verifying := func(check astralis.Check) *flow {
		return define(func(ctx context.Context) (string, error) {
			if _, err := astralis.Verify(ctx, "check", check); err != nil {
				return "", err
			}
			return confirm(ctx)
		})
	}
	m := &astralistest.Model{Script: script{"check": {astralistest.Answer(json.RawMessage(`{"findings":[],"verdict":"pass"}`))}}}
	var d disk
	d.parks(t, verifying(astralis.Check{Claim: "It is paid.", Evidence: "paid"}), m)
	for _, other := range []astralis.Check{{Claim: "It is due.", Evidence: "paid"}, {Claim: "It is paid.", Evidence: "due"}} {
		_, err := d.run(t, verifying(other), yesTo("2", m, true))
		stopped(t, err, journal.Diverged)
	}
	d.succeeds(t, verifying(astralis.Check{Claim: "It is paid.", Evidence: "paid", Instructions: "Be strict."}), yesTo("2", m, true), "")
}

func TestVectorsAreNotKeptForAnotherText(t *testing.T) {
	embedding := func(text string) *flow {
		return define(func(ctx context.Context) (string, error) {
			if _, err := astralis.Embed(ctx, "embed", astralis.Embedding{Texts: []string{text}}); err != nil {
				return "", err
			}
			return confirm(ctx)
		})
	}
	m := &astralistest.Model{Script: script{"embed": {astralistest.Vectors(func(string) []float32 { return []float32{1} })}}}
	var d disk
	d.parks(t, embedding("cat"), m)
	_, err := d.run(t, embedding("dog"), yesTo("2", m, true))
	stopped(t, err, journal.Diverged)
}

func TestAReplyIsNotKeptForOtherData(t *testing.T) {
	order := "A-1"
	w := define(func(ctx context.Context) (string, error) {
		id, _ := astralis.DoIdempotent(ctx, "read", func(context.Context) (string, error) { return order, nil })
		return astralis.Infer[string](ctx, "judge", astralis.Ask{Prompt: id})
	})
	opts := scripted(script{"judge": {text("first"), text("second")}})
	var d disk
	d.succeeds(t, w, opts, "first")
	order = "A-2"
	opts.KeepReplies = true
	opts.Choices.Redo = []string{"1"}
	d.succeeds(t, w, opts, "second")
}

func TestAnAgentThatParkedMidwayGoesOnWithTheNewPrompt(t *testing.T) {
	sent := 0
	sending := func(system, prompt, description string) *flow {
		send := sendTool(&sent)
		send.Description = description
		return define(func(ctx context.Context) (string, error) {
			return astralis.Agent[string](ctx, "main", astralis.Ask{System: system, Prompt: prompt}, astralis.Loop{Tools: askFirst(t, send), MaxTurns: 4})
		})
	}
	m := &astralistest.Model{Script: script{"main": {calls("send", none{}), calls("send", none{}), calls("send", none{}), text("done")}}}
	var d disk
	d.parks(t, sending("One.", "Go.", "Sends."), m)
	for _, edited := range []*flow{sending("Two.", "Go now.", "Sends mail."), sending("Two.", "Go at once.", "Sends mail.")} {
		_, err := d.run(t, edited, yesTo("1", m, true))
		stopped(t, err, journal.Waiting)
	}
	d.succeeds(t, sending("Two.", "Go at once.", "Sends mail."), yesTo("1", m, false), "done")
	equal(t, sent, 3)

	// The journal has each request as it was sent.
	run := d.read(t)
	var recorded []model.Request
	for _, action := range run.Step("1").Actions {
		if request, err := run.Request(action.Begin.Seq); err == nil {
			recorded = append(recorded, *request)
		}
	}
	for i, request := range m.Requests() {
		request.Origin = model.Origin{}
		equal(t, recorded[i], request)
	}
	last := recorded[3]
	equal(t, []string{last.System, last.Messages[0].Content.Text(), last.Tools[0].Description}, []string{"Two.", "Go at once.", "Sends mail."})
	equal(t, last.Messages[1].Model, "") // so its reasoning, which was on the old prompt, is not sent
}

func TestAConversationIsKeptOverItsCuts(t *testing.T) {
	studying := func(prompt string) *flow {
		return define(func(ctx context.Context) (string, error) {
			loop := astralis.Loop{Tools: studyTools(t, 1000), MaxTurns: 9, Conversation: new(astralis.Conversation)}
			for _, name := range []string{"first", "second"} {
				if _, err := astralis.Agent[string](ctx, name, astralis.Ask{Prompt: prompt}, loop); err != nil {
					return "", err
				}
				if name == "second" {
					if _, err := confirm(ctx); err != nil {
						return "", err
					}
				}
				if _, err := astralis.Compact(ctx, "compact", astralis.Compaction{Conversation: loop.Conversation}); err != nil {
					return "", err
				}
			}
			return astralis.Agent[string](ctx, "third", astralis.Ask{Prompt: "Go on."}, loop)
		})
	}
	study := append(reads(3, ""), text("I read them."))
	m := &astralistest.Model{Script: script{"first": study, "second": study, "summary": {text("My notes.")}, "third": {text("done")}}}
	var d disk
	d.parks(t, studying("Read."), m)
	d.succeeds(t, studying("Read closely."), yesTo("4", m, true), "done")

	run := d.read(t)
	request, err := run.Request(run.Step("6").Actions[0].Begin.Seq)
	must(t, err)
	equal(t, request.Messages, m.Requests()[len(m.Requests())-1].Messages)
	equal(t, strings.HasPrefix(allText(request.Messages), "Read closely."), true)
	compacted, err := astralis.LoadConversation(run, "5")
	must(t, err)
	equal(t, len(compacted.Messages()), len(request.Messages)-1)
}

func TestAKeptReplyIsNotCachedForTheNewPrompt(t *testing.T) {
	asking := func(prompt string) *flow {
		return define(func(ctx context.Context) (string, error) {
			return astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: prompt})
		})
	}
	dir := t.TempDir()
	var d disk
	d.succeeds(t, asking("Old."), scripted(script{"ask": {text("old")}}), "old")
	d.crashAfter(t, journal.TypeInferenceResponse, "1")
	d.succeeds(t, asking("New."), astralis.Options{KeepReplies: true, Cache: true, RunsDir: dir}, "old")
	cached(t, dir, asking("New."), inTurn(text("new")), "new")
}
