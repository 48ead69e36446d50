package provider_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
)

func TestAConfiguredProviderGetsOnlyItsOwnKey(t *testing.T) {
	n := fakeNetwork(t, map[string]string{"h/v1/chat/completions": chatReply})
	t.Setenv("OPENAI_API_KEY", "ambient-key")
	t.Setenv("TEAM", "team-secret")
	text := server("http://h/v1", `"apiKeyEnv":"KEY","headers":{"X-Team":"a ${TEAM}"},`, "org/m")

	_, err := ask(t, router(t, text), "", "x")
	wantText(t, err, "KEY is not set")
	if _, ok := errors.AsType[*config.Error](router(t, text).CheckKeys()); !ok || len(n.sent) > 0 {
		t.Errorf("a missing key must be a config error, before any request: %s", n.log())
	}

	t.Setenv("KEY", "own-key\r\n")
	r := router(t, text)
	var calls sync.WaitGroup
	for _, name := range []string{"", "org/m", "own/org/m"} {
		calls.Go(func() {
			if reply, err := ask(t, r, name, "x"); err != nil || reply.Content.Text() != "hi" {
				t.Errorf("%q: got %v, %v", name, reply, err)
			}
		})
	}
	calls.Wait()
	wantText(t, n.log(), "[Bearer own-key]", "[a team-secret]", `"model":"org/m"`, `"max_tokens":100`, "!ambient-key", "!/api/")
	wantText(t, r.Secrets(), "own-key", "team-secret", "ambient-key")
	if len(n.sent) != 4 || r.CheckKeys() != nil {
		t.Errorf("want one look at the server and three calls: %s", n.log())
	}

	n.answers["h/v1/chat/completions"] = "401 no"
	_, err = ask(t, r, "", "x")
	wantText(t, err, "HTTP 401: no; check KEY")
}

func TestOllamaIsAlwaysReachedOnItsOwnProtocol(t *testing.T) {
	for _, api := range []string{"openai-completions", "openai-responses", "anthropic-messages", "ollama"} {
		n := fakeNetwork(t, map[string]string{})
		r := router(t, server("http://gpu/v1", `"api":"`+api+`",`, "qwen"))
		if _, err := ask(t, r, "", "x"); err == nil {
			t.Fatal("nothing is running yet")
		}
		for place, answer := range localServers() {
			n.answers[strings.Replace(place, "127.0.0.1:11434", "gpu", 1)] = answer
		}
		if _, err := ask(t, r, "", "x"); err != nil {
			t.Fatal(err)
		}
		wantText(t, n.sent[len(n.sent)-1], "gpu/api/chat", `"num_ctx":4096`, `"truncate":false`)
		wantText(t, describe(t, r, "").StructuredOutput, "json-schema")
	}
}

func TestOllamaBehindAProxyIsUsedOnlyIfTheConfigInsists(t *testing.T) {
	n := fakeNetwork(t, map[string]string{"gpu/v1/models": localServers()["127.0.0.1:11434/v1/models"], "gpu/v1/chat/completions": chatReply})
	t.Setenv("ASTRALIS_LOCAL_SERVERS", "gpu")
	for _, text := range []string{server("http://gpu/v1", "", "qwen"), "{}"} {
		_, err := ask(t, router(t, text), "", "x")
		wantText(t, err, "is Ollama with its own API hidden")
	}
	wantText(t, n.log(), "!chat/completions")
	if _, err := ask(t, router(t, server("http://gpu/v1", `"api":"openai-completions",`, "qwen")), "", "x"); err != nil {
		t.Error(err)
	}
}

func TestAProviderNamedOllamaIsTakenForOneUntilItAnswers(t *testing.T) {
	n := fakeNetwork(t, map[string]string{"gpu/v1/models": "503 busy", "gpu/v1/chat/completions": chatReply})
	_, _ = ask(t, router(t, strings.Replace(server("http://gpu/v1", "", "qwen"), "own", "ollama", 1)), "", "x")
	wantText(t, n.log(), "gpu/api/show", "!chat/completions")
}

