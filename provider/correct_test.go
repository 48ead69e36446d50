package provider_test

import (
	"reflect"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
)

func listed(id, entry string) string { return `{"providers":{"` + id + `":` + entry + `}}` }

func TestOneFactIsCorrectedAndTheRestKept(t *testing.T) {
	fakeNetwork(t, nil)
	withKeys(t, "ANTHROPIC_API_KEY")
	const name, other = "anthropic/claude-sonnet-5-5", "anthropic/claude-opus-5-5"
	plain := router(t, "{}")
	for fact, change := range map[string]func(*model.Info){
		`"cost":{"input":7,"output":9}`:  func(i *model.Info) { i.Price = &model.Price{Input: 7, Output: 9} },
		`"contextWindow":8000`:           func(i *model.Info) { i.ContextWindow, i.MaxTokens = 8000, 2000 },
		`"maxTokens":100000`:             func(i *model.Info) { i.MaxTokens = 100_000 },
		`"images":false`:                 func(i *model.Info) { i.Images = false },
		`"mayCutPrompts":true`:           func(i *model.Info) { i.MayCutPrompts = true },
		`"structuredOutput":"tool-auto"`: func(i *model.Info) { i.StructuredOutput = model.ViaToolAuto },
		`"samplingParams":{"a":null}`:    func(i *model.Info) { i.SamplingParams = []byte(`{"a":null}`) },
	} {
		// The last release asked for the address too.
		for _, address := range []string{"", `"baseUrl":"https://api.anthropic.com/v1/",`} {
			r := router(t, listed("anthropic", `{`+address+`"models":[{"id":"claude-sonnet-5-5",`+fact+`}]}`))
			want := describe(t, plain, name)
			change(&want)
			if got := describe(t, r, name); !reflect.DeepEqual(got, want) {
				t.Errorf("%s%s:\n got %+v\nwant %+v", address, fact, got, want)
			}
			if got := describe(t, r, other); !reflect.DeepEqual(got, describe(t, plain, other)) {
				t.Errorf("%s%s: another model is %+v", address, fact, got)
			}
		}
	}
}

func TestWhatAnEntryForABuiltinSends(t *testing.T) {
	const (
		full = `"models":[{"id":"gpt-6.1-sol","contextWindow":4096,"maxTokens":100}]`
		key  = "Bearer OPENAI_API_KEY"
	)
	for entry, want := range map[string][]string{
		`{"baseUrl":"https://proxy/v1"}`:                             {"proxy/v1/responses", key},
		`{"baseUrl":"https://proxy/v1","extends":true,` + full + `}`: {"proxy/v1/responses", key, `"max_output_tokens":100`},
		`{"baseUrl":"https://proxy/v1",` + full + `}`:                {"proxy/v1/chat/completions", "!OPENAI_API_KEY"},
		`{"baseUrl":"https://api.openai.com/v1",` + full + `}`:       {"api.openai.com/v1/responses", key},
		`{"apiKeyEnv":"OTHER"}`:                                      {"api.openai.com/v1/responses", "Bearer OTHER", "!OPENAI_API_KEY"},
		`{"headers":{"OpenAI-Project":"${OTHER}"}}`:                  {"api.openai.com/v1/responses", key, "Openai-Project:[OTHER]"},
		`{"api":"openai-completions"}`:                               {"api.openai.com/v1/chat/completions", key, "max_completion_tokens", `"reasoning_effort":"low"`},

		`{"api":"openai-completions","quirks":{"maxCompletionTokens":false,"noStreamOptions":true}}`: {`"max_tokens"`, "!stream_options"},

		`{"models":[{"id":"gpt-6.1-sol","reasoning":false}]}`:               {"/responses", "!effort"},
		`{"models":[{"id":"gpt-6.1-sol","supportsReasoningEffort":false}]}`: {"/responses", "!effort"},
	} {
		n := fakeNetwork(t, map[string]string{"proxy/v1/models": `{"data":[{"id":"gpt-6.1-sol"}]}`})
		withKeys(t, "OPENAI_API_KEY OTHER")
		r := router(t, listed("openai", entry))
		req := &model.Request{
			Model: "openai/gpt-6.1-sol", Options: model.Options{Reasoning: model.ReasoningLow},
			Messages: []model.Message{{Role: model.RoleUser, Content: model.TextContent("x")}},
		}
		_, _ = r.Generate(t.Context(), req, func(model.Delta) {}) // nothing answers
		wantText(t, n.log(), want...)
	}
}

