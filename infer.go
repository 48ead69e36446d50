package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// An Ask is what a step puts to a model. Only Prompt is required.
type Ask struct {
	Prompt string
	// Files come before the prompt. Each is a PNG, JPEG, GIF or WebP image, a PDF, or
	// text in UTF-8. One that the model can't read fails the step before any call.
	Files  []model.File
	System string
	// Skills are added to the system prompt in full.
	Skills []Skill
	// Model is "provider/model-id". The default is that of the run.
	Model string
	// Fallback names the models to go on with, in order, when the one before is unavailable:
	// its retries are used up on an outage or a rate limit, or its key, quota or name is refused.
	Fallback []string
	// Temperature is 0 unless set, and is not sent to a model that refuses one.
	// The journal then says so, if it was set.
	Temperature *float64
	// NoTemperature sends none, and so leaves it to the server.
	NoTemperature bool
	// MaxTokens caps each reply. The default is the model's own limit, or half
	// its window if that is less.
	MaxTokens int
	Reasoning model.Reasoning
	// Repairs is how many times in a row the model is told that its reply can't be
	// used, and asked again. That is a reply that is empty, cut off or malformed,
	// or an answer that does not fit its schema or fails its type's Validate method.
	// With none, such a reply fails the step.
	Repairs int
	// Schema, if set, is used in place of the JSON Schema of the result's type,
	// which may then be [json.RawMessage].
	Schema json.RawMessage
	// ProviderOptions is a JSON object in the server's own terms, such as {"seed": 7}. It is
	// merged into each request, after the model's samplingParams. A null removes a member.
	// A fallback at another provider is sent none of it.
	ProviderOptions json.RawMessage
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

// infer asks until a reply has a usable answer or the repairs run out. It also returns
// the seq of that reply.
func infer[T any](ctx context.Context, s *step, ask Ask) (answer T, seq int, err error) {
	q, err := newAsker[T](ctx, s, ask)
	if err != nil {
		return answer, 0, err
	}
	q.frame(nil)
	q.conversation.prompt(ask.Prompt, currentRules, q.files...)
	q.fallback.refit = func() error {
		q.tune()
		q.frame(nil)
		return nil
	}
	judge := func(reply modelReply) (answer T, _ error) {
		if err := q.checkUsable(reply); err != nil {
			return answer, err
		}
		return answerOf[T](q, reply)
	}
	q.reuse.accepts = func(reply modelReply) bool {
		_, err := judge(reply)
		return err == nil
	}
	for {
		if err := q.replayNotices(); err != nil {
			return answer, 0, err
		}
		reply, err := q.generate(ctx, nil)
		if err == nil {
			answer, err = judge(reply)
		}
		if err == nil {
			return answer, reply.seq, q.cacheAnswer(reply)
		}
		if err := q.repair(reply, err); err != nil {
			return answer, reply.seq, err
		}
	}
}

// An asker puts an Ask to its model, in the form that the model and the result's type need.
type asker struct {
	*gateway
	shape
	ask    Ask
	system string        // with the skills
	files  model.Content // which go with the prompt

	maxRepairs int
	repairs    int // since the last usable reply
	// wrappingUp is true once the model has been told that its next reply is its last.
	wrappingUp bool
}

// newAsker checks an Ask, opens the step's gateway with an empty conversation, and
// records the skills.
func newAsker[T any](ctx context.Context, s *step, ask Ask) (*asker, error) {
	shape, err := shapeOf[T](s.run.ctx, ask.Schema)
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(ask.Prompt) == "":
		return nil, misconfigured("the prompt is empty")
	case ask.MaxTokens < 0 || ask.Repairs < 0:
		return nil, misconfigured("MaxTokens and Repairs can't be negative")
	case ask.Reasoning != "" && !slices.Contains(model.ReasoningLevels(), ask.Reasoning):
		return nil, misconfigured("the reasoning level %q is not one of %q", ask.Reasoning, model.ReasoningLevels())
	}
	if err := checkProviderOptions(ask.ProviderOptions); err != nil {
		return nil, err
	}
	g, err := s.openGateway(ctx, ask.Model, ask.Fallback...)
	if err != nil {
		return nil, err
	}
	g.conversation = new(Conversation)
	q := &asker{gateway: g, shape: shape, ask: ask, system: ask.System, maxRepairs: ask.Repairs}
	for _, skill := range ask.Skills {
		q.system = paragraphs(q.system, skill.render())
		if err := record(ctx, journal.SkillAttached{Name: skill.Name, Hash: skill.Hash}); err != nil {
			return nil, err
		}
	}
	q.tune()
	if err := q.attach(ask.Files); err != nil {
		return nil, err
	}
	return q, q.checkFallbacks(ctx, q.files)
}

// tune sets the options that the Ask has for the step's present model, and adds the caveats about them.
func (q *asker) tune() {
	ask := &q.ask
	q.options = model.Options{MaxTokens: cmp.Or(ask.MaxTokens, usualMaxTokens(q.info)), Reasoning: ask.Reasoning}
	if !q.info.FixedTemperature && !ask.NoTemperature {
		q.options.Temperature = cmp.Or(ask.Temperature, new(0.0))
	}
	q.caveats = append(q.caveats, caveatsOf(q.info, *ask)...)
	switch {
	case !q.atOtherProvider():
		q.options.Provider = ask.ProviderOptions
	case len(ask.ProviderOptions) > 0:
		q.caveats = append(q.caveats, "the fallback "+q.info.Name+" is at another provider, so it is not sent the step's ProviderOptions")
	}
}

// usualMaxTokens is the model's own limit on a reply, or half its window if that is less.
func usualMaxTokens(info model.Info) int {
	return min(info.MaxTokens, cmp.Or(info.ContextWindow/2, info.MaxTokens))
}

func paragraphs(first, second string) string {
	if first == "" {
		return second
	}
	return first + "\n\n" + second
}
