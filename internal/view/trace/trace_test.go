package trace_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/view/trace"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// The tests run on a fake clock, on which no disk is too slow for Close.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type query struct {
	Text string `json:"text"`
}

type lookalike struct {
	Model string `json:"model"`
}

func (lookalike) EventType() journal.Type { return "note" }

// flow has the word "private" in all that is content.
var flow = astralis.Define("private", func(ctx context.Context, prompt string) (string, error) {
	look := tool.Func("look", "Looks for private things.", func(ctx context.Context, _ query) (string, error) {
		time.Sleep(2 * time.Second)
		return "private result", astralis.Record(ctx, lookalike{"private"})
	})
	tools := must(tool.NewSet(tool.Policy{"look": tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Ask("private question") })}, look))
	return astralis.Agent[string](ctx, "private step", astralis.Ask{System: "private rules", Prompt: prompt}, astralis.Loop{Tools: tools, MaxTurns: 5, OnToolError: astralis.ReportRefusals})
})

func options(t *testing.T, recorder *trace.Recorder, replies ...at.Reply) astralis.Options {
	opts := at.Options(t, nil)
	opts.Provider = &at.Model{Script: at.Script{"1": replies}, Info: model.Info{Price: &model.Price{Input: 1e6}}}
	opts.Approver = func(context.Context, astralis.Question) (astralis.Decision, error) {
		time.Sleep(5 * time.Second)
		return astralis.Decision{Approved: true, Note: "private note"}, nil
	}
	if recorder != nil {
		opts.OnEvent = recorder.Event
	}
	return opts
}

func calls(ctx context.Context, req *model.Request) (*model.Reply, error) {
	time.Sleep(time.Second)
	return at.Together(at.Call("look", query{"private text"}), at.Call("private_invention", query{})).WithUsage(7, 3)(ctx, req)
}

// failThenResume records either half of a run, or both, a day apart.
func failThenResume(t *testing.T, store trace.Store, first, second bool) journal.Summary {
	recorders := map[bool]func() *trace.Recorder{true: store.Record, false: trace.Store(t.TempDir()).Record}
	before, after := recorders[first](), recorders[second]()
	result, _ := flow.Run(t.Context(), "private prompt", options(t, before, calls, at.Fail(&model.Error{Kind: model.Quota, Message: "private complaint"})))
	time.Sleep(24 * time.Hour)
	_, err := flow.Resume(t.Context(), result.Journal, options(t, after, at.Text("private reply")))
	if err := errors.Join(err, before.Close(), after.Close()); err != nil {
		t.Fatal(err)
	}
	return must(journal.Peek(result.Journal))
}

func wantAll(t *testing.T, v any, parts ...string) {
	t.Helper()
	text := string(must(jsonx.Marshal(v)))
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %s in %s", part, text)
		}
	}
}

func TestATraceTellsWhatTheJournalDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := trace.Store(t.TempDir())
		run := failThenResume(t, store, true, true)
		if text := must(os.ReadFile(must(store.List())[0].Path)); bytes.Contains(text, []byte("private")) {
			t.Errorf("content in the trace:\n%s", text)
		}
		traced, journaled := must(store.Of(run)), must(trace.FromJournal(run))
		wantAll(t, traced, `"source":"trace","complete":true,"status":"done"`, `"runningMs":8000,"steps":1,"stepFailures":1`,
			`"calls":3,"failed":1,"callsWithUsage":1,"callsWithCost":1,"inputTokens":7`, `"costUsd":7`,
			`"look":{"calls":1,"errors":0,"ms":2000}`, `"refusals":1,"approvals":1,"approvalWaitMs":5000`,
			`"outcome":"toolUse","ms":1000,"firstDeltaMs":1000`, `"outcome":"error","errorKind":"quota","ms":0,"firstDeltaMs":null,"usage":null`)
		journaled.Source = traced.Source
		wantAll(t, journaled, string(must(jsonx.Marshal(traced))))

		// A run counts once, with or without its journal, and each call on its own day.
		for _, journals := range [][]string{{run.Path}, nil} {
			wantAll(t, must(store.Stats(journals, time.Time{})), `"runs":1,"incomplete":0`, `"scripted/model":{"calls":3,`,
				run.Began.Local().Format(`"2006-01-02"`)+`:{"calls":2,`,
				run.Updated.Local().Format(`"2006-01-02"`)+`:{"calls":1,"failed":0,"callsWithUsage":0,"callsWithCost":0,"inputTokens":null`)
			wantAll(t, must(store.Stats(journals, time.Now().Add(-time.Hour))), `"totals":{"calls":1,`)
		}
	})
}

func TestAReplyFromTheCacheIsNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := trace.Store(t.TempDir())
		runsDir := t.TempDir()
		for _, want := range []string{`"totals":{"calls":1,`, `"totals":{"calls":0,`} {
			recorder := store.Record()
			opts := options(t, recorder, at.Text("private reply"))
			opts.RunsDir = runsDir
			opts.Cache = true
			result := must(flow.Run(t.Context(), "private prompt", opts))
			if err := recorder.Close(); err != nil {
				t.Fatal(err)
			}
			wantAll(t, must(store.Of(must(journal.Peek(result.Journal)))), `"source":"trace"`, want)
		}
		wantAll(t, must(store.Stats(nil, time.Time{})), `"runs":2,`, `"totals":{"calls":1,`)
	})
}

func TestTheJournalMakesUpForATraceOfPartOfARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, first := range []bool{true, false} {
			store := trace.Store(t.TempDir())
			wantAll(t, must(store.Of(failThenResume(t, store, first, !first))), `"source":"journal"`, `"totals":{"calls":3`)
			if !first {
				wantAll(t, must(trace.Read(must(store.List())[0].Path)), `"complete":false,"problem":"events 1 to `)
			}
		}
	})
}

func TestDamageIsNeverTakenForAWholeTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := trace.Store(t.TempDir())
		failThenResume(t, store, true, true)
		path := must(store.List())[0].Path
		whole := string(must(os.ReadFile(path)))
		for name, c := range map[string]struct {
			text     string
			complete bool
		}{
			"saved by an editor": {"\uFEFF" + strings.ReplaceAll(whole, "\n", "\r\n"), true},
			"no footer":          {strings.TrimSuffix(whole, `{"type":"trace_end"}`+"\n"), false},
			"torn":               {whole[:len(whole)-40], false},
			"a bad line":         {strings.Replace(whole, `{"seq":3,`, `{"seq`, 1), false},
			"twice":              {whole + whole, false},
		} {
			if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
				t.Fatal(err)
			}
			if s := must(trace.Read(path)); s.Complete != c.complete || s.Totals.Calls != 3 {
				t.Errorf("%s: complete is %t (%s), with %d calls", name, s.Complete, s.Problem, s.Totals.Calls)
			}
		}
		if err := os.WriteFile(path, []byte("junk"), 0o600); err != nil {
			t.Fatal(err)
		}
		wantAll(t, must(store.Stats(nil, time.Time{})), `"runs":0`, "is not a trace")
	})
}

func TestLimits(t *testing.T) {
	for want, c := range map[string]struct {
		runID         string
		events, files int
		size          int64
	}{
		"8 MiB for a run":   {runID: "r", events: 30000},
		"is full, at 4096":  {runID: "r", events: 1, files: 4096},
		"or 256 MiB":        {runID: "r", events: 1, files: 1, size: 256 << 20},
		"can't name a file": {runID: "../r", events: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			for i := range c.files {
				f := must(os.Create(filepath.Join(dir, fmt.Sprint(i))))
				if err := errors.Join(f.Truncate(c.size), f.Close()); err != nil {
					t.Fatal(err)
				}
			}
			recorder := trace.Store(dir).Record()
			for i := range c.events {
				recorder.Event(journal.Event{Seq: i + 1, RunID: c.runID, Type: journal.Type(strings.Repeat("x", 300)), StepID: "1"})
			}
			if err := recorder.Close(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
			if entries := must(os.ReadDir(dir)); len(entries) < c.files {
				t.Error("a file was deleted to make room")
			}
			for _, file := range must(trace.Store(dir).List()) {
				if must(os.Stat(file.Path)).Size() > 8<<20 || must(trace.Read(file.Path)).Complete {
					t.Errorf("%s is too large, or passes for complete", file.Path)
				}
			}
		})
	}
}
