package catalog_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
)

// sample is a catalog that stays the same when the embedded one is generated again.
func sample(t testing.TB) *catalog.Catalog {
	var models []catalog.Model
	for name := range strings.FieldsSeq(`
		anthropic/claude-haiku-4-5-20251001 anthropic/claude-sonnet-4-6 anthropic/claude-sonnet-5-5 anthropic/claude-opus-5-5
		amazon-bedrock/us.anthropic.claude-sonnet-5-5 amazon-bedrock/us.amazon.nova-pro-v1:0
		openai/chat-latest openai/gpt-4o openai/gpt-4o-mini openai/gpt-5.4 openai/gpt-6-sol openai/gpt-6.1-sol openai/gpt-6.1-terra openai/o3
		google/gemini-3.7-flash google/gemini-3.5-flash-lite google/gemini-3.1-pro-preview
		deepseek/deepseek-flash deepseek/deepseek-v4-pro zai/glm-5.3 mistral/glm-5-3 mistral/deepseek-v4-1 groq/openai/gpt-oss-120b together/meta/Llama-4-Scout`) {
		provider, id, _ := strings.Cut(name, "/")
		models = append(models, catalog.Model{Provider: provider, ID: id, API: "own", Window: 1000, Price: &model.Price{Input: 1}})
	}
	c, err := catalog.New(catalog.Edition{}, models)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestGuess(t *testing.T) {
	c := sample(t)
	for _, test := range []struct {
		name, from string
		isSame     bool
	}{
		{"amazon-bedrock/eu.anthropic.claude-sonnet-5-5", "anthropic/claude-sonnet-5-5", true},
		{"amazon-bedrock/us-gov.anthropic.claude-haiku-4-5-20251001-v1:0", "anthropic/claude-haiku-4-5-20251001", true},
		{"amazon-bedrock/arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-5-5-v1", "anthropic/claude-opus-5-5", true},
		{"amazon-bedrock/eu.amazon.nova-pro-v1:0", "amazon-bedrock/us.amazon.nova-pro-v1:0", true},
		{"azure/GPT-6.1-Sol", "openai/gpt-6.1-sol", true},
		{"azure/prod-gpt-4o-mini", "openai/gpt-4o-mini", true},
		{"google-vertex/gemini-3.7-flash", "google/gemini-3.7-flash", true},
		{"google-vertex/claude-haiku-4-5@20251001", "anthropic/claude-haiku-4-5-20251001", true},
		{"openai/gpt-4o-2024-05-13", "openai/gpt-4o", true},
		{"openrouter/anthropic/claude-sonnet-4.6", "anthropic/claude-sonnet-4-6", true},
		{"fireworks/accounts/fireworks/models/glm-5p3", "zai/glm-5.3", true},
		{"mine/gpt-oss:120b", "groq/openai/gpt-oss-120b", true},

		{"openai/gpt-6.2-sol", "openai/gpt-6.1-sol", false},
		{"openai/gpt-7", "openai/gpt-5.4", false},
		{"openai/o5", "openai/o3", false},
		{"anthropic/claude-sonnet-5", "anthropic/claude-sonnet-4-6", false},
		{"anthropic/claude-sonnet-6", "anthropic/claude-sonnet-5-5", false},
		{"anthropic/claude-sonnet-latest", "anthropic/claude-sonnet-5-5", false},
		{"anthropic/claude-3-7-sonnet-20250219", "anthropic/claude-sonnet-4-6", false},
		{"google/gemini-5-flash-lite", "google/gemini-3.5-flash-lite", false},
		{"google/gemini-5-pro", "google/gemini-3.1-pro-preview", false},
		{"deepseek/deepseek-v5-flash", "deepseek/deepseek-flash", false},
		{"deepseek/deepseek-v5", "deepseek/deepseek-v4-pro", false},
		{"together/meta/Llama-5-Scout", "together/meta/Llama-4-Scout", false},

		{"groq/llama-5-scout", "", false},
		{"azure/my-chat-bot", "", false},
		{"azure/model-o-3000", "", false},
		{"deepseek/typo", "", false},
		{"openai/", "", false},
	} {
		provider, id, _ := strings.Cut(test.name, "/")
		m, ok := c.Guess(provider, id)
		if m.GuessedFrom != test.from || ok && (m.ID != id || !m.GuessedPrice || m.API != "" || m.IsCataloged()) {
			t.Errorf("%s: got %+v, want a guess from %q", test.name, m, test.from)
		}
		if _, isSame := c.Elsewhere(provider, id); isSame != test.isSame {
			t.Errorf("%s: found elsewhere is %v", test.name, isSame)
		}
	}
}

func TestFindTakesOnlyTheModelItself(t *testing.T) {
	c := sample(t)
	for id, want := range map[string]bool{"claude-haiku-4-5": true, "claude-sonnet-5-5": true, "claude-sonnet-5": false, "claude-": false, "": false} {
		if m, ok := c.Find("anthropic", id); ok != want || ok && m.ID != id {
			t.Errorf("%q: got %+v", id, m)
		}
	}
}

func TestAnyIDGivesAMarkedGuessOrNone(t *testing.T) {
	c := sample(t)
	parts := rapid.SliceOf(rapid.SampledFrom(strings.Split("gpt claude sol o - . / : @ 4 20251001 99999999999999999999 p v1 \" \n \xff é", " ")))
	rapid.Check(t, func(t *rapid.T) {
		id := strings.Join(parts.Draw(t, "parts"), "")
		if m, ok := c.Guess("azure", id); ok != (m.GuessedFrom != "") || ok && m.ID != id {
			t.Errorf("got %+v, %v", m, ok)
		}
		if m, ok := c.Find("azure", id); ok {
			t.Errorf("found %+v", m)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for b.Loop() {
		catalog.Embedded().Find("openai", "gpt-6.1-sol")
	}
}

func BenchmarkGuess(b *testing.B) {
	for b.Loop() {
		catalog.Embedded().Guess("openai", "gpt-9-sol")
	}
}
