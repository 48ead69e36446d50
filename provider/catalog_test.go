package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
)

// withKeys sets each variable to its own name.
func withKeys(t *testing.T, names string) {
	for name := range strings.FieldsSeq(names) {
		t.Setenv(name, name)
	}
}

func TestPricesAndLimitsOfCommonModels(t *testing.T) {
	n := fakeNetwork(t, nil)
	withKeys(t, "OPENAI_API_KEY DEEPSEEK_API_KEY GEMINI_API_KEY GOOGLE_CLOUD_API_KEY AZURE_OPENAI_API_KEY AZURE_OPENAI_RESOURCE_NAME AWS_BEARER_TOKEN_BEDROCK")
	r := router(t, "{}")
	// Each has its window, whether it reads images, and its price for a prompt of 1,000 tokens and of 300,000.
	for name, want := range map[string]string{
		"openai/gpt-6.2-sol":                                "272000 true 2/10 4/15",
		"azure/gpt-6.1-sol":                                 "1050000 true 2/10 4/15",
		"deepseek/deepseek-flash":                           "1000000 true 0.3/1.2 0.3/1.2",
		"deepseek/deepseek-v4-flash":                        "1000000 true 0.3/1.2 0.3/1.2",
		"deepseek/deepseek-v4-pro":                          "1000000 false 1.32/3.96 1.32/3.96",
		"google/gemini-3.7-flash":                           "1048576 true 1.5/7.5 1.5/7.5",
		"google-vertex/gemini-3.7-flash":                    "1048576 true 1.5/7.5 1.5/7.5",
		"amazon-bedrock/us.anthropic.claude-sonnet-5-5":     "1000000 true 2.2/11 2.2/11",
		"amazon-bedrock/global.anthropic.claude-sonnet-5-5": "1000000 true 2/10 2/10",
	} {
		info := describe(t, r, name)
		if err := info.CheckPriced(); err != nil || info.GuessedFrom != "" {
			t.Fatalf("got %+v", info)
		}
		short, long := info.Price.At(1000), info.Price.At(300_000)
		if got := fmt.Sprintf("%d %v %g/%g %g/%g", info.ContextWindow, info.Images, short.Input, short.Output, long.Input, long.Output); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	if len(n.sent) > 0 {
		t.Errorf("sent %s", n.log())
	}
}

func TestAGuessGivesWayToTheServerAndTheConfig(t *testing.T) {
	fakeNetwork(t, map[string]string{"openrouter.ai/api/v1/models": `{"data":[
		{"id":"openai/gpt-99-sol","context_length":5000,"pricing":{"prompt":"0.000007"},"architecture":{"input_modalities":["text"]}},
		{"id":"openai/gpt-98-sol","context_length":5000}]}`})
	withKeys(t, "OPENAI_API_KEY OPENROUTER_API_KEY")
	r := router(t, `{"defaultModel":"openai/gpt-99-sol","providers":{"openai":{"models":[
		{"id":"gpt-98-sol","cost":{"input":7,"output":7}},
		{"id":"gpt-97-sol","cost":{"input":7,"output":7},"contextWindow":5000,"maxTokens":9}]}}}`)
	for name, want := range map[string]string{
		"openai/gpt-99-sol":            "limits guessed, price guessed, images",
		"openai/gpt-98-sol":            "limits guessed, images",
		"openai/gpt-97-sol":            "images",
		"openrouter/openai/gpt-99-sol": "",
		"openrouter/openai/gpt-98-sol": "limits guessed, price guessed, images",
	} {
		info := describe(t, r, name)
		var got []string
		for i, holds := range []bool{info.GuessedFrom != "", info.GuessedPrice, info.Images} {
			if holds {
				got = append(got, []string{"limits guessed", "price guessed", "images"}[i])
			}
		}
		if strings.Join(got, ", ") != want || info.ContextWindow == 0 || info.Price == nil || !info.FixedTemperature {
			t.Errorf("%s: got %+v, want %s", name, info, want)
		}
	}
	models, err := r.Models(t.Context(), false)
	if last := models[len(models)-1]; err != nil || last.Name != "openai/gpt-99-sol" || !last.Default || !last.GuessedPrice {
		t.Errorf("got %+v, %v", last, err)
	}
}

func TestOpenRouterIsAskedForAPriceThatTheCatalogLacks(t *testing.T) {
	known := catalog.Embedded().Models("openrouter")
	id := known[slices.IndexFunc(known, func(m catalog.Model) bool { return m.Price == nil })].ID
	fakeNetwork(t, map[string]string{"openrouter.ai/api/v1/models": fmt.Sprintf(`{"data":[{"id":%q,"pricing":{"prompt":"0.000007"}}]}`, id)})
	withKeys(t, "OPENROUTER_API_KEY")
	if info := describe(t, router(t, "{}"), "openrouter/"+id); info.CheckPriced() != nil || info.Price.Input != 7 {
		t.Errorf("got %+v", info)
	}
}

func TestAModelTellsTheOnlyLevelsThatItTakes(t *testing.T) {
	withKeys(t, "DEEPSEEK_API_KEY ANTHROPIC_API_KEY")
	for name, want := range map[string]string{
		"deepseek/deepseek-v4-pro":    "[high max]",
		"anthropic/claude-sonnet-5-5": "[low medium high xhigh max]",
		"anthropic/claude-haiku-4-5":  "[]", // it is given a budget for any level
	} {
		if got := fmt.Sprint(describe(t, router(t, "{}"), name).ReasoningLevels); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestARefreshedCatalogIsUsedButMovesNoKey(t *testing.T) {
	n := fakeNetwork(t, map[string]string{"api.deepseek.com/chat/completions": chatReply})
	withKeys(t, "DEEPSEEK_API_KEY")
	later := catalog.Embedded().Edition()
	later.Main.Date = later.Main.Date.Add(time.Hour)
	saved, err := catalog.New(later, []catalog.Model{{Provider: "deepseek", ID: "new", API: "google-vertex", Window: 9000, Price: &model.Price{Input: 7}}})
	if err != nil {
		t.Fatal(err)
	}
	path, _ := catalog.SavedPath()
	if err := saved.Write(path); err != nil {
		t.Fatal(err)
	}
	r := router(t, "{}")
	if info := describe(t, r, "deepseek/new"); info.ContextWindow != 9000 || info.CheckPriced() != nil {
		t.Errorf("got %+v", info)
	}
	if _, err := ask(t, r, "deepseek/new", "x"); err != nil || len(n.sent) != 1 {
		t.Errorf("got %v, and sent %s", err, n.log())
	}
	if info := describe(t, r, ""); info.CheckPriced() != nil {
		t.Errorf("the default model, which it dropped, is %+v", info)
	}
}
