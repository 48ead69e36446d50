package astralis_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// reader returns a tool whose results have the given size.
func reader(t testing.TB, size int) *tool.Set {
	return allowAll(t, repeatable(tool.Func("read", "", func(_ context.Context, args toolArgs) (string, error) {
		return args.ID + strings.Repeat(".", size), nil
	})))
}

func promptBytes(req *model.Request) int {
	n := len(req.System)
	for _, m := range req.Messages {
		for _, block := range m.Content {
			n += len(block.Text) + len(block.Arguments)
		}
	}
	return n
}

// reading scripts an agent that reads each file, on a server with the given bytes to a token.
func reading(bytesPerToken int, files ...string) (replies []astralistest.Reply) {
	for _, file := range files {
		replies = append(replies, func(ctx context.Context, req *model.Request) (*model.Reply, error) {
			return use("read", file).WithUsage(promptBytes(req)/bytesPerToken, 10)(ctx, req)
		})
	}
	return append(replies, answer(said{"done"}))
}

func numbered(n int) (files []string) {
	for i := range n {
		files = append(files, fmt.Sprintf("file%d.go", i))
	}
	return files
}

func TestLongRunStaysInTheWindowAndSuitsACache(t *testing.T) {
	const turns, size, window = 200, 1000, 16000
	for _, policy := range []astralis.ContextPolicy{astralis.KeepFileReferences, astralis.KeepRecent} {
		for _, bytesPerToken := range []int{2, 4} {
			var d disk
			m := &astralistest.Model{Info: model.Info{ContextWindow: window, MaxTokens: 2000}, Script: script{"agent": reading(bytesPerToken, numbered(turns)...)}}
			d.succeeds(t, agentWith(astralis.Loop{Tools: reader(t, size), MaxTurns: turns + 1, Context: astralis.ContextLimits{Policy: policy}}), astralis.Options{Provider: m}, "done")

			requests, extending := m.Requests(), 0
			for i, req := range requests[1:] {
				checkPaired(t, req.Messages)
				equal(t, req.System+req.Messages[0].Content.Text(), "Be careful.Fix main.go.")
				equal(t, strings.HasPrefix(req.Messages[len(req.Messages)-1].Content.Text(), fmt.Sprintf("file%d.go", i)), true)
				if tokens := promptBytes(&req)/bytesPerToken + req.Options.MaxTokens; tokens > window {
					t.Fatalf("request %d needs %d tokens", i+1, tokens)
				}
				if before := requests[i].Messages; len(before) < len(req.Messages) && reflect.DeepEqual(before, req.Messages[:len(before)]) {
					extending++
				}
			}
			if extending < turns*9/10 || extending == turns {
				t.Errorf("%s: %d of %d requests extend the one before", policy, extending, turns)
			}
			if len(d.data) > turns*(size+2000) {
				t.Errorf("the journal has %d bytes", len(d.data))
			}
			for _, cut := range payloads[journal.ContextCut](t, &d) {
				equal(t, len(cut.Summary) <= 4096 && strings.Contains(cut.Summary, `read {"id":"file`), true)
			}
		}
	}
}

func TestPoliciesKeepDifferentExchanges(t *testing.T) {
	for policy, want := range map[astralis.ContextPolicy]bool{astralis.KeepFileReferences: true, astralis.KeepRecent: false} {
		m := &astralistest.Model{Script: script{"agent": reading(4, append([]string{"cmd/main.go"}, numbered(30)...)...)}}
		loop := astralis.Loop{Tools: reader(t, 1000), MaxTurns: 40, Context: astralis.ContextLimits{Bytes: 12000, SummaryBytes: 300, Policy: policy}}
		new(disk).succeeds(t, agentWith(loop), astralis.Options{Provider: m}, "done")
		equal(t, slices.Contains(texts(m.Requests()[31].Messages), "cmd/main.go"+strings.Repeat(".", 1000)), want)
	}
}

func TestRepeatsWithNoProgressEndTheRun(t *testing.T) {
	m := &astralistest.Model{Info: model.Info{ContextWindow: 8192}, Script: script{"agent": reading(4, slices.Repeat(numbered(3), 30)...)}}
	var d disk
	w := agentWith(astralis.Loop{Tools: reader(t, 100_000), MaxTurns: 100})
	equal(t, as[*astralis.AgentError](t, errOf(d.run(t, w, astralis.Options{Provider: m})), "keeps repeating").Limit, astralis.RepeatLimit)
	equal(t, len(m.Requests()) < 20, true)
	expect[*astralis.AgentError](t, errOf(d.replay(t, w)), "keeps repeating")
}

func TestResultIsClippedToWhatALongPromptLeaves(t *testing.T) {
	m := &astralistest.Model{Script: script{"agent": reading(4, "a", "b")}}
	new(disk).succeeds(t, define(func(ctx context.Context) (string, error) {
		loop := astralis.Loop{Tools: reader(t, 50_000), MaxTurns: 3, Context: astralis.ContextLimits{Bytes: 20_000}}
		got, err := astralis.Agent[said](ctx, "agent", astralis.Ask{Prompt: strings.Repeat("word ", 3400)}, loop)
		return got.Text, err
	}), astralis.Options{Provider: m}, "done")
	equal(t, strings.Contains(m.Requests()[1].Messages[2].Content.Text(), "bytes left out"), true)
}

func TestOverflowThatTheServerReportsIsCut(t *testing.T) {
	overflow := astralistest.Fail(&model.Error{Kind: model.Overflow, Message: "too long"})
	m := &astralistest.Model{Script: script{"agent": slices.Insert(reading(4, numbered(10)...), 10, overflow)}}
	w := agentWith(astralis.Loop{Tools: reader(t, 1000), MaxTurns: 11})
	new(disk).succeeds(t, w, astralis.Options{Provider: m}, "done")
	requests := m.Requests()
	equal(t, promptBytes(&requests[11]) < promptBytes(&requests[10])*2/3, true)

	expect[*astralis.GatewayError](t, errOf(new(disk).run(t, w, scripted(script{"agent": {overflow}}))), "too long")
}
