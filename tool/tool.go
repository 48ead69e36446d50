// Package tool defines what a model may do besides talk: tools, the built-in
// ones, and the deny-by-default policy that stands before them all.
//
// A [Set] puts each tool behind its [Rule]. [Set.Admit] judges a call, and the
// tool that it returns judges the call again as it runs. Both do so through the
// function judge in policy.go, which applies a [PathRule], a [CommandRule] or
// one of the rules in rules.go.
package tool

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/model"
)

// A Tool is a function that a step can call. It reaches a step only as part of
// a [Set], which puts it behind a policy.
type Tool struct {
	// Name has 1 to 64 letters, digits, '_' and '-'.
	Name        string
	Description string
	// Parameters is the JSON Schema of the arguments, which are an object.
	Parameters json.RawMessage
	// Repeatable declares that a call is safe to run again, so a resumed run repeats
	// one whose result was not recorded. The tool may still change things.
	Repeatable bool
	// ReadOnly declares that the tool changes nothing. An agent then makes the
	// calls of one reply to such tools at the same time. It can't start steps.
	ReadOnly bool
	// Parallel, if set, has an agent make each call as a step of its own, under which
	// the tool may start more, such as a sub-agent. Calls that follow each other in a
	// reply run at the same time if it returns true for them. It must go by the arguments
	// alone, which may be invalid. The tool must be Repeatable, and is given no Output.
	Parallel func(args json.RawMessage) bool
	// Preview, if set, shows a person what a call would do, such as the diff of
	// an edit, without doing it.
	Preview func(ctx context.Context, call Call) (string, error)
	// Run makes the call. An error is a failure that a model may be shown, so
	// it should say what to do differently. The result that comes with an error
	// is kept too, which lets partial output survive a timeout.
	Run func(ctx context.Context, call Call) (Result, error)

	kind   Kind           // set for this package's own tools
	schema *schema.Schema // of Parameters, if they were derived from a type
	err    error          // why the tool could not be made; NewSet reports it
}

// BuiltIn reports whether the tool is one of this package's own. A release may
// reword those, so a run that is replayed or resumed keeps the definitions on record.
func (t Tool) BuiltIn() bool { return t.kind != KindOther }

// A Call is one use of a tool.
type Call struct {
	// Args fit the tool's parameters, and have passed its policy.
	Args json.RawMessage
	// Output, if set, takes text to show a person while the call runs. It is not
	// recorded, and must not be called concurrently or after Run has returned.
	Output func(stream Stream, text string)
	// Secrets are the values that will be redacted from the result. A tool that
	// cuts its text short must leave no part of one, which would not be found.
	Secrets []string
	// MaxBytes, unless it is zero, is as much text as the model has room for. A
	// longer result loses its middle, so a tool that pages should stop before it.
	MaxBytes int
	// TakesPDFs is set if the model reads PDFs. A tool may give any other their text instead.
	TakesPDFs bool

	place place // set by the path rule that admitted the call
}

// Path returns the absolute path that a [PathRule] admitted the call for, both with
// its symbolic links resolved and as it was named. Without one, both are empty.
func (c Call) Path() (resolved, named string) {
	if c.place.rule == nil {
		return "", ""
	}
	return c.place.absolute(c.place.path), filepath.Clean(c.place.named)
}

// A Stream is one of a command's two outputs.
type Stream = model.DeltaKind

// The streams.
const (
	Stdout = model.DeltaStdout
	Stderr = model.DeltaStderr
)

// A Result is what a call produced.
type Result struct {
	// Text is what a model reads.
	Text string `json:"text"`
	// Notice follows Text, and is the last to be cut when the context is short of room.
	Notice string `json:"notice,omitempty"`
	// Images are shown to models that take them.
	Images []Image `json:"images,omitempty"`
	// PDFs are shown to models that take them.
	PDFs []model.File `json:"pdfs,omitempty"`
	// Details holds counters and the like, for programs and the journal. A model
	// does not see it.
	Details json.RawMessage `json:"details,omitempty"`
	// Structured is the result as a JSON value, if the tool has one.
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	// Pins are texts, by name, that an agent must not forget. Its conversation keeps the
	// latest of each name, and gives them to the model again after every context cut.
	// An empty text takes a pin away.
	Pins map[string]string `json:"pins,omitempty"`
}

// An Image is an encoded picture.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// Func makes a tool of a Go function. In is a struct, and its schema becomes the
// parameters; [NewSet] reports a type that has none. An Out that is a string or
// a [Result] reaches the model as it is, and any other as JSON.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	return typed(name, description, func(ctx context.Context, _ Call, in In) (Result, error) {
		out, err := fn(ctx, in)
		switch out := any(out).(type) {
		case Result:
			return out, err
		case string:
			return Result{Text: out}, err
		}
		if err != nil {
			return Result{}, err
		}
		data, err := jsonx.Marshal(out)
		return Result{Text: string(data), Structured: data}, err
	})
}

// typed makes a tool whose parameters are the schema of In.
func typed[In any](name, description string, run func(context.Context, Call, In) (Result, error)) Tool {
	s, err := schema.For[In]()
	if err != nil {
		return Tool{Name: name, err: err}
	}
	return Tool{Name: name, Description: description, Parameters: s.JSON, Run: decoding(name, s, run), schema: s}
}

// decoding adapts a function that takes decoded arguments. If they do not fit, it fails with
// an [*ArgumentError].
func decoding[In, Out any](name string, s *schema.Schema, fn func(context.Context, Call, In) (Out, error)) func(context.Context, Call) (Out, error) {
	return func(ctx context.Context, call Call) (zero Out, _ error) {
		var in In
		if violations := s.Decode(call.Args, &in); violations != nil {
			return zero, &ArgumentError{Tool: name, Violations: violations}
		}
		return fn(ctx, call, in)
	}
}
