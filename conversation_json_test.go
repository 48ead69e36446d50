package astralis_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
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
