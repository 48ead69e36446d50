package tool

import (
	"context"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
)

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
