package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/jsonx"
	"github.com/astralis-go/astralis/internal/textdiff"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// An Ask is what a step puts to a model. Only Prompt is required.
type Ask struct {
	Prompt string
	System string
	// Skills are added to the system prompt in full.
	Skills []Skill
	// Model is "provider/model-id". The default is that of the run.
	Model string
	// Temperature is 0 unless set, and is not sent to a model that refuses one.
	Temperature *float64
	// MaxTokens caps each reply. The default is the model's own limit, or half
	// its window if that is less.
	MaxTokens int
	Reasoning model.Reasoning
	// Schema, if set, is used in place of the JSON Schema of the result's type,
	// which may then be [json.RawMessage].
	Schema json.RawMessage
}

// Infer makes one model call, with no tools, and returns its answer as a T. A
// string is the plain text of the reply. Any other type is asked for by its
// schema, and an answer that does not fit is a [*SchemaValidationError].
func Infer[T any](ctx context.Context, name string, ask Ask) (T, error) {
	return inStep(ctx, journal.KindInfer, name, func(ctx context.Context, s *step) (T, error) {
		answer, _, err := infer[T](ctx, s, ask)
		return answer, err
	})
}

// infer also returns the seq of the reply.
func infer[T any](ctx context.Context, s *step, ask Ask) (answer T, seq int, err error) {
	q, err := newInquiry[T](ctx, s, ask)
	if err != nil {
		return answer, 0, err
	}
	var c Conversation
	options := q.frame(&c, nil)
	c.prompt(ask.Prompt)
	reply, err := q.generate(ctx, &c, options, nil)
	if err == nil {
		err = q.checkWhole(reply, c.tools)
	}
	if err == nil {
		answer, err = q.answer(reply)
	}
	if err != nil {
		s.cause = reply.seq
	}
	return answer, reply.seq, err
}

// An inquiry is an Ask that has been fitted to its model and its result.
type inquiry[T any] struct {
	*gateway
	shape
	system  string
	options model.Options
}

func newInquiry[T any](ctx context.Context, s *step, ask Ask) (*inquiry[T], error) {
	shape, err := shapeOf[T](ask.Schema)
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(ask.Prompt) == "":
		return nil, misconfigured("the prompt is empty")
	case ask.MaxTokens < 0:
		return nil, misconfigured("MaxTokens is negative")
	case ask.Reasoning != "" && !slices.Contains(model.ReasoningLevels(), ask.Reasoning):
		return nil, misconfigured("the reasoning level %q is not one of %q", ask.Reasoning, model.ReasoningLevels())
	}
	g, err := s.openGateway(ctx, ask.Model)
	if err != nil {
		return nil, err
	}
	q := &inquiry[T]{gateway: g, shape: shape, system: ask.System}
	for _, skill := range ask.Skills {
		q.system = paragraphs(q.system, skill.render())
		if err := record(ctx, journal.SkillAttached{Name: skill.Name, Hash: skill.Hash}); err != nil {
			return nil, err
		}
	}
	q.options = model.Options{MaxTokens: ask.MaxTokens, Reasoning: ask.Reasoning}
	if ask.MaxTokens == 0 {
		q.options.MaxTokens = min(g.info.MaxTokens, cmp.Or(g.info.ContextWindow/2, g.info.MaxTokens))
	}
	if !g.info.FixedTemperature {
		q.options.Temperature = cmp.Or(ask.Temperature, new(0.0))
	}
	return q, nil
}

func paragraphs(first, second string) string {
	if first == "" {
		return second
	}
	return first + "\n\n" + second
}

// checkWhole fails a reply that must not be acted on.
func (q *inquiry[T]) checkWhole(reply exchange, tools []model.Tool) error {
	if reply.Stop == model.StopLength {
		limit := "the server's output limit"
		if q.options.MaxTokens > 0 {
			limit = fmt.Sprintf("its output limit of %d tokens", q.options.MaxTokens)
		}
		return &GatewayError{Model: reply.Model, Kind: model.CutOff, Raw: textdiff.Content(reply.Content),
			Message: "the reply was cut off at " + limit + ", or by a full context; raise maxTokens, or ask for less"}
	}
	if text := reply.Content.Text(); looksLikeCall(text, tools) && len(reply.Content.Calls()) == 0 {
		return &GatewayError{Model: reply.Model, Raw: text, Message: "the reply is a tool call written as text, so the server is not parsing tool calls; " +
			"switch that on (llama-server: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or use a model that supports tools"}
	}
	return nil
}

func looksLikeCall(text string, tools []model.Tool) bool {
	for _, wrapper := range []string{"```json", "```", "<tool_call>", "</tool_call>"} {
		text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), wrapper), wrapper)
	}
	var call struct {
		Name       string          `json:"name"`
		Arguments  json.RawMessage `json:"arguments"`
		Parameters json.RawMessage `json:"parameters"`
	}
	return len(tools) > 0 && strings.HasPrefix(strings.TrimSpace(text), "{") && jsonx.Unmarshal([]byte(text), &call) == nil && len(call.Arguments)+len(call.Parameters) > 0 &&
		slices.ContainsFunc(tools, func(t model.Tool) bool { return t.Name == call.Name })
}