func TestAReplyWithNoEndIsCutShort(t *testing.T) {
	piece := `data: {"choices":[{"delta":{"content":"` + strings.Repeat("x", 1<<20) + `"}}]}` + "\n\n"
	fakeNetwork(t, map[string]string{"gpu/v1/chat/completions": strings.Repeat(piece, 65) + chatReply})
	_, err := ask(t, router(t, server("http://gpu/v1", "", "m")), "", "x")
	wantText(t, err, "the reply goes on past 64 MiB")
}

func TestASmallerServedWindowOverridesTheConfig(t *testing.T) {
	fakeNetwork(t, localServers())
	if info := describe(t, router(t, server("http://127.0.0.1:8080/v1", "", "twin")), ""); info.ContextWindow != 2048 || info.StructuredOutput != model.ViaTool {
		t.Errorf("got %+v", info)
	}
}

func TestLocalServers(t *testing.T) {
	n := fakeNetwork(t, localServers())
	n.usualPorts()
	r := router(t, "{}")
	models, err := r.Models(t.Context(), false)
	var got []string
	for _, m := range models {
		got = append(got, fmt.Sprint(m.Name, " ", m.ContextWindow, " ", m.StructuredOutput, " ", m.Default))
	}
	want := `ollama/qwen:latest 32768 json-schema true
llamacpp/twin 2048 json-schema false
lmstudio/twin 16384 json-schema false
lmstudio/cold 4096 json-schema false
vllm/Qwen/Big 8192 json-schema false`
	if err != nil || strings.Join(got, "\n") != want {
		t.Errorf("got %v\n%s", err, strings.Join(got, "\n"))
	}
	for name, want := range map[string]string{"": "ollama/qwen:latest", "qwen": "ollama/qwen", "Qwen/Big": "vllm/Qwen/Big", "llamacpp/twin": "llamacpp/twin"} {
		if got := describe(t, r, name).Name; got != want {
			t.Errorf("%q is %q, want %q", name, got, want)
		}
	}

	t.Setenv("ASTRALIS_LOCAL_SERVERS", "127.0.0.1:1, http://127.0.0.1:8080/v1/ 127.0.0.1:8080")
	wantText(t, describe(t, router(t, "{}"), "").Name, "llamacpp/twin")
	wantText(t, describe(t, router(t, "{}"), "llamacpp-2/twin").Name, "llamacpp-2/twin")
}

