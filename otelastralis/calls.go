package otelastralis

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func (r *run) startCall(s *step, e *journal.Event, name string, kind trace.SpanKind, attrs []attribute.KeyValue) {
	s.endCall(e.Time)
	s.callCtx, s.call = r.tracer.Start(s.ctx, name, trace.WithTimestamp(e.Time), trace.WithSpanKind(kind), trace.WithAttributes(attrs...))
}

func (r *run) request(s *step, e *journal.Event) {
	request := decode[journal.InferenceRequest](e)
	for _, t := range request.Context.Tools {
		r.offered[t.Name] = true
	}
	provider, id, found := strings.Cut(request.Model, "/")
	if !found {
		id = provider
	}
	attrs := []attribute.KeyValue{providerName(provider), semconv.GenAIRequestModel(id), semconv.GenAIConversationID(e.RunID)}
	if s.kind == journal.KindAgent {
		s.span.SetAttributes(attrs...)
	}
	attrs = append(attrs, semconv.GenAIOperationNameChat)
	options := request.Options
	if options.Temperature != nil {
		attrs = append(attrs, semconv.GenAIRequestTemperature(*options.Temperature))
	}
	if options.MaxTokens > 0 {
		attrs = append(attrs, semconv.GenAIRequestMaxTokens(options.MaxTokens))
	}
	if options.Format != nil {
		attrs = append(attrs, semconv.GenAIOutputTypeJSON)
	}
	if r.Content {
		attrs = append(attrs, promptAttributes(request.Context)...)
	}
	r.startCall(s, e, "chat "+id, trace.SpanKindClient, attrs)
}

// providerName gives the conventions' name for a provider, where that is not ours.
func providerName(name string) attribute.KeyValue {
	switch name {
	case "google":
		return semconv.GenAIProviderNameGCPGemini
	case "google-vertex":
		return semconv.GenAIProviderNameGCPVertexAI
	case "amazon-bedrock":
		return semconv.GenAIProviderNameAWSBedrock
	case "azure":
		return semconv.GenAIProviderNameAzureAIOpenAI
	case "chatgpt":
		return semconv.GenAIProviderNameOpenAI
	case "mistral":
		return semconv.GenAIProviderNameMistralAI
	case "xai":
		return semconv.GenAIProviderNameXAI
	}
	return semconv.GenAIProviderNameKey.String(name)
}

func (r *run) response(s *step, e *journal.Event) {
	if s.call == nil {
		return
	}
	response := decode[journal.InferenceResponse](e)
	s.call.SetAttributes(append(usageAttributes(response.Usage), semconv.GenAIResponseFinishReasons(finishReason(response.Stop)))...)
	if response.FirstDeltaMs > 0 {
		s.call.SetAttributes(semconv.GenAIResponseTimeToFirstChunk(float64(response.FirstDeltaMs) / 1000))
	}
	if r.Content {
		s.call.SetAttributes(replyAttribute(response))
	}
	s.endCall(e.Time)
}

func finishReason(stop model.StopReason) string {
	if stop == model.StopToolUse {
		return "tool_call"
	}
	return string(stop)
}

// usageAttributes has none for what is unknown.
func usageAttributes(u *model.Usage) []attribute.KeyValue {
	if u == nil {
		return nil
	}
	attrs := []attribute.KeyValue{
		semconv.GenAIUsageInputTokens(u.Input), semconv.GenAIUsageOutputTokens(u.Output),
		semconv.GenAIUsageCacheReadInputTokens(u.CacheRead), semconv.GenAIUsageCacheCreationInputTokens(u.CacheWrite),
	}
	if u.Cost != nil {
		attrs = append(attrs, attribute.Float64("astralis.usage.cost", *u.Cost))
	}
	return attrs
}

func (r *run) inferenceError(s *step, e *journal.Event) {
	if s.call == nil {
		return
	}
	failure := decode[journal.InferenceError](e)
	s.call.SetAttributes(usageAttributes(failure.Usage)...)
	r.fail(s.call, string(failure.Kind), failure.Error)
	s.endCall(e.Time)
}

func (r *run) toolCall(s *step, e *journal.Event, call journal.ToolCall) {
	name, attrs := "execute_tool", []attribute.KeyValue{semconv.GenAIOperationNameExecuteTool}
	if call.Tool != "" {
		name, attrs = name+" "+call.Tool, append(attrs, semconv.GenAIToolName(call.Tool))
	}
	if call.CallID != "" {
		attrs = append(attrs, semconv.GenAIToolCallID(call.CallID))
	}
	if r.Content {
		attrs = append(attrs, semconv.GenAIToolCallArgumentsKey.String(string(call.Args)))
	}
	r.startCall(s, e, name, trace.SpanKindInternal, attrs)
}

func (r *run) toolResult(s *step, e *journal.Event) {
	if s.call == nil {
		return
	}
	switch result := decode[journal.ToolResult](e); {
	case result.IsError:
		r.fail(s.call, "tool_error", result.Content.Text())
	case r.Content:
		s.call.SetAttributes(semconv.GenAIToolCallResultKey.String(result.Content.Text()))
	}
	s.endCall(e.Time)
}

func (r *run) toolBlocked(s *step, e *journal.Event) {
	blocked := decode[journal.ToolBlocked](e)
	if !r.Content && s.kind != journal.KindTool && !r.offered[blocked.Tool] {
		blocked.Tool = ""
	}
	r.toolCall(s, e, journal.ToolCall{Tool: blocked.Tool, CallID: blocked.CallID, Args: blocked.Args})
	r.fail(s.call, "refused_by_"+string(blocked.By), blocked.Reason)
	s.endCall(e.Time)
}
