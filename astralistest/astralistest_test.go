package astralistest_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func greeter(prompt, suffix string) *astralis.Workflow[[]string, string] {
	return astralis.Define("greet", func(ctx context.Context, names []string) (string, error) {
		all, err := astralis.Fanout(ctx, "each", names, 4, func(ctx context.Context, name string, _ int) (string, error) {
			return astralis.Infer[string](ctx, "greet-"+name, astralis.Ask{Prompt: prompt})
		})
		return strings.Join(all, " ") + suffix, err
	})
}

func TestScriptKeys(t *testing.T) {
	says := func(text string) []astralistest.Reply { return []astralistest.Reply{astralistest.Answer(text)} }
	script := astralistest.Script{"1.1.1": says("id"), "greet-ann": says("name"), "greet-b*": says("long"), "greet-*": says("short")}
	got := astralistest.Run(t, greeter("Greet.", ""), []string{"ann", "ann", "bo", "cy", "src/di.go"}, script)
	if want := "id name long short short"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnswerOfAnyType(t *testing.T) {
	w := astralis.Define("any", func(ctx context.Context, _ int) (string, error) {
		counts, err := astralis.Infer[map[string]int](ctx, "map", astralis.Ask{Prompt: "p"})
		ticket, err2 := astralis.Infer[*struct{ Text string }](ctx, "pointer", astralis.Ask{Prompt: "p"})
		boxLike, err3 := astralis.Infer[struct {
			Value int `json:"value"`
		}](ctx, "value", astralis.Ask{Prompt: "p"})
		return fmt.Sprint(counts, ticket, boxLike), errors.Join(err, err2, err3)
	})
	got := astralistest.Run(t, w, 0, astralistest.Script{
		"map":     {astralistest.Answer(map[string]int{"a": 1})},
		"pointer": {astralistest.Answer(struct{ Text string }{"t"})},
		"value":   {astralistest.Answer(map[string]int{"value": 2})},
	})
	if want := "map[a:1] &{t} {2}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A spy is a test whose failure can be looked at.
type spy struct {
	testing.TB
	failure string
}

func (s *spy) Fatal(args ...any) { s.Fatalf("%v", args) }

func (s *spy) Fatalf(format string, args ...any) {
	s.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func failureOf(t *testing.T, test func(testing.TB)) string {
	s := &spy{TB: t}
	var running sync.WaitGroup
	running.Go(func() { test(s) })
	running.Wait()
	return s.failure
}

func TestReplayFailsOnAChange(t *testing.T) {
	w, script := greeter("Greet.", ""), astralistest.Script{"greet-ann": {astralistest.Text("hi")}}
	done, _ := w.Run(t.Context(), []string{"ann"}, astralistest.Options(t, script))
	failed, _ := w.Run(t.Context(), []string{"bo"}, astralistest.Options(t, script))
	forgiving := astralis.Define("greet", func(context.Context, []string) (string, error) { return "", nil })
	for _, c := range []struct {
		says string
		test func(testing.TB)
	}{
		{"", func(t testing.TB) { astralistest.Replay(t, w, done.Journal) }},
		{"", func(t testing.TB) { astralistest.Replay(t, w, failed.Journal) }},
		{"+Welcome.", func(t testing.TB) { astralistest.Replay(t, greeter("Welcome.", ""), done.Journal) }},
		{"+Welcome.", func(t testing.TB) { astralistest.Replay(t, greeter("Welcome.", ""), failed.Journal) }},
		{`+"hi!"`, func(t testing.TB) { astralistest.Replay(t, greeter("Greet.", "!"), done.Journal) }},
		{"the run failed with", func(t testing.TB) { astralistest.Replay(t, forgiving, failed.Journal) }},
		{"no such file", func(t testing.TB) { astralistest.Replay(t, w, "missing.jsonl") }},
		{`0 replies for step 1.1.1 ("greet-bo")`, func(t testing.TB) { astralistest.Run(t, w, []string{"bo"}, script) }},
	} {
		if got := failureOf(t, c.test); !strings.Contains(got, c.says) || c.says == "" && got != "" {
			t.Errorf("want %q, got %q", c.says, got)
		}
	}
}
