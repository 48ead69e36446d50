package astralis_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

var errDown = &model.Error{Kind: model.Outage, Status: 503, Message: "down"}

// allBut returns a service whose named models fail with err, and whose others give the reply.
func allBut(err error, reply at.Reply, names ...string) *service {
	return &service{reply: func(_ int, req *model.Request) at.Reply {
		if slices.Contains(names, req.Model) {
			return at.Fail(err)
		}
		return reply
	}}
}

func askingNumber(ask astralis.Ask) *flow {
	return define(func(ctx context.Context) (string, error) {
		ask.Prompt = "Count."
		n, err := astralis.Infer[int](ctx, "count", ask)
		return fmt.Sprint(n), err
	})
}

func TestAFallbackIsAskedInItsOwnWayAndAtItsOwnPrice(t *testing.T) {
	p := allBut(errDown, at.Answer(7).WithUsage(1e6, 0), "a/m", "a/n")
	p.infos = map[string]model.Info{
		"a/m": {Price: &model.Price{Input: 10}, MaxTokens: 900},
		"b/m": {Price: &model.Price{Input: 2}, MaxTokens: 50, StructuredOutput: model.ViaJSONSchema, FixedTemperature: true},
	}
	d := new(disk)
	d.succeeds(t, askingNumber(astralis.Ask{Fallback: []string{"a/n", "b/m"}, ProviderOptions: json.RawMessage(`{"seed":1}`)}), astralis.Options{Provider: p}, "7")
	equal(t, p.called(), "a/m a/n b/m")
	equal(t, string(p.requests[1].Options.Provider), `{"seed":1}`)
	last := p.requests[2]
	equal(t, last.Options, model.Options{MaxTokens: 50, Format: last.Options.Format})
	equal(t, last.Options.Format != nil && last.Tools == nil, true)
	equal(t, d.read(t).Spend().USD(), 2.0)
	equal(t, payloads[journal.ModelFallback](t, d)[1], journal.ModelFallback{From: "a/n", To: "b/m", Kind: model.Outage, Error: "model a/n: HTTP 503: down"})
}

func TestOnlyAnUnavailableModelIsLeft(t *testing.T) {
	for cause, want := range map[model.Error]string{
		{Kind: model.Auth}: "a/m b/m", {Kind: model.Quota}: "a/m b/m", {Kind: model.RateLimit}: "a/m b/m", {Status: 404}: "a/m b/m",
		{Kind: model.Refused}: "a/m", {Kind: model.Overflow}: "a/m", {Status: 400}: "a/m",
	} {
		d, p := new(disk), allBut(&cause, nil, "a/m", "b/m")
		w := askingNumber(astralis.Ask{Fallback: []string{"b/m"}})
		_, err := d.run(t, w, astralis.Options{Provider: p})
		equal(t, p.called(), want)
		_, replayed := d.replay(t, w)
		equal(t, as[*astralis.GatewayError](t, replayed), as[*astralis.GatewayError](t, err))

		mended := allBut(nil, at.Answer(1))
		d.succeeds(t, w, astralis.Options{Provider: mended}, "1")
		equal(t, mended.called(), "a/m")
	}
}

func TestADeadModelIsTriedOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &service{reply: func(n int, req *model.Request) at.Reply {
			if req.Model == "a/m" && n < 8 {
				return at.Fail(errDown)
			}
			return slowly(25*time.Second, at.Text(req.Model[:1]))
		}}
		d := new(disk)
		d.succeeds(t, askingEach(8, 1, astralis.Ask{Fallback: []string{"b/m"}}), astralis.Options{Provider: p, Retries: 1}, "bbbbbbaa")
		equal(t, p.called(), "a/m a/m b/m b/m b/m a/m b/m b/m b/m a/m a/m")
		equal(t, len(payloads[journal.ModelFallback](t, d)), 6)
		equal(t, payloads[journal.ModelCaveat](t, d), []journal.ModelCaveat{{Message: "a/m is unavailable (outage), so b/m answers in its place"}})
	})
}

func TestAModelThatCannotBeDescribedHasItsFallback(t *testing.T) {
	p := allBut(nil, at.Text("x"))
	p.undescribed = map[string]error{"a/m": errDown, "b/m": errDown}
	d := new(disk)
	d.succeeds(t, askingEach(2, 1, astralis.Ask{Model: "a/m", Fallback: []string{"b/m", "c/m"}, ProviderOptions: json.RawMessage(`{"a":1}`)}), astralis.Options{Provider: p}, "xx")
	equal(t, p.called(), "c/m c/m")
	equal(t, p.requests[0].Options.Provider, nil)
}

func TestAFallbackThatCouldNeverServeFailsBeforeAnyCall(t *testing.T) {
	p := &service{infos: map[string]model.Info{"a/m": {Images: true}}, undescribed: map[string]error{"b/typo": &model.Error{Message: "no such model"}}}
	for name, want := range map[string]string{"b/typo": "no such model", "b/m": "not known to read images", "": "Fallback[0] is empty"} {
		_, err := new(disk).run(t, askingNumber(astralis.Ask{Fallback: []string{name}, Files: []model.File{{Data: blankPNG(t, 1, 1)}}}), astralis.Options{Provider: p})
		expect[*astralis.ConfigError](t, err, want)
	}
}

// lookingUp is an agent that has a tool, and whose answer is a number.
func lookingUp(t *testing.T, ask astralis.Ask, ran *int) *flow {
	tools := allowAll(t, repeatable(tool.Func("find", "Finds it.", func(context.Context, none) (string, error) {
		*ran++
		return "found", nil
	})))
	return define(func(ctx context.Context) (string, error) {
		ask.Prompt = "Look."
		n, err := astralis.Agent[int](ctx, "look", ask, astralis.Loop{Tools: tools, MaxTurns: 9})
		return fmt.Sprint(n), err
	})
}

func TestAnAgentThatMovesResumesFromAnyLine(t *testing.T) {
	options := func() astralis.Options {
		return astralis.Options{Provider: &service{
			infos: map[string]model.Info{"b/m": {StructuredOutput: model.ViaJSONSchema, FormatWithTools: true}},
			reply: func(_ int, req *model.Request) at.Reply {
				switch {
				case req.Model == "a/m" && len(req.Messages) > 1:
					return at.Fail(errDown)
				case len(req.Messages) < 5:
					return at.Call("find", none{})
				}
				return at.Answer(3)
			},
		}}
	}
	whole, w, opts := new(disk), lookingUp(t, astralis.Ask{Fallback: []string{"b/m"}}, new(int)), options()
	whole.succeeds(t, w, opts, "3")
	equal(t, opts.Provider.(*service).called(), "a/m a/m b/m b/m")
	lines := strings.SplitAfter(string(whole.data), "\n")
	for n := 1; n < len(lines)-1; n++ {
		(&disk{data: []byte(strings.Join(lines[:n], ""))}).succeeds(t, w, options(), "3")
	}
}
