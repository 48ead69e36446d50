package astralis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

var (
	answer = astralistest.Answer
	text   = astralistest.Text
	calls  = astralistest.Call
)

func inferSaid(ask astralis.Ask) *flow {
	return define(func(ctx context.Context) (string, error) {
		got, err := astralis.Infer[said](ctx, "ask", ask)
		return got.Text, err
	})
}

func cutOff(reply astralistest.Reply) astralistest.Reply {
	return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		whole, err := reply(ctx, req)
		whole.Stop = model.StopLength
		return whole, err
	}
}

func TestStructuredOutput(t *testing.T) {
	type asked struct {
		Tools            int
		Required, Format bool
		Told             bool
	}
	for way, want := range map[model.StructuredOutput]asked{
		"":                  {Tools: 1, Required: true},
		model.ViaTool:       {Tools: 1, Required: true},
		model.ViaToolAuto:   {Tools: 1, Told: true},
		model.ViaJSONSchema: {Format: true, Told: true},
	} {
		t.Run(string(way), func(t *testing.T) {
			m := &astralistest.Model{Info: model.Info{StructuredOutput: way}, Script: script{"ask": {answer(said{"hi"})}, "list": {answer([]int{1, 2})}}}
			w := define(func(ctx context.Context) (string, error) {
				got, err := astralis.Infer[said](ctx, "ask", astralis.Ask{Prompt: "Greet."})
				list, err2 := astralis.Infer[[]int](ctx, "list", astralis.Ask{Prompt: "Count."})
				return fmt.Sprint(got.Text, list), errors.Join(err, err2)
			})
			new(disk).succeeds(t, w, astralis.Options{Provider: m}, "hi[1 2]")
			req := m.Requests()[0]
			equal(t, asked{len(req.Tools), req.Options.RequireTool, req.Options.Format != nil, req.System != ""}, want)
		})
	}
}

func TestPlainWorkflowWritesOnlyThePlainEvents(t *testing.T) {
	var d disk
	d.succeeds(t, inferSaid(astralis.Ask{Prompt: "Greet."}), scripted(script{"ask": {answer(said{"hi"})}}), "hi")
	equal(t, d.outline(t), "run_start step_start:1 inference_request:1 inference_response:1 step_end:1 run_end")
	equal(t, d.safe(), len(d.data))
}

func TestAskShapesTheRequest(t *testing.T) {
	for name, c := range map[string]struct {
		info model.Info
		ask  astralis.Ask
		want model.Options
	}{
		"defaults":          {want: model.Options{Temperature: new(0.0)}},
		"given":             {ask: astralis.Ask{Temperature: new(0.7), MaxTokens: 9, Reasoning: model.ReasoningLow}, want: model.Options{Temperature: new(0.7), MaxTokens: 9, Reasoning: "low"}},
		"fixed temperature": {info: model.Info{FixedTemperature: true, MaxTokens: 500}, ask: astralis.Ask{Temperature: new(0.7)}, want: model.Options{MaxTokens: 500}},
		"small window":      {info: model.Info{FixedTemperature: true, MaxTokens: 4096, ContextWindow: 4096}, want: model.Options{MaxTokens: 2048}},
	} {
		t.Run(name, func(t *testing.T) {
			m := &astralistest.Model{Info: c.info, Script: script{"*": {text("ok")}}}
			c.ask.Prompt = "Go."
			w := define(func(ctx context.Context) (string, error) { return astralis.Infer[string](ctx, "ask", c.ask) })
			new(disk).succeeds(t, w, astralis.Options{Provider: m, Model: "the/default"}, "ok")
			equal(t, m.Requests()[0].Options, c.want)
			equal(t, m.Requests()[0].Model, "the/default")
		})
	}
}