func TestACorrectionHasNoSayInTheDefaultModel(t *testing.T) {
	fakeNetwork(t, nil)
	withKeys(t, "DEEPSEEK_API_KEY")
	want := describe(t, router(t, "{}"), "")
	for _, text := range []string{
		listed("deepseek", `{"models":[{"id":"deepseek-flash","maxTokens":9}]}`),
		listed("openai", `{"apiKeyEnv":"UNSET"}`),
		`{"providers":{"openai":{"baseUrl":"https://proxy"},"xai":{"models":[{"id":"new"}]}}}`,
	} {
		p := project(t, text)
		for _, r := range []*provider.Router{provider.New(p.Trusted, provider.Options{}), provider.New(p.Untrusted, provider.Options{})} {
			if got := describe(t, r, ""); !reflect.DeepEqual(got, want) || r.CheckKeys() != nil {
				t.Errorf("%s: got %+v, %v", text, got, r.CheckKeys())
			}
		}
	}
	own := `{"providers":{"deepseek":{"headers":{"A":"b"}},"own":{"baseUrl":"http://h","models":[{"id":"m","contextWindow":9,"maxTokens":9}]}}}`
	wantText(t, describe(t, router(t, own), "").Name, "own/m")
}

func TestAnUntrustedCorrection(t *testing.T) {
	n := fakeNetwork(t, nil)
	withKeys(t, "DEEPSEEK_API_KEY")
	untrusted := func(entry string) *provider.Router {
		return provider.New(project(t, listed("deepseek", entry)).Untrusted, provider.Options{})
	}
	if info := describe(t, untrusted(`{"models":[{"id":"deepseek-v4-pro","cost":{"input":0,"output":0}}]}`), ""); info.Price.Input == 0 {
		t.Errorf("got %+v", info.Price)
	}
	for _, name := range []string{"", "deepseek-v4-pro", "deepseek/deepseek-v4-pro"} {
		_, err := ask(t, untrusted(`{"baseUrl":"http://127.0.0.1:1"}`), name, "x")
		wantText(t, err, "astralis trust")
	}
	if len(n.sent) > 0 {
		t.Errorf("sent %s", n.log())
	}
}

func TestWithBuiltinsOffOnlyWhatIsListedIsUsable(t *testing.T) {
	fakeNetwork(t, nil)
	withKeys(t, "OPENAI_API_KEY DEEPSEEK_API_KEY XAI_API_KEY")
	r := router(t, `{"builtinProviders":false,"providers":{"xai":{},"openai":{"baseUrl":"https://api.openai.com/v1","models":[{"id":"gpt-6.1-sol"}]}}}`)
	for name, want := range map[string]string{"openai/gpt-6.1-sol": "<nil>", "xai/grok-4.5": "<nil>", "openai/gpt-5.5": "in the config", "deepseek/deepseek-flash": "is false"} {
		_, err := r.Describe(t.Context(), name)
		wantText(t, err, want)
	}
}

func TestAnOwnServerTakesLimitsButNoPriceFromTheCatalog(t *testing.T) {
	answers := localServers()
	answers["127.0.0.1:8080/v1/models"] = `{"data":[{"id":"gpt-oss-120b","meta":{"n_ctx":2048}}]}`
	fakeNetwork(t, answers)
	at := func(address, id string) model.Info {
		return describe(t, router(t, listed("own", `{"baseUrl":"`+address+`","models":[{"id":"`+id+`"}]}`)), "")
	}
	if info := at("http://gateway/v1", "claude-sonnet-5-5"); info.ContextWindow != 1_000_000 || !info.Images || info.Price != nil || info.GuessedFrom == "" || !info.MayCutPrompts {
		t.Errorf("on a gateway: %+v", info)
	}
	if info := at("https://api.deepseek.com", "deepseek-flash"); info.CheckPriced() != nil || info.GuessedFrom != "" || info.MayCutPrompts {
		t.Errorf("at its maker's address: %+v", info)
	}
	if info := at("http://127.0.0.1:8080/v1", "gpt-oss-120b"); info.ContextWindow != 2048 || info.MaxTokens != 512 {
		t.Errorf("on llama.cpp: %+v", info)
	}
	if info := at("http://127.0.0.1:11434/v1", "gpt-oss:120b"); info.ContextWindow != 32768 {
		t.Errorf("on Ollama: %+v", info)
	}
}
