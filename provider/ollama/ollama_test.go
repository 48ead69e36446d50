package ollama_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/conformance"
	"github.com/astralis-go/astralis/provider/ollama"
)

// server returns the protocol of an Ollama that says the given things of itself and its models.
func server(version, loaded string, cards map[string]string) conformance.Protocol {
	return conformance.Protocol{
		New: ollama.New, Encode: encode, ContentType: "application/x-ndjson", NoCache: true, NoPDF: true,
		Overloaded: `{"error":"try later"}` + "\n",
		Aside: func(w http.ResponseWriter, r *http.Request) bool {
			switch r.URL.Path {
			case "/api/version":
				fmt.Fprintf(w, `{"version":%q}`, version)
			case "/api/ps":
				fmt.Fprintf(w, `{"models":[%s]}`, loaded)
			case "/api/tags":
				fmt.Fprint(w, `{"models":[{"name":"embed"},{"name":"gone"},{"name":"cloud"},{"name":"plain"},{"name":"tools"},{"name":"warm"}]}`)
			case "/api/show":
				body, _ := io.ReadAll(r.Body)
				if card, ok := cards[strings.Split(string(body), `"`)[3]]; ok {
					fmt.Fprintf(w, `{"model_info":{"general.architecture":"x","x.context_length":100000},%s}`, card)
				} else {
					http.Error(w, `{"error":"model not found"}`, http.StatusNotFound)
				}
			default:
				return false
			}
			return true
		},
	}
}

const chats = `"capabilities":["completion","tools"]`

var protocol = server("0.24.0", "", map[string]string{"test-model": chats})

func TestConformance(t *testing.T) { protocol.Run(t) }
func Benchmark(b *testing.B)       { protocol.Benchmark(b) }

func encode(r model.Reply) (lines []string) {
	line := func(field, value string) {
		lines = append(lines, fmt.Sprintf(`{"model":"m","message":{"role":"assistant",%q:%s},"done":false}`+"\n", field, value))
	}
	line("content", `""`)
	for _, b := range r.Content {
		text, _ := json.Marshal(b.Text)
		switch b.Type {
		case model.Text:
			line("content", string(text))
		case model.Thinking:
			line("thinking", string(text))
		case model.ToolCall:
			line("tool_calls", fmt.Sprintf(`[{"function":{"name":%q,"arguments":%s}}]`, b.Name, b.Arguments))
		}
	}
	reason := map[bool]string{false: "stop", true: "length"}[r.Stop == model.StopLength]
	return append(lines, fmt.Sprintf(`{"done":true,"done_reason":%q,"prompt_eval_count":%d,"eval_count":%d}`+"\n", reason, r.Usage.Input, r.Usage.Output))
}

const done = `{"done":true}` + "\n"

func TestTheWindowThatIsDescribedIsTheOneAskedFor(t *testing.T) {
	for name, c := range map[string]struct {
		given        int
		params       string
		card, loaded string
		want         int
	}{
		"default":               {want: ollama.DefaultContextWindow},
		"given":                 {given: 2048, card: `,"parameters":"num_ctx 9"`, want: 2048},
		"more than was trained": {given: 1 << 20, want: 100_000},
		"in the Modelfile":      {card: `,"parameters":"top_k 1\nnum_ctx     8192"`, want: 8192},
		"loaded small":          {loaded: `{"name":"test-model:latest","context_length":4096}`, want: ollama.DefaultContextWindow},
		"loaded large":          {loaded: `{"name":"test-model:latest","context_length":65536}`, want: 65536},
		"in samplingParams":     {given: 2048, params: `{"num_ctx":512}`, want: 512},
	} {
		t.Run(name, func(t *testing.T) {
			f := server("0.24.0", c.loaded, map[string]string{"test-model": chats + c.card}).Serve(t, done)
			f.Endpoint.BaseURL += "/v1/"
			if f.Endpoint.Info.ContextWindow = c.given; c.params != "" {
				f.Endpoint.Info.SamplingParams = json.RawMessage(c.params)
			}
			info, err := ollama.New(f.Endpoint).Describe(t.Context(), "")
			if err != nil || info.ContextWindow != c.want || info.StructuredOutput != model.ViaJSONSchema {
				t.Errorf("got %+v, %v", info, err)
			}
			sent := f.Send(conformance.Ask())
			if sent.URL.Path != "/api/chat" || !strings.Contains(sent.Body, fmt.Sprintf(`"options":{"num_ctx":%d}`, c.want)) || !strings.Contains(sent.Body, `"truncate":false,"shift":false`) {
				t.Errorf("sent %s %s", sent.URL, sent.Body)
			}
		})
	}
}

func TestSamplingParamsGoWhereOllamaReadsThem(t *testing.T) {
	f := protocol.Serve(t, done)
	f.Endpoint.Info.SamplingParams = json.RawMessage(`{"top_k":4,"stop":"x","max_tokens":9,"keep_alive":"1h","reasoning_effort":"none","options":{"seed":1}}`)
	want := `"keep_alive":"1h","options":{"num_ctx":32768,"num_predict":9,"seed":1,"stop":["x"],"top_k":4},"think":false,`
	if body := f.Send(conformance.Ask()).Body; !strings.Contains(body, want) {
		t.Errorf("sent %s", body)
	}
}

func TestOnlyAThinkingModelIsGivenALevel(t *testing.T) {
	req := conformance.Ask()
	req.Options.Reasoning = model.ReasoningHigh
	for card, want := range map[string]bool{chats: false, `"capabilities":["thinking"]`: true} {
		if body := server("0.24.0", "", map[string]string{"test-model": card}).Serve(t, done).Send(req).Body; strings.Contains(body, `"think":"high"`) != want {
			t.Errorf("%s: sent %s", card, body)
		}
	}
}

func TestAdvice(t *testing.T) {
	for want, p := range map[string]conformance.Protocol{
		"update it to 0.12.6":    server("0.9.6", "", map[string]string{"test-model": chats}),
		"ollama pull test-model": server("0.12.6", "", nil),
	} {
		if _, err := p.Serve(t, done).Generate(conformance.Ask()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPromptThatDoesNotFitSaysHowToRaiseTheWindow(t *testing.T) {
	p := protocol
	p.Aside = func(w http.ResponseWriter, r *http.Request) bool {
		if !protocol.Aside(w, r) {
			http.Error(w, `{"error":"the input length exceeds the context length"}`, http.StatusBadRequest)
		}
		return true
	}
	_, err := p.Serve(t).Generate(conformance.Ask())
	if want := `(the window is 32768 tokens); shorten the prompt, or raise the model's "contextWindow"`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestModelsPutsTheFittestFirst(t *testing.T) {
	f := server("0.24.0", `{"name":"warm","context_length":1}`, map[string]string{
		"embed": `"capabilities":["embedding"]`, "plain": `"capabilities":["completion"]`,
		"cloud": chats + `,"remote_host":"https://example.com"`, "tools": chats, "warm": chats,
	}).Serve(t)
	infos, err := ollama.Models(t.Context(), f.Endpoint)
	var got []string
	for _, info := range infos {
		got = append(got, fmt.Sprint(info.Name, " ", info.Price != nil))
	}
	if want := "warm true, tools true, plain true, cloud false"; err != nil || strings.Join(got, ", ") != want {
		t.Errorf("got %q, %v", got, err)
	}
}
