package otelastralis_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/otelastralis"
	"github.com/astralis-go/astralis/tool"
)

type query struct {
	Text string `json:"text"`
}

// flow has the word "private" in all that is content.
var flow = astralis.Define("flow", func(ctx context.Context, prompt string) (string, error) {
	look := tool.Func("look", "Looks for private things.", func(ctx context.Context, q query) (string, error) {
		if q.Text == "private trap" {
			return "", errors.New("private failure")
		}
		return astralis.Do(ctx, "fetch", func(context.Context) (string, error) { return "private result", nil })
	})
	tools, err := tool.NewSet(tool.Policy{"look": tool.Unrestricted{}}, look)
	if err != nil {
		return "", err
	}
	ask := astralis.Ask{Model: "google/gem", System: "private rules", Prompt: prompt}
	if _, err := astralis.Agent[string](ctx, "helper", ask, astralis.Loop{Tools: tools, MaxTurns: 5, OnToolError: astralis.ReportRefusals}); err != nil {
		return "", err
	}
	_, err = astralis.Approve(ctx, "send", "Send the private mail?", "private draft")
	return "private output", err
})

var calls = at.Together(at.Call("look", query{"private text"}), at.Call("look", query{"private trap"}), at.Call("private_invention", query{})).WithUsage(7, 3)

// traced returns a line for each span, with the path to it and all that it holds.
func traced(t *testing.T, content bool, last at.Reply) (lines []string) {
	spans := tracetest.NewSpanRecorder()
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(spans))
	ctx, caller := provider.Tracer("").Start(t.Context(), "caller")
	opts := at.Options(t, at.Script{"helper": {calls, last}})
	opts.OnEvent, opts.Park = otelastralis.Observe(ctx, provider, otelastralis.Options{Content: content}), true
	if _, err := flow.Run(ctx, "private prompt", opts); err == nil {
		t.Fatal("the run was to park or fail")
	}
	caller.End()
	if len(spans.Started()) != len(spans.Ended()) {
		t.Errorf("%d spans began, and %d ended", len(spans.Started()), len(spans.Ended()))
	}
	paths := map[trace.SpanID]string{}
	for _, span := range spans.Started() {
		line := paths[span.Parent().SpanID()] + "/" + span.Name()
		paths[span.SpanContext().SpanID()] = line
		line += fmt.Sprintf(": %s %s %s", span.SpanKind(), span.Status().Code, span.Status().Description)
		for _, attr := range span.Attributes() {
			line += fmt.Sprintf(" %s=%s", attr.Key, attr.Value.String())
		}
		lines = append(lines, line+fmt.Sprint(" ", span.Events()))
	}
	return lines
}

func wantLine(t *testing.T, lines []string, parts ...string) {
	t.Helper()
	if !slices.ContainsFunc(lines, func(line string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	}) {
		t.Errorf("no span has %q:\n%s", parts, strings.Join(lines, "\n"))
	}
}

func TestASpanSaysWhereItsReplyCameFrom(t *testing.T) {
	sourced := func(context.Context, *model.Request) (*model.Reply, error) {
		source := model.Source{ID: "resp_1", Model: "gem-001", Server: "[::1]:8080"}
		return &model.Reply{Content: model.TextContent("hi"), Stop: model.StopEnd, Source: source}, nil
	}
	wantLine(t, traced(t, false, sourced), "gen_ai.response.id=resp_1", "gen_ai.response.model=gem-001", "server.address=::1 ", "server.port=8080")
}

func TestASpanSaysThatItsReplyWasReused(t *testing.T) {
	greet := astralis.Define("greet", func(ctx context.Context, prompt string) (string, error) {
		return astralis.Infer[string](ctx, "say", astralis.Ask{Prompt: prompt})
	})
	opts := at.Options(t, at.Script{"say": {at.Text("hi")}})
	opts.Cache = true
	first, err := greet.Run(t.Context(), "Hello", opts)
	if err != nil {
		t.Fatal(err)
	}
	spans := tracetest.NewSpanRecorder()
	opts.OnEvent = otelastralis.Observe(t.Context(), sdk.NewTracerProvider(sdk.WithSpanProcessor(spans)), otelastralis.Options{})
	if _, err := greet.Run(t.Context(), "Hello", opts); err != nil {
		t.Fatal(err)
	}
	if call := spans.Ended()[0]; !slices.Contains(call.Attributes(), attribute.String("astralis.cached_from", first.RunID)) {
		t.Errorf("%s has %v", call.Name(), call.Attributes())
	}
}

func TestSpansHoldNoContent(t *testing.T) {
	const agent = "/caller/invoke_workflow flow/invoke_agent helper"
	parked := traced(t, false, at.Text("private reply"))
	wantLine(t, parked, agent+": internal Unset", "gen_ai.operation.name=invoke_agent", "gen_ai.agent.name=helper")
	wantLine(t, parked, agent+"/chat gem: client Unset", "gen_ai.provider.name=gcp.gemini", "gen_ai.request.model=gem", "gen_ai.usage.input_tokens=7", "gen_ai.usage.output_tokens=3", `finish_reasons=["tool_call"]`)
	wantLine(t, parked, agent+"/execute_tool look/do fetch:", "astralis.step.id=1.1")
	wantLine(t, parked, agent+"/execute_tool look: internal Error", "error.type=tool_error", "gen_ai.tool.name=look")
	wantLine(t, parked, agent+"/execute_tool: internal Error", "error.type=refused_by_")
	wantLine(t, parked, "flow/approve send:", "astralis.run.status=parked")

	failed := traced(t, false, at.Fail(&model.Error{Kind: model.Quota, Message: "private complaint"}))
	wantLine(t, failed, "chat gem: client Error", "error.type=quota")
	wantLine(t, failed, "invoke_workflow flow: internal Error", "error.type=GatewayError")
	for _, line := range slices.Concat(parked, failed) {
		if strings.Contains(line, "private") {
			t.Errorf("content in %s", line)
		}
	}
}

func TestContentOnRequest(t *testing.T) {
	lines := traced(t, true, at.Text("private reply"))
	wantLine(t, lines, `gen_ai.system_instructions=[{"type":"text","content":"private rules"}]`, `gen_ai.input.messages=[{"role":"user","parts":[{"type":"text","content":"private prompt"}]}]`, `"name":"look","arguments":{"text":"private text"}`)
	wantLine(t, lines, `gen_ai.output.messages=[{"role":"assistant","parts":[{"type":"text","content":"private reply"}],"finish_reason":"stop"}]`)
	wantLine(t, lines, `gen_ai.tool.call.arguments={"text":"private text"}`, "gen_ai.tool.call.result=private result")
	wantLine(t, lines, "execute_tool look: internal Error", "private failure")
}

func TestABatchOfEmbeddingsIsNoChat(t *testing.T) {
	index := astralis.Define("index", func(ctx context.Context, text string) ([][]float32, error) {
		return astralis.Embed(ctx, "index", astralis.Embedding{Texts: []string{text}})
	})
	spans := tracetest.NewSpanRecorder()
	opts := at.Options(t, at.Script{"index": {at.Vectors(func(string) []float32 { return []float32{1} })}})
	opts.OnEvent = otelastralis.Observe(t.Context(), sdk.NewTracerProvider(sdk.WithSpanProcessor(spans)), otelastralis.Options{})
	if _, err := index.Run(t.Context(), "text", opts); err != nil {
		t.Fatal(err)
	}
	if name := spans.Ended()[0].Name(); name != "embeddings model" {
		t.Errorf("the call's span is %q", name)
	}
}
