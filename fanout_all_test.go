package astralis_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

var errRefusedKey = &model.Error{Kind: model.Auth, Status: 401, Message: "bad key"}

// failingOn returns a service that fails with err for the named items, and says any other's name.
func failingOn(err error, items ...string) *service {
	return &service{reply: func(_ int, req *model.Request) at.Reply {
		if slices.Contains(items, req.Origin.StepName) {
			return at.Fail(err)
		}
		return at.Text(req.Origin.StepName)
	}}
}

// sayingAll says four letters, with "!" for a failure, and then saves them.
func sayingAll(fanOut func(context.Context, []string) ([]string, error)) *flow {
	return define(func(ctx context.Context) (string, error) {
		said, err := fanOut(ctx, []string{"a", "b", "c", "d"})
		if err != nil {
			return "", err
		}
		return astralis.DoIdempotent(ctx, "save", func(context.Context) (string, error) { return strings.Join(said, ""), nil })
	})
}

func wordsOf(outcomes []astralis.Outcome[string], err error) (words []string, _ error) {
	for _, o := range outcomes {
		if o.Err != nil {
			o.Value = "!"
		}
		words = append(words, o.Value)
	}
	return words, err
}

var pastFailures = map[string]*flow{
	"FanoutAll": sayingAll(func(ctx context.Context, items []string) ([]string, error) {
		return wordsOf(astralis.FanoutAll(ctx, "each", items, 2, func(ctx context.Context, item string, _ int) (string, error) { return say(ctx, item) }))
	}),
	"FanoutWorkflowAll": sayingAll(func(ctx context.Context, items []string) ([]string, error) {
		return wordsOf(astralis.FanoutWorkflowAll(ctx, "each", items, 2, astralis.Define("one", say)))
	}),
	"handled": sayingAll(func(ctx context.Context, items []string) ([]string, error) {
		return astralis.Fanout(ctx, "each", items, 2, func(ctx context.Context, item string, _ int) (string, error) {
			said, err := say(ctx, item)
			if err != nil {
				said = "!"
			}
			return astralis.DoIdempotent(ctx, "note", func(context.Context) (string, error) { return said, nil })
		})
	}),
}

// ends starts or resumes a run, replays it, and describes how it ended.
func ends(t *testing.T, d *disk, w *flow, p *service) string {
	t.Helper()
	output, err := d.run(t, w, astralis.Options{Provider: p})
	must(t, err)
	replayed, err := w.Replay(t.Context(), d.save(t))
	must(t, err)
	equal(t, replayed.Output, output)
	equal(t, len(d.read(t).FailedItems()), replayed.FailedItems)
	runEnds := payloads[journal.RunEnd](t, d)
	equal(t, runEnds[len(runEnds)-1].FailedItems, replayed.FailedItems)
	return fmt.Sprintf("%s, %d failed, %d calls", output, replayed.FailedItems, len(p.requests))
}

func TestAResumeRetriesJustTheFailedItems(t *testing.T) {
	for name, w := range pastFailures {
		t.Run(name, func(t *testing.T) {
			d := new(disk)
			equal(t, ends(t, d, w, failingOn(errRefusedKey, "a", "c")), "!b!d, 2 failed, 4 calls")
			equal(t, ends(t, d, w, failingOn(errRefusedKey, "c")), "ab!d, 1 failed, 2 calls")
			equal(t, ends(t, d, w, failingOn(nil)), "abcd, 0 failed, 1 calls")
			equal(t, ends(t, d, w, failingOn(nil)), "abcd, 0 failed, 0 calls")
		})
	}
}

func TestARetryOfFailedItemsSurvivesACrashAtAnyLine(t *testing.T) {
	for _, w := range pastFailures {
		whole := new(disk)
		ends(t, whole, w, failingOn(errRefusedKey, "b"))
		first := strings.Count(string(whole.data), "\n")
		ends(t, whole, w, failingOn(nil))
		lines := strings.SplitAfter(string(whole.data), "\n")
		for n := first; n < len(lines); n++ {
			d := &disk{data: []byte(strings.Join(lines[:n], ""))}
			d.succeeds(t, w, astralis.Options{Provider: failingOn(nil)}, "abcd")
		}
	}
}

// readingAll has one item, which is noted once, read from *file, and put to a model that may repair its answer.
func readingAll(file *string, notes *int) *flow {
	return define(func(ctx context.Context) (string, error) {
		outcomes, err := astralis.FanoutAll(ctx, "each", []int{0}, 1, func(ctx context.Context, _, _ int) (int, error) {
			if _, err := astralis.Do(ctx, "note", func(context.Context) (int, error) { *notes++; return *notes, nil }); err != nil {
				return 0, err
			}
			text, err := astralis.DoIdempotent(ctx, "read", func(context.Context) (string, error) { return *file, nil })
			if err != nil {
				return 0, err
			}
			return astralis.Infer[int](ctx, "number", astralis.Ask{Prompt: text, Repairs: 1})
		})
		if err != nil {
			return "", err
		}
		return fmt.Sprint(outcomes[0].Value), nil
	})
}

func TestARetriedItemReadsItsInputAgain(t *testing.T) {
	reader := func() *service {
		return &service{reply: func(_ int, req *model.Request) at.Reply {
			if req.Messages[0].Content.Text() == "seven" {
				return at.Answer(7)
			}
			return at.Text("I can't read that.")
		}}
	}
	file, notes := "", 0
	d, w := new(disk), readingAll(&file, &notes)
	equal(t, ends(t, d, w, reader()), "0, 1 failed, 0 calls")
	file = "smudged"
	equal(t, ends(t, d, w, reader()), "0, 1 failed, 2 calls")
	first := strings.Count(string(d.data), "\n")
	file = "seven"
	equal(t, ends(t, d, w, reader()), "7, 0 failed, 1 calls")

	lines := strings.SplitAfter(string(d.data), "\n")
	for n := first; n < len(lines); n++ {
		crashed := &disk{data: []byte(strings.Join(lines[:n], ""))}
		crashed.succeeds(t, w, astralis.Options{Provider: reader()}, "7")
	}
	equal(t, notes, 1)
}

func TestAHandledErrorThatIsAboutTheItemStands(t *testing.T) {
	d := new(disk)
	equal(t, ends(t, d, pastFailures["handled"], failingOn(&model.Error{Kind: model.Refused}, "b")), "a!cd, 0 failed, 4 calls")
	equal(t, ends(t, d, pastFailures["handled"], failingOn(nil)), "a!cd, 0 failed, 0 calls")
}

func TestAWorkerThatGotAnotherModelsAnswerHasNotFailed(t *testing.T) {
	w := sayingAll(func(ctx context.Context, items []string) ([]string, error) {
		return astralis.Fanout(ctx, "each", items, 2, func(ctx context.Context, item string, _ int) (string, error) {
			_, _ = say(ctx, "first")
			return say(ctx, item)
		})
	})
	equal(t, ends(t, new(disk), w, failingOn(errRefusedKey, "first")), "abcd, 0 failed, 8 calls")
}

func TestASpentBudgetStopsAFanoutThatGoesOn(t *testing.T) {
	d, w := new(disk), pastFailures["FanoutAll"]
	_, err := d.run(t, w, astralis.Options{Provider: failingOn(nil), Budget: astralis.Budget{ModelCalls: 2}})
	stopped(t, err, journal.OverBudget)
	d.succeeds(t, w, astralis.Options{Provider: failingOn(nil), Budget: astralis.Budget{ModelCalls: 4}}, "abcd")
}
