package otelastralis

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func (r *run) startCall(s *step, e *journal.Event, name string, kind trace.SpanKind, attrs []attribute.KeyValue) {
	s.endCall(e.Time)
	s.callCtx, s.call = r.tracer.Start(s.ctx, name, trace.WithTimestamp(e.Time), trace.WithSpanKind(kind), trace.WithAttributes(attrs...))
}

func (r *run) startModelCall(s *step, e *journal.Event, request journal.InferenceRequest) {
	for _, t := range request.Context.Tools {
		r.offered[t.Name] = true
	}
	provider, id, found := strings.Cut(request.Model, "/")
	if !found {
		id = provider
	}
	providerName := cmp.Or(providerNames[provider], semconv.GenAIProviderNameKey.String(provider))
	attrs := []attribute.KeyValue{providerName, semconv.GenAIRequestModel(id), semconv.GenAIConversationID(e.RunID)}
	if s.kind == journal.KindAgent {
		s.span.SetAttributes(attrs...)
	}
	options := request.Options
	if options.Embed {
		r.startCall(s, e, "embeddings "+id, trace.SpanKindClient, append(attrs, semconv.GenAIOperationNameEmbeddings))
		return
	}
	attrs = append(attrs, semconv.GenAIOperationNameChat)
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

// providerNames are the conventions' names for providers, where those are not ours.
var providerNames = map[string]attribute.KeyValue{
	"google":         semconv.GenAIProviderNameGCPGemini,
	"google-vertex":  semconv.GenAIProviderNameGCPVertexAI,
	"amazon-bedrock": semconv.GenAIProviderNameAWSBedrock,
	"azure":          semconv.GenAIProviderNameAzureAIOpenAI,
	"chatgpt":        semconv.GenAIProviderNameOpenAI,
	"mistral":        semconv.GenAIProviderNameMistralAI,
	"xai":            semconv.GenAIProviderNameXAI,
}

// recordOutcome puts on the span of a call what the item that ends it says.
func (r *run) recordOutcome(span trace.Span, item feed.Item) {
	switch item := item.(type) {
	case feed.Replied:
		reply := item.Decode()
		span.SetAttributes(usageAttributes(reply.Usage)...)
		span.SetAttributes(semconv.GenAIResponseFinishReasons(finishReason(reply.Stop)))
		span.SetAttributes(sourceAttributes(reply.Source)...)
		if reply.CachedFrom != "" {
			span.SetAttributes(attribute.String("astralis.cached_from", reply.CachedFrom))
		}
		if reply.FirstDeltaMs > 0 {
			span.SetAttributes(semconv.GenAIResponseTimeToFirstChunk(float64(reply.FirstDeltaMs) / 1000))
		}
		if r.Content {
			span.SetAttributes(replyAttribute(reply))
		}
	case feed.ModelFailed:
		failure := item.Decode()
		span.SetAttributes(usageAttributes(failure.Usage)...)
		r.fail(span, string(failure.Kind), failure.Error)
	case feed.ToolEnded:
		if item.Call.Failed() {
			r.fail(span, "tool_error", item.Decode().Content.Text())
		} else if r.Content {
			span.SetAttributes(semconv.GenAIToolCallResultKey.String(item.Decode().Content.Text()))
		}
	}
}

func finishReason(stop model.StopReason) string {
	if stop == model.StopToolUse {
		return "tool_call"
	}
	return string(stop)
}

// sourceAttributes has none for what is unknown.
func sourceAttributes(source model.Source) (attrs []attribute.KeyValue) {
	if source.ID != "" {
		attrs = append(attrs, semconv.GenAIResponseID(source.ID))
	}
	if source.Model != "" {
		attrs = append(attrs, semconv.GenAIResponseModel(source.Model))
	}
	server := url.URL{Host: source.Server}
	if host := server.Hostname(); host != "" {
		attrs = append(attrs, semconv.ServerAddress(host))
	}
	if port, err := strconv.Atoi(server.Port()); err == nil {
		attrs = append(attrs, semconv.ServerPort(port))
	}
	return attrs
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

func (r *run) startToolCall(s *step, e *journal.Event, call journal.ToolCall) {
	name := "execute_tool"
	attrs := []attribute.KeyValue{semconv.GenAIOperationNameExecuteTool}
	if call.Tool != "" {
		name += " " + call.Tool
		attrs = append(attrs, semconv.GenAIToolName(call.Tool))
	}
	if call.CallID != "" {
		attrs = append(attrs, semconv.GenAIToolCallID(call.CallID))
	}
	if r.Content {
		attrs = append(attrs, semconv.GenAIToolCallArgumentsKey.String(string(call.Args)))
	}
	r.startCall(s, e, name, trace.SpanKindInternal, attrs)
}

// refuseToolCall records a span of no length. A name that the model made up is content.
func (r *run) refuseToolCall(s *step, e *journal.Event, blocked journal.ToolBlocked) {
	if !r.Content && s.kind != journal.KindTool && !r.offered[blocked.Tool] {
		blocked.Tool = ""
	}
	r.startToolCall(s, e, journal.ToolCall{Tool: blocked.Tool, CallID: blocked.CallID, Args: blocked.Args})
	r.fail(s.call, "refused_by_"+string(blocked.By), blocked.Reason)
	s.endCall(e.Time)
}
