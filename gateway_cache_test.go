package astralis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// cached runs a workflow with the cache in dir, and replays it with none. It returns the models that were called.
func cached(t *testing.T, dir string, w *flow, p *service, want string) string {
	t.Helper()
	d := new(disk)
	d.succeeds(t, w, astralis.Options{Provider: p, RunsDir: dir, Cache: true}, want)
	equal(t, d.read(t).Spend().Calls, len(p.requests))
	return p.called()
}

func inTurn(replies ...at.Reply) *service {
	return &service{reply: func(n int, _ *model.Request) at.Reply { return replies[n] }}
}

func TestOnlyNewRequestsArePaidFor(t *testing.T) {
	reply := at.Text("x").WithUsage(5, 5)
	opts := astralis.Options{Provider: allBut(nil, reply), RunsDir: t.TempDir(), Cache: true}
	first, err := askingEach(3, 2, astralis.Ask{}).Run(t.Context(), none{}, opts)
	must(t, err)
	opts.Budget.ModelCalls = 1
	second, err := askingEach(4, 2, astralis.Ask{}).Run(t.Context(), none{}, opts)
	must(t, err)
	equal(t, second.Spend.String(), "1 model call, 10 tokens, 3 from the cache")
	run, err := journal.Load(second.Journal)
	must(t, err)
	equal(t, run.Spend(), second.Spend)
	reused, err := journal.Decode[journal.InferenceResponse](run.Step("1.1.1").Actions[0].End)
	must(t, err)
	equal(t, reused.CachedFrom, first.RunID)

	opts = astralis.Options{Provider: opts.Provider, RunsDir: opts.RunsDir}
	without, err := askingEach(4, 2, astralis.Ask{}).Run(t.Context(), none{}, opts)
	must(t, err)
	equal(t, without.Spend.Calls, 4)
}

func TestTheKeyOfTheCacheIsTheWholeRequest(t *testing.T) {
	dir := t.TempDir()
	asks := []astralis.Ask{
		{}, {Model: "a/n"}, {System: "s"}, {Temperature: new(1.0)}, {MaxTokens: 9}, {Reasoning: model.ReasoningLow},
		{ProviderOptions: json.RawMessage(`{"seed":1}`)},
		{Files: []model.File{{Name: "f", Data: blankPNG(t, 1, 1)}}}, {Files: []model.File{{Name: "f", Data: blankPNG(t, 2, 1)}}},
	}
	for _, calls := range []int{1, 0} {
		for i, ask := range asks {
			p := allBut(nil, at.Answer(i))
			p.infos = map[string]model.Info{"a/m": {Images: true}}
			cached(t, dir, askingNumber(ask), p, fmt.Sprint(i))
			equal(t, len(p.requests), calls)
		}
	}
}

// leastAmount is what an amount's Validate asks for.
var leastAmount int

type amount struct {
	N int `json:"n"`
}

func (a amount) Validate() error {
	if a.N < leastAmount {
		return errors.New("too little")
	}
	return nil
}

func TestOnlyAValidAnswerIsReused(t *testing.T) {
	asking := func(repairs int) *flow {
		return define(func(ctx context.Context) (string, error) {
			got, err := astralis.Infer[amount](ctx, "ask", astralis.Ask{Prompt: "How much?", Repairs: repairs})
			return fmt.Sprint(got.N), err
		})
	}
	says := func(n int) at.Reply { return at.Answer(amount{n}) }
	dir := t.TempDir()
	leastAmount = 5
	_, err := new(disk).run(t, asking(0), astralis.Options{Provider: inTurn(says(1)), RunsDir: dir, Cache: true})
	expect[*astralis.SchemaValidationError](t, err)
	equal(t, cached(t, dir, asking(2), inTurn(at.Text("no"), says(2), says(6)), "6"), "a/m a/m a/m")
	equal(t, cached(t, dir, asking(0), inTurn(), "6"), "")
	leastAmount = 7
	equal(t, cached(t, dir, asking(0), inTurn(says(8)), "8"), "a/m")
	equal(t, cached(t, dir, asking(0), inTurn(), "8"), "")
}

