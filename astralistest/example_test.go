package astralistest_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
)

type Digest struct {
	Title string `json:"title"`
}

var titles = astralis.Define("titles", func(ctx context.Context, documents []string) ([]Digest, error) {
	return astralis.Fanout(ctx, "each", documents, 4, func(ctx context.Context, document string, i int) (Digest, error) {
		return astralis.Infer[Digest](ctx, fmt.Sprint("digest-", i), astralis.Ask{Prompt: "Give this a title.\n\n" + document})
	})
})

func TestTitles(t *testing.T) {
	got := astralistest.Run(t, titles, []string{"a", "b", "c"}, astralistest.Script{
		"digest-*": {astralistest.Answer(Digest{Title: "Any"})},
		"digest-1": {astralistest.Answer(Digest{Title: "Second"})},
	})
	if want := []Digest{{"Any"}, {"Second"}, {"Any"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func ExampleModel() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	scripted := &astralistest.Model{Script: astralistest.Script{
		"digest-*": {
			astralistest.Fail(&model.Error{Kind: model.RateLimit, RetryAfter: time.Millisecond}),
			astralistest.Answer(Digest{Title: "Tides"}).WithUsage(30, 5),
		},
	}}
	run, err := titles.Run(context.Background(), []string{"They come and go."}, astralis.Options{Provider: scripted, Retries: 1, RunsDir: dir})
	fmt.Println(run.Output, run.Spend, err)
	fmt.Println(scripted.Requests()[0].Origin.StepID)
	// Output:
	// [{Tides}] 2 model calls, 35 tokens <nil>
	// 1.1.1
}

func ExampleReply() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	lastWord := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		words := strings.Fields(req.Messages[0].Content.Text())
		return astralistest.Answer(Digest{Title: words[len(words)-1]})(ctx, req)
	}
	scripted := &astralistest.Model{Script: astralistest.Script{"*": {lastWord}}}
	run, err := titles.Run(context.Background(), []string{"On tides", "On stars"}, astralis.Options{Provider: scripted, RunsDir: dir})
	fmt.Println(run.Output, err)
	// Output: [{tides} {stars}] <nil>
}

// t stands for the argument of a test.
var t *testing.T

func ExampleRun() {
	got := astralistest.Run(t, titles, []string{"a"}, astralistest.Script{"digest-0": {astralistest.Answer(Digest{Title: "A"})}})
	if got[0].Title != "A" {
		t.Errorf("got %v", got)
	}
}

func ExampleReplay() {
	// Copy the journal of a real run into testdata.
	astralistest.Replay(t, titles, "testdata/titles.jsonl")
}
