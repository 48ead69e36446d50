package astralis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func ExampleEmbed() {
	byLength := astralistest.Vectors(func(text string) []float32 { return []float32{float32(len(text)), 1} })
	demonstrate(astralistest.Script{"index": {byLength}}, func(ctx context.Context) ([][]float32, error) {
		return astralis.Embed(ctx, "index", astralis.Embedding{
			Model: "ollama/nomic-embed-text",
			Texts: []string{"Refunds take five days.", "We ship worldwide."},
		})
	})
	// Output: [[23 1] [18 1]]
}

func ExampleAsk_providerOptions() {
	echo := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		return astralistest.Text(string(req.Options.Provider))(ctx, req)
	}
	demonstrate(astralistest.Script{"name": {echo}}, func(ctx context.Context) (string, error) {
		return astralis.Infer[string](ctx, "name", astralis.Ask{
			Prompt:          "Name a bakery.",
			ProviderOptions: json.RawMessage(`{"seed": 7, "service_tier": "flex"}`),
		})
	})
	// Output: {"seed": 7, "service_tier": "flex"}
}

// byNumber embeds a text that is a number as that number and its third.
var byNumber = astralistest.Vectors(func(text string) []float32 {
	n, _ := strconv.Atoi(strings.TrimSpace(text))
	return []float32{float32(n), float32(n) / 3}
})

// embedsNumbers is a workflow that embeds the numbers below count, each padded to a width, and checks each vector.
func embedsNumbers(count, width int) *flow {
	return define(func(ctx context.Context) (string, error) {
		var texts []string
		for n := range count {
			texts = append(texts, fmt.Sprintf("%*d", width, n))
		}
		vectors, err := astralis.Embed(ctx, "embed", astralis.Embedding{Texts: texts})
		for n, vector := range vectors {
			if !slices.Equal(vector, []float32{float32(n), float32(n) / 3}) {
				return "", fmt.Errorf("text %d has the vector %v", n, vector)
			}
		}
		return strconv.Itoa(len(vectors)), err
	})
}

func TestEmbedGoesInBatches(t *testing.T) {
	for _, test := range []struct {
		count, width int
		batches      []int
	}{
		{0, 1, nil},
		{200, 1, []int{96, 96, 8}},
		{5, 100_000, []int{2, 2, 1}},
		{2, 300_000, []int{1, 1}},
	} {
		var d disk
		m := &astralistest.Model{Script: script{"embed": {byNumber, byNumber, byNumber}}}
		w := embedsNumbers(test.count, test.width)
		d.succeeds(t, w, astralis.Options{Provider: m}, strconv.Itoa(test.count))
		var batches []int
		for _, req := range m.Requests() {
			batches = append(batches, len(req.Messages))
		}
		equal(t, batches, test.batches)
	}
}

func TestEmbedResumesAfterItsBudget(t *testing.T) {
	var d disk
	w := embedsNumbers(200, 1)
	m := &astralistest.Model{Script: script{"embed": slices.Repeat([]astralistest.Reply{byNumber.WithUsage(10, 0)}, 3)}}
	_, err := d.run(t, w, astralis.Options{Provider: m, Budget: astralis.Budget{ModelCalls: 2}})
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); !ok || stop.Reason != journal.OverBudget {
		t.Fatalf("the run ended with %v", err)
	}
	d.succeeds(t, w, astralis.Options{Provider: m, Budget: astralis.Budget{ModelCalls: 3}}, "200")
	equal(t, len(m.Requests()), 3)
	equal(t, d.read(t).Spend().Usage.Total, 30)
}

// A chatOnly provider is one that was written with no thought of embeddings.
type chatOnly struct{ *astralistest.Model }

func (chatOnly) Describe(context.Context, string) (model.Info, error) {
	return model.Info{Name: "chat/only"}, nil
}

func TestEmbedFailsClearly(t *testing.T) {
	uneven := astralistest.Vectors(func(text string) []float32 { return make([]float32, len(text)) })
	for want, test := range map[string]struct {
		embedding astralis.Embedding
		reply     astralistest.Reply
	}{
		"Texts[1] is blank":          {astralis.Embedding{Texts: []string{"a", " "}}, byNumber},
		"must be a JSON object":      {astralis.Embedding{Texts: []string{"a"}, ProviderOptions: json.RawMessage(`[]`)}, byNumber},
		"0 vectors for 1 texts":      {astralis.Embedding{Texts: []string{"a"}}, astralistest.Text("Hello.")},
		"2 dimensions, where 1 were": {astralis.Embedding{Texts: []string{"a", "bc"}}, uneven},
		"2 dimensions, where 8 were": {astralis.Embedding{Texts: []string{"a"}, Dimensions: 8}, byNumber},
		"gives no embeddings":        {astralis.Embedding{Texts: []string{"a"}}, nil},
	} {
		m := &astralistest.Model{Script: script{"embed": {test.reply}}}
		opts := astralis.Options{Provider: m}
		if test.reply == nil {
			opts.Provider = chatOnly{m}
		}
		_, err := new(disk).run(t, define(func(ctx context.Context) (string, error) {
			_, err := astralis.Embed(ctx, "embed", test.embedding)
			return "", err
		}), opts)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOtherProviderOptionsAreAnotherRequest(t *testing.T) {
	seeded := func(options string) *flow {
		return define(func(ctx context.Context) (string, error) {
			return astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: "Pick one.", ProviderOptions: json.RawMessage(options)})
		})
	}
	var d disk
	d.succeeds(t, seeded(`{"seed": 7}`), scripted(script{"ask": {astralistest.Text("this")}}), "this")
	if _, err := d.replay(t, seeded(`{"seed": 8}`)); err == nil || !strings.Contains(err.Error(), "request has changed") {
		t.Errorf("the replay gave %v", err)
	}
}
