package redact

import "context"

type currentKey struct{}

// NewContext returns a context for a tool's call, in which current gives what is
// secret at any moment. It says more than the call's list of values can.
func NewContext(ctx context.Context, current func() Set) context.Context {
	return context.WithValue(ctx, currentKey{}, current)
}

// FromContext returns the function that [NewContext] was given or, without one,
// a function that gives the set of the values.
func FromContext(ctx context.Context, values []string) func() Set {
	if current, ok := ctx.Value(currentKey{}).(func() Set); ok {
		return current
	}
	set := New(values...)
	return func() Set { return set }
}
