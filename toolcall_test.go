package astralis_test

import (
	"context"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/tool"
)

func TestARuleSeesTheContextOfItsStepHoweverTheCallIsMade(t *testing.T) {
	type userKey struct{}
	rule := tool.RuleFunc(func(r tool.Request) tool.Decision {
		if user := r.Context().Value(userKey{}); user != "ada" {
			t.Errorf("the rule for %s saw the user %v", r.Tool, user)
		}
		return tool.Allow()
	})
	named := func(_ context.Context, e errand) (string, error) { return e.Name, nil }
	look := tool.Func("look", "", named)
	look.ReadOnly = true
	tools, err := tool.NewSet(tool.Policy{"errand": rule, "look": rule}, errandTool(named), look)
	must(t, err)
	w := define(func(ctx context.Context) (string, error) {
		ctx = context.WithValue(ctx, userKey{}, "ada")
		if _, err := astralis.Tool(ctx, tools, "look", errand{Name: "x"}); err != nil {
			return "", err
		}
		return astralis.Agent[string](ctx, "main", astralis.Ask{Prompt: "Go."}, astralis.Loop{Tools: tools, MaxTurns: 3})
	})
	looks := astralistest.Together(astralistest.Call("look", errand{Name: "c"}), astralistest.Call("look", errand{Name: "d"}))
	new(disk).succeeds(t, w, scripted(script{"main": {errands("a", "b"), looks, allResults}}), "a|b|c|d")
}
