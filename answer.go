package astralis

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// resultTool is the tool through which a model gives a typed answer.
const resultTool = "submit_result"

// A shape is the form that an answer takes.
type shape struct {
	// schema is that of an object, or nil for plain text.
	schema *schema.Schema
	// boxed is true if the answer is the "value" of that object, since a model's
	// tools and formats take nothing else.
	boxed bool
}

type box[T any] struct {
	Value T `json:"value"`
}

// shapeOf returns the shape of an answer of type T, or of the given schema unless that is nil.
func shapeOf[T any](ctx context.Context, given json.RawMessage) (shape, error) {
	if given != nil {
		s, err := schema.ParseContext(ctx, given)
		if err != nil {
			return shape{}, misconfigured("%v", err)
		}
		if !s.Object {
			return shape{}, misconfigured(`the schema of an answer must have "type": "object"; make any other value a property of one`)
		}
		return shape{schema: s}, nil
	}
	if reflect.TypeFor[T]() == reflect.TypeFor[string]() {
		return shape{}, nil
	}
	s, err := schemaOf[T]()
	if err != nil || s.Object {
		return shape{schema: s}, err
	}
	s, err = schemaOf[box[T]]()
	return shape{schema: s, boxed: true}, err
}

// viaFormat reports whether the answer is asked for by the server's response
// format, and not through the result tool.
func (q *asker) viaFormat() bool {
	return q.schema != nil && q.info.StructuredOutput == model.ViaJSONSchema
}

// formatWouldSuppress reports whether the model could not call these tools if it
// were given the format. The answer is then asked for in a round of its own.
func (q *asker) formatWouldSuppress(tools []model.Tool) bool {
	return q.viaFormat() && len(tools) > 0 && !q.info.FormatWithTools
}

// frame sets the system prompt, tools and options of the next requests, with whatever
// in them asks for the answer.
func (q *asker) frame(tools []model.Tool) {
	tools = q.keepRecordedSchemas(tools)
	system := q.system
	switch {
	case q.schema == nil, q.formatWouldSuppress(tools):
	case q.viaFormat() && len(tools) > 0:
		system = paragraphs(system, "Give your final answer as one JSON object that fits this schema, and nothing else:\n"+string(q.schema.JSON))
		q.options.Format = q.schema.JSON
	case q.viaFormat():
		// A server enforces the format without always showing it to the model.
		system = paragraphs(system, "Answer with one JSON object that fits this schema, and nothing else:\n"+string(q.schema.JSON))
		q.options.Format = q.schema.JSON
	default:
		tools = append(slices.Clip(tools), model.Tool{Name: resultTool, Description: "Give your final answer. Call this once, with no other tool.", Parameters: q.schema.JSON})
		q.options.RequireTool = q.info.StructuredOutput != model.ViaToolAuto
		if !q.options.RequireTool {
			system = paragraphs(system, "Give your final answer by calling the "+resultTool+" tool, never as text.")
		}
	}
	q.conversation.setHead(system, tools)
	q.noteUntyped(q.options.Format)
	for _, t := range tools {
		q.noteUntyped(t.Parameters)
	}
	viaTool := q.schema != nil && !q.viaFormat()
	q.relay.form = answerForm{due: viaTool || q.options.Format != nil, boxed: q.boxed, onlyTool: viaTool && len(tools) == 1}
}

// takesAsAnswer reports whether the text of a reply that was to call the result tool is
// an answer even so. One that the record shows to have been turned down still is.
func (q *asker) takesAsAnswer(text string) bool {
	s := q.step
	if s.nextIs(journal.TypeAgentNotice) || s.nextRecorded() == nil && s.failureStands() {
		return false
	}
	return q.schema.Check(q.interpret(text)) == nil
}

// interpret returns what a model meant by the text of an answer. Beyond the readings of
// [schema.Schema.Interpret], it takes a value that fits but has come without its box.
func (sh shape) interpret(text string) []byte {
	meant := sh.schema.Interpret([]byte(text), schema.Hints{})
	if !sh.boxed || sh.schema.Check(meant) == nil || gjson.GetBytes(meant, "value").Exists() || !gjson.ValidBytes(meant) {
		return meant
	}
	inBox := sh.schema.Interpret(fmt.Appendf(nil, `{"value":%s}`, meant), schema.Hints{})
	if sh.schema.Check(inBox) != nil {
		return meant
	}
	return inBox
}

// answerOf takes the answer from a final reply, or returns a [*SchemaValidationError].
func answerOf[T any](q *asker, reply modelReply) (answer T, err error) {
	text := reply.Content.Text()
	what := "the answer of " + reply.Model
	calls := reply.Content.Calls()
	wrong := func(format string, args ...any) error {
		return &SchemaValidationError{What: what, Violations: []string{fmt.Sprintf(format, args...)}, Raw: jsonx.AppendString(nil, textdiff.Content(reply.Content))}
	}
	asText := q.schema == nil || q.viaFormat()
	switch {
	case asText && len(calls) > 0:
		return answer, wrong("it calls %s, which was not offered", calls[0].Name)
	case q.schema == nil:
		return any(text).(T), nil
	case asText:
	case len(calls) == 0 && q.takesAsAnswer(text):
	case len(calls) == 0:
		return answer, wrong(`it does not call %s; if the server can't force a tool call, set "structuredOutput": "json-schema" for the model`, resultTool)
	case len(calls) > 1 || calls[0].Name != resultTool:
		return answer, wrong("it must call %s once, and no other tool", resultTool)
	default:
		text = calls[0].Arguments
	}
	meant := q.interpret(text)
	answer, violations := decodeAnswer[T](q.shape, meant)
	if violations == nil {
		violations = validateAnswer[T](q, meant)
	}
	return answer, misfit(what, meant, violations)
}

// decodeAnswer checks an answer against its schema, and returns its value or the violations.
func decodeAnswer[T any](sh shape, text []byte) (T, []string) {
	var boxed box[T]
	into := any(&boxed.Value)
	if sh.boxed {
		into = &boxed
	}
	violations := sh.schema.Decode(text, into)
	return boxed.Value, violations
}

// validateAnswer returns the errors of the Validate methods in an answer that fits its
// schema. They are given a copy, since a replay goes by the record and does not call them.
func validateAnswer[T any](q *asker, text []byte) []string {
	switch judged := q.step.judgementOnRecord(); {
	case judged == turnedDown:
		return []string{"/: it was turned down when it was recorded"}
	case judged == accepted || !schema.Validates(reflect.TypeFor[T]()):
		return nil
	}
	copied, _ := decodeAnswer[T](q.shape, text) // it has decoded before
	return validate(q.shape, copied)
}

// validate calls the Validate methods in an answer. Their errors have the paths that the model knows.
func validate[T any](sh shape, answer T) []string {
	if sh.boxed {
		return schema.Validate(&box[T]{answer})
	}
	return schema.Validate(&answer)
}
