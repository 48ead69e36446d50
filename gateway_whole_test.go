package astralis_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

var mayCut = model.Info{MayCutPrompts: true, ContextWindow: 100_000}

func TestAPromptThatTheServerCutIsNoAnswer(t *testing.T) {
	prose := strings.Repeat("some plain words, ", 5000)
	for name, c := range map[string]struct {
		info    model.Info
		prompt  string
		counted int
		cut     bool
	}{
		"prose":                 {mayCut, prose, 2050, true},
		"Chinese":               {mayCut, strings.Repeat("这是一个很长的提示词，没有空格。", 3000), 2050, true},
		"half of some code":     {mayCut, strings.Repeat("\t\tif (someValue != nil) {\n", 640), 2050, true},
		"all of it":             {mayCut, strings.Repeat("\t\tif (someValue != nil) {\n", 640), 4096, false},
		"whole":                 {mayCut, prose, 20_000, false},
		"mostly padding":        {mayCut, strings.Repeat("cell"+strings.Repeat(" ", 60)+strings.Repeat("-", 60), 700), 2100, false},
		"a count that is fake":  {mayCut, prose, 10, false},
		"a server that refuses": {model.Info{}, prose, 2050, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := askingTwice(astralis.Ask{Prompt: c.prompt})
			opts := describedAs(c.info, at.Text("hi").WithUsage(c.counted, 1))
			d := new(disk)
			if !c.cut {
				d.succeeds(t, w, opts, "hi")
				return
			}
			failed := as[*astralis.GatewayError](t, errOf(d.run(t, w, opts)), "cut the prompt", "2050 tokens", "contextWindow")
			equal(t, failed.Kind, model.Overflow)
			equal(t, payloads[journal.InferenceError](t, d)[0].Usage.Input, c.counted)
			expect[*astralis.GatewayError](t, errOf(d.replay(t, w)), "cut the prompt")
		})
	}
}

// The server drops the oldest messages, the task first, and so its count stays under its window.
func TestAnAgentNeverActsOnAHistoryThatTheServerCut(t *testing.T) {
	const window, rounds = 4096, 30
	whole := 0
	server := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		counted := 0
		for i := len(req.Messages) - 1; i >= 0; i-- {
			size := 5 + len(strings.Fields(req.Messages[i].Content.Text()))
			if counted+size > window {
				return at.Text("lost the task").WithUsage(counted, 1)(ctx, req)
			}
			counted += size
		}
		whole++
		if whole == rounds {
			return at.Text("done").WithUsage(counted, 1)(ctx, req)
		}
		return at.Call("page", map[string]int{"number": whole}).WithUsage(counted, 1)(ctx, req)
	}
	page := tool.Func("page", "", func(_ context.Context, args struct {
		Number int `json:"number"`
	},
	) (string, error) {
		return strings.Repeat("word ", 400+args.Number*7), nil
	})
	w := define(func(ctx context.Context) (string, error) {
		return astralis.Agent[string](ctx, "work", astralis.Ask{Prompt: "Read it all."}, astralis.Loop{Tools: allowAll(t, page), MaxTurns: rounds})
	})
	d := new(disk)
	d.succeeds(t, w, describedAs(mayCut, slices.Repeat([]at.Reply{server}, 2*rounds)...), "done")
	if len(payloads[journal.ContextCut](t, d)) == 0 {
		t.Error("the history never outgrew the window")
	}
}

func TestALowCountWithAnHonestCauseIsNoCut(t *testing.T) {
	counting := func(usage model.Usage, servedBy string, r at.Reply) at.Reply {
		return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
			reply, err := r(ctx, req)
			if err != nil {
				return nil, err
			}
			return &model.Reply{Content: reply.Content, Stop: reply.Stop, Usage: &usage, Source: model.Source{Model: servedBy}}, nil
		}
	}
	for name, c := range map[string]struct {
		second   model.Usage // after a count of 5000
		servedBy string
		images   []tool.Image
		cut      bool
	}{
		"no cause":                    {second: model.Usage{Input: 4500}, cut: true},
		"only the start was cached":   {second: model.Usage{Input: 4500, CacheRead: 1500}, cut: true},
		"cached tokens are left out":  {second: model.Usage{Input: 300, CacheRead: 4900}},
		"and are fewer than the rest": {second: model.Usage{Input: 4700, CacheRead: 4600}},
		"another model answered":      {second: model.Usage{Input: 4500}, servedBy: "fallback"},
		"an image pushed others out":  {second: model.Usage{Input: 4500}, images: []tool.Image{{MediaType: "image/png", Data: blankPNG(t, 2, 2)}}},
	} {
		t.Run(name, func(t *testing.T) {
			look := tool.Func("look", "", func(context.Context, struct{}) (tool.Result, error) {
				return tool.Result{Text: "seen", Images: c.images}, nil
			})
			w := define(func(ctx context.Context) (string, error) {
				return astralis.Agent[string](ctx, "work", astralis.Ask{Prompt: "Look."}, astralis.Loop{Tools: allowAll(t, look), MaxTurns: 3})
			})
			info := mayCut
			info.Images = true
			info.Price = &model.Price{Input: 10, CacheRead: 1}
			d := new(disk)
			err := errOf(d.run(t, w, describedAs(info,
				counting(model.Usage{Input: 5000}, "", at.Call("look", struct{}{})),
				counting(c.second, c.servedBy, at.Text("done")),
			)))
			equal(t, len(payloads[journal.InferenceError](t, d)) > 0, c.cut)
			equal(t, err != nil, c.cut)
			for _, response := range payloads[journal.InferenceResponse](t, d) {
				equal(t, *response.Usage.Cost > 0, true)
			}
		})
	}
}