func TestSamplesOfOneRequestStayApart(t *testing.T) {
	thrice := define(func(ctx context.Context) (all string, _ error) {
		for range 3 {
			one, err := say(ctx, "a letter")
			if err != nil {
				return "", err
			}
			all += one
		}
		return all, nil
	})
	dir, d := t.TempDir(), new(disk)
	_, err := d.run(t, thrice, astralis.Options{Provider: inTurn(at.Text("a"), at.Text("b"), at.Fail(errDown)), RunsDir: dir, Cache: true})
	expect[*astralis.GatewayError](t, err)
	d.succeeds(t, thrice, astralis.Options{Provider: inTurn(at.Text("c")), RunsDir: dir}, "abc") // a resume keeps the cache
	equal(t, cached(t, dir, thrice, inTurn(), "abc"), "")

	d.succeeds(t, thrice, astralis.Options{Provider: inTurn(at.Text("z")), RunsDir: dir, Choices: astralis.Choices{Redo: []string{"2"}}}, "azc")
	equal(t, cached(t, dir, thrice, inTurn(), "azc"), "")
}

func TestARetryDoesNotReuseTheReplyThatItFailedOn(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		_, err := astralis.Verify(ctx, "check", astralis.Check{Claim: "It ships.", Evidence: "We ship."})
		return "holds", err
	})
	finds := func(verdict string) *service {
		return inTurn(at.Answer(map[string]any{"verdict": verdict, "findings": []string{"why"}}))
	}
	dir, d := t.TempDir(), new(disk)
	_, err := d.run(t, w, astralis.Options{Provider: finds("fail"), RunsDir: dir, Cache: true})
	expect[*astralis.VerificationFailedError](t, err)
	d.succeeds(t, w, astralis.Options{Provider: finds("pass"), RunsDir: dir}, "holds")
	equal(t, cached(t, dir, w, inTurn(), "holds"), "")
}

func TestAnAgentsRepliesAreReusedAndItsToolsRun(t *testing.T) {
	dir, ran := t.TempDir(), 0
	w := lookingUp(t, astralis.Ask{Repairs: 1}, &ran)
	equal(t, cached(t, dir, w, inTurn(at.Call("find", none{}), at.Answer("three"), at.Answer(3)), "3"), "a/m a/m a/m")
	equal(t, cached(t, dir, w, inTurn(), "3"), "")
	equal(t, ran, 2)
	equal(t, cached(t, dir, lookingUp(t, astralis.Ask{}, &ran), inTurn(at.Answer(4)), "4"), "a/m")
}

func TestAFallbacksAnswerIsReusedWhileItIsListed(t *testing.T) {
	dir, w := t.TempDir(), askingNumber(astralis.Ask{Fallback: []string{"b/m"}, Repairs: 1})
	equal(t, cached(t, dir, w, inTurn(at.Answer("two"), at.Fail(errDown), at.Answer(2)), "2"), "a/m a/m b/m")
	equal(t, cached(t, dir, w, inTurn(), "2"), "")
	equal(t, cached(t, dir, askingNumber(astralis.Ask{}), inTurn(at.Answer(1)), "1"), "a/m")
	equal(t, cached(t, dir, w, inTurn(), "1"), "")
}

func TestVectorsAreReused(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		vectors, err := astralis.Embed(ctx, "embed", astralis.Embedding{Texts: []string{"a", "bc"}})
		return fmt.Sprint(vectors), err
	})
	dir := t.TempDir()
	for _, want := range []string{"a/m", ""} {
		p := inTurn(at.Vectors(func(text string) []float32 { return []float32{float32(len(text))} }))
		p.infos = map[string]model.Info{"a/m": {EmbeddingAPI: true}}
		equal(t, cached(t, dir, w, p, "[[1] [2]]"), want)
	}
}

func TestTroubleWithTheCacheFailsNoRun(t *testing.T) {
	dir := t.TempDir()
	cached(t, dir, sayOnce, inTurn(at.Text("one")), "one")
	files, _ := filepath.Glob(filepath.Join(dir, ".cache", "*", "*"))
	must(t, os.Truncate(files[0], 20))
	cached(t, dir, sayOnce, inTurn(at.Text("two")), "two")
	cached(t, dir, sayOnce, inTurn(), "two")

	d := new(disk)
	d.succeeds(t, sayOnce, astralis.Options{Provider: inTurn(at.Text("one")), RunsDir: files[0], Cache: true}, "one")
	equal(t, strings.HasPrefix(payloads[journal.ModelCaveat](t, d)[0].Message, "replies can't be cached: "), true)
}

func TestASecretIsNotCached(t *testing.T) {
	const secret = "a-long-secret-value"
	dir := t.TempDir()
	_, err := new(disk).run(t, sayOnce, astralis.Options{Provider: inTurn(at.Text(secret)), Secrets: []string{secret}, RunsDir: dir, Cache: true})
	must(t, err)
	equal(t, cached(t, dir, sayOnce, inTurn(at.Text("x")), "x"), "a/m")
}