func TestWrongAnswers(t *testing.T) {
	submit := func(args string) astralistest.Reply {
		return func(context.Context, *model.Request) (*model.Reply, error) {
			return &model.Reply{Content: model.Content{{Type: model.ToolCall, Name: "submit_result", Arguments: args}}, Stop: model.StopToolUse}, nil
		}
	}
	for name, c := range map[string]struct {
		reply     astralistest.Reply
		says, raw string
	}{
		"wrong type":    {submit(`{"text":1}`), "/text: got number, want string", `{"text":1}`},
		"missing field": {submit(`{}`), "missing property 'text'", `{}`},
		"extra field":   {submit(`{"text":"","more":1}`), "'more' not allowed", `"more":1`},
		"twice a name":  {submit(`{"text":"a","text":"b"}`), "duplicate", `"text":"b"`},
		"not JSON":      {submit(`{"text":`), "malformed JSON", `"{\"text\":"`},
		"text":          {text("Hello."), "does not call submit_result", "Hello."},
		"two calls":     {astralistest.Together(answer(said{"a"}), answer(said{"b"})), "once", "submit_result"},
	} {
		t.Run(name, func(t *testing.T) {
			var d disk
			w := inferSaid(astralis.Ask{Prompt: "Greet."})
			_, err := d.run(t, w, scripted(script{"ask": {c.reply}}))
			if raw := string(as[*astralis.SchemaValidationError](t, err, `step 1 (infer "ask")`, c.says).Raw); !strings.Contains(raw, c.raw) {
				t.Errorf("the raw value is %s", raw)
			}
			equal(t, d.read(t).Status, journal.StatusFailed)
			// The reply that was wrong is asked for again.
			d.succeeds(t, w, scripted(script{"ask": {answer(said{"hi"})}}), "hi")
		})
	}
}

func TestUnusableReplies(t *testing.T) {
	for says, reply := range map[string]astralistest.Reply{
		"output limit of 50 tokens": cutOff(answer(said{"hi"})),
		"not parsing tool calls":    text("```json\n{\"name\":\"submit_result\",\"arguments\":{\"text\":\"hi\"}}\n```"),
		"HTTP 401: who are you":     astralistest.Fail(&model.Error{Kind: model.Auth, Status: 401, Message: "who are you"}),
		"panic: in the provider":    func(context.Context, *model.Request) (*model.Reply, error) { panic("in the provider") },
	} {
		_, err := new(disk).run(t, inferSaid(astralis.Ask{Prompt: "Greet.", MaxTokens: 50}), scripted(script{"ask": {reply}}))
		expect[*astralis.GatewayError](t, err, says)
	}
}

func TestMistakesAreFoundBeforeAnyCall(t *testing.T) {
	ask := func(ask astralis.Ask) func(context.Context) error {
		return func(ctx context.Context) error { return errOf(astralis.Infer[json.RawMessage](ctx, "ask", ask)) }
	}
	loop := func(loop astralis.Loop) func(context.Context) error {
		return func(ctx context.Context) error {
			return errOf(astralis.Agent[said](ctx, "a", astralis.Ask{Prompt: "p"}, loop))
		}
	}
	reserved := allowAll(t, tool.Func("submit_result", "", func(context.Context, none) (string, error) { return "", nil }))
	for says, step := range map[string]func(context.Context) error{
		"prompt is empty":     ask(astralis.Ask{Prompt: " \n"}),
		"negative":            ask(astralis.Ask{Prompt: "p", MaxTokens: -1}),
		`"hard" is not one`:   ask(astralis.Ask{Prompt: "p", Reasoning: "hard"}),
		`"type": "object"`:    ask(astralis.Ask{Prompt: "p", Schema: []byte(`{"type":"string"}`)}),
		"invalid JSON Schema": ask(astralis.Ask{Prompt: "p", Schema: []byte(`{"type":"object","required":1}`)}),
		"MaxTurns is 0":       loop(astralis.Loop{}),
		"is reserved":         loop(astralis.Loop{MaxTurns: 1, Tools: reserved}),
		"OnToolError":         loop(astralis.Loop{MaxTurns: 1, OnToolError: "ignore"}),
		"context policy":      loop(astralis.Loop{MaxTurns: 1, Context: astralis.ContextLimits{Policy: "all"}}),
		"leaves no room":      loop(astralis.Loop{MaxTurns: 1, Context: astralis.ContextLimits{Tokens: 10, Reserve: 10}}),
		"has no name":         func(ctx context.Context) error { return errOf(say(ctx, "")) },
		"no claim":            func(ctx context.Context) error { return errOf(astralis.Verify(ctx, "v", astralis.Check{})) },
		`no tool "read"`:      func(ctx context.Context) error { return errOf(astralis.Tool(ctx, reserved, "read", none{})) },
		"chan int": func(ctx context.Context) error {
			return errOf(astralis.Infer[chan int](ctx, "c", astralis.Ask{Prompt: "p"}))
		},
		"not exported": func(ctx context.Context) error {
			return errOf(astralis.Do(ctx, "d", func(context.Context) (struct{ n int }, error) { panic("it ran") }))
		},
		"concurrency is 0": func(ctx context.Context) error {
			return errOf(astralis.Fanout(ctx, "f", []int{1}, 0, func(context.Context, int, int) (int, error) { panic("it ran") }))
		},
	} {
		m := new(astralistest.Model)
		_, err := new(disk).run(t, define(func(ctx context.Context) (string, error) { return "", step(ctx) }), astralis.Options{Provider: m})
		expect[*astralis.ConfigError](t, err, says)
		equal(t, len(m.Requests()), 0)
	}
	_, err := new(disk).run(t, inferSaid(astralis.Ask{Prompt: "p"}), astralis.Options{})
	expect[*astralis.ConfigError](t, err, "Options.Provider")
}

