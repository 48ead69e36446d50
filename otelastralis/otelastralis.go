// Package otelastralis turns the events of runs into OpenTelemetry spans that
// follow the semantic conventions for generative AI. It uses only the tracing
// API: the provider, and so the exporter, are yours.
package otelastralis

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
)

const scope = "github.com/astralis-go/astralis/otelastralis"

// Options say what spans hold.
type Options struct {
	// Content adds prompts, replies, the arguments and results of tools, and the
	// text of errors. Without it spans hold names, times, usage and outcomes.
	Content bool
}

// Observe returns a function for astralis.Options.OnEvent. Each run gets a span,
// under that of ctx if it has one, with a span for each step and call below it.
// Runs may share the function, even at once.
func Observe(ctx context.Context, provider trace.TracerProvider, opts Options) func(journal.Event) {
	var mu sync.Mutex
	runs := map[string]*run{}
	tracer := provider.Tracer(scope)
	return func(e journal.Event) {
		mu.Lock()
		defer mu.Unlock()
		r := runs[e.RunID]
		if r == nil {
			r = &run{Options: opts, tracer: tracer, steps: map[string]*step{}, offered: map[string]bool{}}
			runs[e.RunID] = r
		}
		r.add(ctx, &e)
		if status := e.Type.RunStatus(); status != journal.StatusRunning {
			r.end(status, e.Time)
			delete(runs, e.RunID)
		}
	}
}

// A run holds the spans that are open. The run's own is that of the step with the empty id.
type run struct {
	Options
	tracer trace.Tracer
	feed   feed.Feed
	steps  map[string]*step
	// offered are the tools that models were told of. Any other name is a model's own text.
	offered map[string]bool
}

type step struct {
	ctx  context.Context
	kind journal.Kind
	span trace.Span
	// call is the model call or tool call under way, and callCtx its context.
	call    trace.Span
	callCtx context.Context
}

// startRun starts the span of a run at its first event, which is a run_start unless it is resumed.
func (r *run) startRun(ctx context.Context, e *journal.Event, item feed.Item) {
	name := "invoke_workflow"
	attrs := []attribute.KeyValue{semconv.GenAIOperationNameInvokeWorkflow, attribute.String("astralis.run.id", e.RunID)}
	if started, ok := item.(feed.RunStarted); ok {
		workflow := started.Decode().Workflow
		name += " " + workflow
		attrs = append(attrs, semconv.GenAIWorkflowName(workflow))
	}
	root := new(step)
	root.ctx, root.span = r.tracer.Start(ctx, name, trace.WithTimestamp(e.Time), trace.WithAttributes(attrs...))
	r.steps[""] = root
}

// end ends the run's span, and those of any steps that it cut short.
func (r *run) end(status journal.Status, at time.Time) {
	for _, s := range r.steps {
		s.span.SetAttributes(attribute.String("astralis.run.status", string(status)))
		s.end(at)
	}
}

// nearest returns the step with the given id, or else its closest open ancestor.
func (r *run) nearest(id string) *step {
	for r.steps[id] == nil {
		id = feed.ParentID(id)
	}
	return r.steps[id]
}

// add starts, adds to or ends the span that an event is about. Ctx is the parent of the run's span.
func (r *run) add(ctx context.Context, e *journal.Event) {
	item := r.feed.Add(e)
	if len(r.steps) == 0 {
		r.startRun(ctx, e, item)
	}
	s := r.nearest(e.StepID)
	switch item := item.(type) {
	case feed.StepStarted:
		r.startStep(s, e, item.Step.Start())
	case feed.StepEnded:
		if item.Failed {
			r.failWith(s.span, item.Decode().Failed)
		}
		if s == r.steps[e.StepID] && e.StepID != "" {
			s.end(e.Time)
			delete(r.steps, e.StepID)
		}
	case feed.Requested:
		r.startModelCall(s, e, item.Decode())
	case feed.ToolStarted:
		r.startToolCall(s, e, item.Decode())
	case feed.ToolRefused:
		r.refuseToolCall(s, e, item.Decode())
	case feed.Replied, feed.ModelFailed, feed.ToolEnded:
		if s.call != nil {
			r.recordOutcome(s.call, item)
			s.endCall(e.Time)
		}
	case feed.Answered:
		s.note(e, "astralis.approval", attribute.Bool("astralis.approved", item.Decode().Approved))
	case feed.ContextCut:
		s.note(e, "astralis.context_cut")
	case feed.Notice:
		s.note(e, "astralis.agent_notice", attribute.String("astralis.reason", string(item.Decode().Reason)))
	case feed.RunFailed:
		r.failWith(s.span, item.Decode().Failed)
	}
}

func (s *step) note(e *journal.Event, name string, attrs ...attribute.KeyValue) {
	s.span.AddEvent(name, trace.WithTimestamp(e.Time), trace.WithAttributes(attrs...))
}

// startStep starts a step's span, under the call that its parent has open if there is one.
func (r *run) startStep(parent *step, e *journal.Event, start journal.StepStart) {
	name := string(start.Kind) + " " + start.Name
	attrs := []attribute.KeyValue{
		attribute.String("astralis.step.id", e.StepID),
		attribute.String("astralis.step.kind", string(start.Kind)),
		attribute.Int("astralis.step.attempt", start.Attempt),
	}
	switch start.Kind {
	case journal.KindAgent:
		name = "invoke_agent " + start.Name
		attrs = append(attrs, semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName(start.Name))
	case journal.KindWorker: // back ends group by name, so the index is left to the id
		name = name[:max(len(start.Kind), strings.LastIndexByte(name, '['))]
	}
	s := &step{kind: start.Kind}
	s.ctx, s.span = r.tracer.Start(cmp.Or(parent.callCtx, parent.ctx), name, trace.WithTimestamp(e.Time), trace.WithAttributes(attrs...))
	r.steps[e.StepID] = s
}

func (s *step) end(at time.Time) {
	s.endCall(at)
	s.span.End(trace.WithTimestamp(at))
}

func (s *step) endCall(at time.Time) {
	if s.call != nil {
		s.call.End(trace.WithTimestamp(at))
		s.call, s.callCtx = nil, nil
	}
}

// failWith marks a span with the error of a step or a run, by the type of its deepest cause.
func (r *run) failWith(span trace.Span, f journal.Failed) {
	cause := f.Cause
	for cause.Type == "StepError" && len(cause.Causes) == 1 {
		cause = cause.Causes[0]
	}
	r.fail(span, cause.Type, f.Error)
}

// fail marks a span as failed. The message is content, so it may be left out.
func (r *run) fail(span trace.Span, errorType, message string) {
	if !r.Content {
		message = ""
	}
	span.SetAttributes(semconv.ErrorTypeKey.String(cmp.Or(errorType, "_OTHER")))
	span.SetStatus(codes.Error, message)
}
