package astralis_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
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

// The first slogan is too long, so the model is told and tries again.
func ExampleLoop_review() {
	script := astralistest.Script{"slogan": {astralistest.Text("Tea that is good for you"), astralistest.Text("Good tea")}}
	demonstrate(script, func(ctx context.Context) (string, error) {
		review := func(_ context.Context, answer json.RawMessage) (string, error) {
			if words := len(strings.Fields(string(answer))); words > 3 {
				return fmt.Sprintf("That has %d words. Use three at most.", words), nil
			}
			return "", nil
		}
		return astralis.Agent[string](ctx, "slogan", astralis.Ask{Prompt: "Write a slogan for tea."}, astralis.Loop{MaxTurns: 3, Review: review})
	})
	// Output: Good tea
}

// reviewedOrder returns a workflow whose review, a step of its own, accepts only the order "right".
func reviewedOrder(t *testing.T) *flow {
	tools := allowAll(t, repeatable(tool.Func("look", "", func(context.Context, none) (string, error) { return "right", nil })))
	review := func(ctx context.Context, answer json.RawMessage) (string, error) {
		return astralis.DoIdempotent(ctx, "review", func(context.Context) (string, error) {
			if !bytes.Contains(answer, []byte("right")) {
				return "Look it up.", nil
			}
			return "", nil
		})
	}
	return define(func(ctx context.Context) (string, error) {
		order, err := astralis.Agent[Order](ctx, "find", astralis.Ask{Prompt: "Which order?"}, astralis.Loop{Tools: tools, MaxTurns: 5, Review: review})
		return order.ID, err
	})
}

// guessUntilTold answers wrongly at first. After an objection it calls the tool, which must be on offer.
func guessUntilTold(ctx context.Context, req *model.Request) (*model.Reply, error) {
	has := func(text string) bool {
		return slices.ContainsFunc(req.Messages, func(m model.Message) bool { return m.Content.Text() == text })
	}
	switch {
	case !has("[Look it up.]"):
		return astralistest.Answer(Order{"guess"})(ctx, req)
	case has("right"):
		return astralistest.Answer(Order{"right"})(ctx, req)
	case len(req.Tools) == 0:
		return nil, errors.New("the tools were not given back")
	}
	return astralistest.Call("look", none{})(ctx, req)
}

func TestAReviewedAgentIsResumedFromEveryLine(t *testing.T) {
	for name, info := range map[string]model.Info{"by a tool": {}, "by a format": {Name: "a/b", StructuredOutput: model.ViaJSONSchema}} {
		t.Run(name, func(t *testing.T) {
			w := reviewedOrder(t)
			options := func() astralis.Options {
				return astralis.Options{Provider: &astralistest.Model{Info: info, Script: script{"*": slices.Repeat([]astralistest.Reply{guessUntilTold}, 6)}}}
			}
			var whole disk
			whole.succeeds(t, w, options(), "right")
			var kept []byte
			for line := range bytes.Lines(whole.data) {
				kept = append(kept, line...)
				d := disk{data: slices.Clone(kept)}
				d.succeeds(t, w, options(), "right")
				equal(t, payloads[journal.AgentNotice](t, &d), []journal.AgentNotice{{Reason: journal.NoticeObjection, Text: "[Look it up.]"}})
			}
		})
	}
}

func TestAReviewThatNeverAcceptsEndsAtMaxTurns(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		never := func(context.Context, json.RawMessage) (string, error) { return "No.", nil }
		return astralis.Agent[string](ctx, "try", astralis.Ask{Prompt: "Try."}, astralis.Loop{MaxTurns: 2, Review: never})
	})
	var d disk
	_, err := d.run(t, w, scripted(script{"try": {astralistest.Text("One."), astralistest.Text("Two.")}}))
	expect[*astralis.AgentError](t, err, "turn cap of 2")
	_, err = d.replay(t, w)
	expect[*astralis.AgentError](t, err, "turn cap of 2")
}
