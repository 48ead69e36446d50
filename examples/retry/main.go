// Retry asks again, a few times, when an answer does not fit its type.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis"
)

const maxAttempts = 3

type Input struct {
	Question string `json:"question" jsonschema:"minLength=1"`
}

type Answer struct {
	Label string `json:"label" jsonschema:"enum=yes,enum=no"`
}

type Output struct {
	Label    string `json:"label"`
	Attempts int    `json:"attempts"`
}

var workflow = astralis.Define("retry", func(ctx context.Context, in Input) (Output, error) {
	prompt := in.Question
	for attempt := 1; ; attempt++ {
		answer, err := astralis.Infer[Answer](ctx, fmt.Sprint("attempt-", attempt), astralis.Ask{Prompt: prompt})
		misfit, ok := errors.AsType[*astralis.SchemaValidationError](err)
		if !ok || attempt == maxAttempts {
			return Output{Label: answer.Label, Attempts: attempt}, err
		}
		// The same prompt would get the same answer, so say what was wrong.
		prompt += fmt.Sprintf("\n\nYou answered %s, which will not do: %v", misfit.Raw, misfit.Violations)
	}
})

func main() { astralis.Main(workflow) }