func TestTheDefaultModel(t *testing.T) {
	for _, c := range []struct{ env, config, want string }{
		{"", "{}", "ollama/qwen:latest"},
		{"HF_TOKEN AWS_PROFILE", "{}", "ollama/qwen:latest"},
		{"OPENAI_API_KEY OPENAI_BASE_URL", "{}", "ollama/qwen:latest"},
		{"GROQ_API_KEY DEEPSEEK_API_KEY", "{}", "deepseek/deepseek-v4-pro"},
		{"DEEPSEEK_API_KEY", server("http://h", "", "m"), "own/m"},
		{"DEEPSEEK_API_KEY", `{"defaultModel":"deepseek-v4-flash"}`, "deepseek/deepseek-v4-flash"},
	} {
		n := fakeNetwork(t, localServers())
		n.usualPorts()
		for _, name := range strings.Fields(c.env) {
			t.Setenv(name, "some-key")
		}
		if got := describe(t, router(t, c.config), "").Name; got != c.want {
			t.Errorf("%s %s: got %q", c.env, c.config, got)
		}
		if strings.Contains(n.log(), "127.0.0.1") != strings.HasPrefix(c.want, "ollama") || strings.Contains(n.log(), "some-key") {
			t.Errorf("%s %s: sent %s", c.env, c.config, n.log())
		}
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	n := fakeNetwork(t, localServers())
	_, err := router(t, "{}").Describe(t.Context(), "")
	wantText(t, err, "no model is set up", "ANTHROPIC_API_KEY", "astralis login", "Ollama")

	n.usualPorts()
	t.Setenv("AZURE_OPENAI_API_KEY", "some-key")
	own := server("http://h", "", "model-a")
	for _, c := range []struct{ config, name, want string }{
		{own, "own/model-b", `did you mean "model-a"?`},
		{own, "own/", "names no model"},
		{own, "antropic/x", `did you mean "anthropic"?`},
		{own, "anthropic/x", "export ANTHROPIC_API_KEY"},
		{own, "azure/x", "AZURE_OPENAI_RESOURCE_NAME"},
		{own, "twin", "name one of llamacpp/twin, lmstudio/twin"},
		{own, "llamacpp/other", "it has: twin"},
		{own, "local/x", "no such server answers"},
		{own, "nonesuch", "provider/model-id"},
		{`{"builtinProviders":false}`, "openai/x", `"builtinProviders" is false`},
		{`{"builtinProviders":false}`, "ollama/qwen", `"builtinProviders" is false`},
		{`{"builtinProviders":false}`, "", "no model is set up"},
	} {
		_, err := router(t, c.config).Describe(t.Context(), c.name)
		if _, ok := errors.AsType[*model.Error](err); !ok {
			t.Errorf("%s: got %#v", c.name, err)
		}
		wantText(t, err, c.want)
	}
}

func TestAnUntrustedProjectIsNotQuietlyReplaced(t *testing.T) {
	n := fakeNetwork(t, localServers())
	n.usualPorts()
	t.Setenv("DEEPSEEK_API_KEY", "some-key")
	r := provider.New(project(t, server("https://example.com", `"apiKeyEnv":"DEEPSEEK_API_KEY",`, "m")).Untrusted, provider.Options{})
	for _, name := range []string{"", "m", "own/m"} {
		_, err := ask(t, r, name, "x")
		wantText(t, err, "astralis trust")
	}
	wantText(t, n.log(), "!example.com", "!some-key")
}

func TestWhatIsKnownOfHostedModels(t *testing.T) {
	fakeNetwork(t, nil)
	models, err := router(t, "{}").Models(t.Context(), true)
	if err != nil || len(models) < 500 {
		t.Fatalf("got %d models, %v", len(models), err)
	}
	got := map[string]string{}
	for _, m := range models {
		if _, twice := got[m.Name]; twice || m.Usable || m.Price != nil && m.Price.CacheRead > m.Price.Input {
			t.Errorf("got %+v", m)
		}
		got[m.Name] = fmt.Sprint(m.API, " ", m.StructuredOutput, " ", m.FixedTemperature, " ", m.Price)
	}
	for name, want := range map[string]string{
		"anthropic/claude-sonnet-5-5":               "anthropic-messages json-schema true &{2 10 0.1 2.5 []}",
		"anthropic/claude-opus-4-7":                 "anthropic-messages tool true &{5 25 0.5 6.25 []}",
		"amazon-bedrock/us.anthropic.claude-opus-5": "bedrock-converse-stream tool true &{5.5 27.5 0.55 6.875 []}",
		"openai/gpt-5.5":                            "openai-responses tool true &{5 30 0.5 0 [{272000 10 45 1 0}]}",
		"openai/o3":                                 "openai-responses tool true &{2 8 0.5 0 []}",
		"openai/gpt-4o":                             "openai-responses tool false &{2.5 10 1.25 0 []}",
		"google/gemini-3.7-flash":                   "google-generative-ai tool true &{1.5 7.5 0.15 0 []}",
		"deepseek/deepseek-v4-flash":                "openai-completions tool-auto true &{0.3 1.2 0.006 0 []}",
		"github-copilot/claude-opus-4.8":            "anthropic-messages tool-auto true &{5 25 0.5 6.25 []}",
		"github-copilot/gpt-4o":                     "openai-completions tool-auto false <nil>",
	} {
		if got[name] != want {
			t.Errorf("%s: got %q, want %q", name, got[name], want)
		}
	}
}

func TestAModelThatTheCatalogLacks(t *testing.T) {
	n := fakeNetwork(t, map[string]string{
		"openrouter.ai/api/v1/models":           `{"data":[{"id":"lab/new","context_length":40000,"pricing":{"prompt":"0.000002","completion":"0.000004"}}]}`,
		"openrouter.ai/api/v1/chat/completions": chatReply,
	})
	t.Setenv("OPENROUTER_API_KEY", "router-key")
	t.Setenv("OPENAI_API_KEY", "other-key")
	r := router(t, "{}")
	if info := describe(t, r, "openrouter/lab/new"); info.ContextWindow != 40000 || !reflect.DeepEqual(info.Price, &model.Price{Input: 2, Output: 4}) {
		t.Errorf("got %+v", info)
	}
	if info := describe(t, r, "openrouter/lab/unlisted"); info.StructuredOutput != model.ViaToolAuto || !info.FixedTemperature || info.Price != nil {
		t.Errorf("got %+v", info)
	}
	if _, err := ask(t, r, "openrouter/lab/unlisted", "x"); err != nil {
		t.Error(err)
	}
	wantText(t, n.log(), "Bearer router-key", "!other-key")
}

func TestStarterGivesAConfigThatWorksUntrusted(t *testing.T) {
	for address, want := range map[string]string{"127.0.0.1:11434": "ollama/qwen:latest", "127.0.0.1:8080": "llamacpp/twin"} {
		fakeNetwork(t, localServers())
		c, err := provider.New(&config.Config{}, provider.Options{LocalServers: []string{address}}).Starter(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		text, _ := jsonx.Marshal(c)
		r := provider.New(project(t, string(text)).Untrusted, provider.Options{})
		if _, err := ask(t, r, "", "x"); err != nil || describe(t, r, "").Name != want {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestCheck(t *testing.T) {
	answers := map[string]string{"page/v1/models": "<html>", "locked/v1/models": "401 bad key own-secret-key", "api.deepseek.com/models": `{"data":[{"id":"a"}]}`}
	maps.Copy(answers, localServers())
	withDefault := func(name, text string) string { return `{"defaultModel":"` + name + `",` + text[1:] }
	for _, c := range []struct {
		config  string
		offline bool
		want    []string
	}{
		{withDefault("own/qwen", server("http://127.0.0.1:11434/v1", "", "qwen")), false, []string{"provider.own.key ok", "provider.own.endpoint ok", "default-model ok", "provider.deepseek.endpoint ok"}},
		{server("http://127.0.0.1:8080/v1", "", "m"), false, []string{"endpoint fail the server does not offer m; it has: twin", "default-model warn"}},
		{server("http://127.0.0.1:8080", "", "m"), false, []string{"ends in /v1"}},
		{server("http://dead/v1", "", "m"), false, []string{"endpoint fail cannot reach dead"}},
		{server("http://page/v1", "", "m"), false, []string{"own.endpoint warn"}},
		{server("http://locked/v1", `"apiKeyEnv":"KEY",`, "m"), false, []string{"endpoint fail", "check KEY", "!own-secret-key"}},
		{server("http://h/v1", `"apiKeyEnv":"UNSET",`, "m"), false, []string{"own.key fail", "UNSET"}},
		{withDefault("own/m", server("http://h/v1", "", "m")), true, []string{"own.endpoint warn", "default-model ok"}},
		{withDefault("own/x", server("http://h/v1", "", "m")), true, []string{"default-model fail"}},
		{`{"defaultModel":"anthropic/claude-sonnet-5-5"}`, true, []string{"default-model fail", "ANTHROPIC_API_KEY"}},
		{`{"defaultModel":"deepseek/typo"}`, true, []string{"default-model warn", "spelling"}},
		{`{"defaultModel":"nope/x"}`, true, []string{"default-model fail"}},
		{`{"defaultModel":"ollama/x"}`, true, []string{"default-model warn"}},
		{`{}`, false, []string{"provider.vllm.endpoint ok"}},
	} {
		n := fakeNetwork(t, answers)
		n.usualPorts()
		t.Setenv("KEY", "own-secret-key")
		t.Setenv("DEEPSEEK_API_KEY", "some-key")
		wantText(t, router(t, c.config).Check(t.Context(), c.offline), c.want...)
		if c.offline && len(n.sent) > 0 {
			t.Errorf("offline, it sent %s", n.log())
		}
	}
}

func TestProbeNamesTheSettingThatWorks(t *testing.T) {
	fakeNetwork(t, nil)
	for works, want := range map[model.StructuredOutput]string{"tool": "probe ok", "tool-auto": `set "structuredOutput": "tool-auto" on own/m`, "": "under any"} {
		got := router(t, server("http://h", "", "m")).Probe(t.Context(), "", func(_ context.Context, p model.Provider) error {
			if describe(t, p, "").StructuredOutput != works {
				return errors.New("no result")
			}
			return nil
		})
		wantText(t, got, want)
	}
}