func errOf[T any](_ T, err error) error { return err }

func TestVerify(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		findings, err := astralis.Verify(ctx, "check", astralis.Check{Claim: "It is red.", Evidence: "A red car.", Model: "strong/model"})
		return strings.Join(findings, ";"), err
	})
	verdict := func(v string) astralis.Options {
		return scripted(script{"check": {answer(map[string]any{"verdict": v, "findings": []string{"a", "b"}})}})
	}
	var d disk
	_, err := d.run(t, w, verdict("fail"))
	equal(t, as[*astralis.VerificationFailedError](t, err), &astralis.VerificationFailedError{Claim: "It is red.", Findings: []string{"a", "b"}})
	equal(t, payloads[journal.Verification](t, &d), []journal.Verification{{Name: "check", Verdict: "fail", Findings: []string{"a", "b"}}})
	equal(t, payloads[journal.InferenceRequest](t, &d)[0].Model, "strong/model")
	d.succeeds(t, w, verdict("pass"), "a;b")
}

func TestInputAndOutputAreValidated(t *testing.T) {
	type bounded struct {
		N int `json:"n" jsonschema:"minimum=1,maximum=3"`
	}
	double := astralis.Define("double", func(_ context.Context, in bounded) (bounded, error) { return bounded{2 * in.N}, nil })
	for n, says := range map[int]string{0: "the input", 2: "the output"} {
		result, err := double.Run(t.Context(), bounded{n}, astralis.Options{RunsDir: t.TempDir()})
		expect[*astralis.SchemaValidationError](t, err, says, "/n: ")
		run, err := journal.Load(result.Journal)
		must(t, err)
		equal(t, run.Status, journal.StatusFailed)
	}
}

func TestDefineRefusesATypeWithNoSchema(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "func()") {
			t.Errorf("the panic is %s", got)
		}
	}()
	astralis.Define("bad", func(context.Context, func()) (int, error) { return 0, nil })
}

func TestBadOptions(t *testing.T) {
	w := define(func(context.Context) (string, error) { panic("it ran") })
	for says, opts := range map[string]astralis.Options{
		"budget":           {Budget: astralis.Budget{ModelCalls: -1}},
		"negative":         {Retries: -1},
		"name of a folder": {RunID: "../elsewhere"},
		"Options.Past":     {Journal: store.NewWriter(new(disk), nil, "", "run", 3)},
	} {
		opts.RunsDir = t.TempDir()
		expect[*astralis.ConfigError](t, errOf(w.Run(t.Context(), none{}, opts)), says)
	}
}
