// Package guardhook keeps a run from taking certain steps.
package guardhook

import (
	"context"
	"errors"
	"slices"

	"github.com/astralis-go/astralis"
)

// ErrBlocked is the cause of a blocked step's failure.
var ErrBlocked = errors.New("this run may not take that step")

// Block returns a hook that fails the named steps before they do anything.
func Block(names ...string) astralis.Hook {
	return astralis.Hook{BeforeStep: func(_ context.Context, step astralis.StepInfo) error {
		if slices.Contains(names, step.Name) {
			return ErrBlocked
		}
		return nil
	}}
}
