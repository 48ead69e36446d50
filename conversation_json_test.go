package astralis_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func TestASavedConversationGoesOnAsTheOriginalDoes(t *testing.T) {
	type verdict struct {
		OK bool `json:"ok"`
	}
	turn := func(c *astralis.Conversation, replies ...at.Reply) model.Request {
		w := define(func(ctx context.Context) (string, error) {
			_, err := astralis.Agent[verdict](ctx, "turn", astralis.Ask{Prompt: "Well?", Repairs: 1}, astralis.Loop{Tools: allowAll(t), MaxTurns: 3, Conversation: c})
			return "", err
		})
		scripted := &at.Model{Script: script{"turn": replies}}
		_, err := new(disk).run(t, w, astralis.Options{Provider: scripted})
		must(t, err)
		return scripted.Requests()[0]
	}
	texts := func(request model.Request) (all string) {
		for _, m := range request.Messages {
			all += fmt.Sprintln(m.Role, m.IsError, m.Content.Text(), len(m.Content.Calls()))
		}
		return all
	}
	original := new(astralis.Conversation)
	turn(original, at.Text("No JSON."), at.Answer(verdict{true}))
	saved, err := json.Marshal(original)
	must(t, err)
	loaded := new(astralis.Conversation)
	must(t, json.Unmarshal(saved, loaded))
	again, err := json.Marshal(loaded)
	must(t, err)
	equal(t, string(again), string(saved))
	equal(t, strings.Count(string(saved), `"author":"notice"`), 1)
	equal(t, texts(turn(loaded, at.Answer(verdict{}))), texts(turn(original, at.Answer(verdict{}))))

	expect[error](t, json.Unmarshal([]byte(`{"messages":[{"role":"user","author":"oracle"}]}`), loaded), "oracle")
}

func TestASavedConversationIsChecked(t *testing.T) {
	const call = `{"role":"assistant","content":[{"type":"toolCall","id":"1","name":"x","arguments":"{}"}]}`
	for messages, says := range map[string]string{
		`{"role":"user","content":"Hi"}`:                          `"type":"text"`,
		`{"role":"system","content":[]}`:                          "Ask.System",
		`{"role":"tool","content":[]}`:                            "follows no call",
		call + `,{"role":"user","content":[]}`:                    "index 1 of a saved conversation follows a tool call that has no result",
		`{"role":"user","content":[{"type":"image_url"}]}`:        "image_url",
		`{"role":"user","content":[{"type":"image","blob":"a"}]}`: "LoadConversation",
	} {
		c, err := astralis.NewConversation(astralis.Turn[string]{Prompt: "Hi.", Answer: "Hello."})
		must(t, err)
		expect[*astralis.ConfigError](t, json.Unmarshal([]byte(`{"messages":[`+messages+`]}`), c), says)
		equal(t, len(c.Messages()), 2)
	}
}

func TestASavedConversationKeepsPinsAndSteering(t *testing.T) {
	const saved = `{"messages":[{"role":"user","content":[{"type":"text","text":"Stop."}],"steers":true}],"pins":{"todo":"- test"},"pinsDue":true}`
	c := new(astralis.Conversation)
	must(t, json.Unmarshal([]byte(saved), c))
	again, err := json.Marshal(c)
	must(t, err)
	equal(t, string(again), saved)
}

func TestAConversationIsAnInputAndAResult(t *testing.T) {
	type chat = *astralis.Conversation
	w := astralis.Define("chat", func(ctx context.Context, c chat) (chat, error) {
		branches, err := astralis.Fanout(ctx, "each", []string{"Left?", "Right?"}, 2, func(ctx context.Context, prompt string, _ int) (chat, error) {
			branch := c.Clone()
			_, err := astralis.Agent[[]int](ctx, "branch", astralis.Ask{Prompt: prompt}, astralis.Loop{MaxTurns: 1, Conversation: branch})
			return branch, err
		})
		if err != nil {
			return nil, err
		}
		_, err = astralis.Agent[string](ctx, "last", astralis.Ask{Prompt: "Why?"}, astralis.Loop{MaxTurns: 1, Conversation: branches[1]})
		return branches[1], err
	})
	check := func(run astralis.Result[chat], err error) {
		t.Helper()
		must(t, err)
		var texts []string
		for _, m := range run.Output.Messages() {
			texts = append(texts, string(m.Role)+" "+m.Content.Text())
		}
		equal(t, texts, []string{"user Count.", `assistant {"value":[1,2]}`, "user Right?", "assistant ", "tool Received.", "user Why?", "assistant So."})
	}
	seed, err := astralis.NewConversation(astralis.Turn[[]int]{Prompt: "Count.", Answer: []int{1, 2}})
	must(t, err)
	d := new(disk)
	check(w.Run(t.Context(), seed, d.open(t, scripted(script{"branch": {at.Answer([]int{3})}, "last": {at.Text("So.")}}))))
	equal(t, len(seed.Messages()), 2)
	check(w.Replay(t.Context(), d.save(t)))
	d.crashAfter(t, journal.TypeStepEnd, "1")
	check(w.Resume(t.Context(), "memory", d.open(t, scripted(script{"last": {at.Text("So.")}}))))
}

func TestExampleTurnsAreChecked(t *testing.T) {
	_, err := astralis.NewConversation(astralis.Turn[Currency]{Prompt: "Ten quid.", Answer: "pounds"})
	expect[*astralis.SchemaValidationError](t, err, "index 0", "pattern")
	_, err = astralis.NewConversation(astralis.Turn[Bill]{Prompt: "Tea 1.", Answer: Bill{Total: "1"}})
	expect[*astralis.SchemaValidationError](t, err, "the lines add up to 0.00")
	_, err = astralis.NewConversation(astralis.Turn[string]{Prompt: "Hi."})
	expect[*astralis.ConfigError](t, err, "both a prompt and an answer")
}
