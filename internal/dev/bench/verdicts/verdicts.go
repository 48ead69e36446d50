// Package verdicts is the workflow that docs/performance.md times: many typed
// calls, each of whose answers is checked.
package verdicts

import (
	"context"
	"fmt"

	"github.com/astralis-go/astralis"
)

// Job says how many calls to make, and how many at a time.
type Job struct {
	Count       int `json:"count"`
	Concurrency int `json:"concurrency"`
}

type verdict struct {
	Label string `json:"label" jsonschema:"enum=yes,enum=no"`
}

// Workflow makes the calls, and fails unless every answer is yes.
var Workflow = astralis.Define("verdicts", func(ctx context.Context, job Job) (int, error) {
	if job.Concurrency > 1 {
		all, err := astralis.Fanout(ctx, "each", make([]struct{}, job.Count), job.Concurrency, func(ctx context.Context, _ struct{}, i int) (verdict, error) {
			return judge(ctx, i)
		})
		return len(all), err
	}
	for i := range job.Count {
		if _, err := judge(ctx, i); err != nil {
			return i, err
		}
	}
	return job.Count, nil
})

func judge(ctx context.Context, item int) (verdict, error) {
	v, err := astralis.Infer[verdict](ctx, "judge", astralis.Ask{Prompt: fmt.Sprintf("Is item %d fine?", item)})
	if err == nil && v.Label != "yes" {
		err = fmt.Errorf("item %d is not fine", item)
	}
	return v, err
}
