package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/service"
)

// Start orders a run, and returns its id once Temporal has the order. It waits for no
// worker. An input that does not fit its type is an [*astralis.SchemaValidationError].
//
// To start a run again with the same id and input does nothing, however far it has got,
// so the call can be retried. Another input is a [*service.IDConflictError]. An id has at
// most 128 letters, digits and ._@=+-, and an empty one is made up.
func (c *Client[In, Out]) Start(ctx context.Context, id string, input In) (string, error) {
	id = cmp.Or(id, journal.NewID())
	if err := worker.CheckID(id); err != nil {
		return "", err
	}
	text, err := encodeInput(input)
	if err != nil {
		return "", err
	}
	run, err := c.load(ctx, id)
	if err != nil {
		return "", err
	}
	if hasBegun(run) {
		err = c.checkSameStart(run, text)
	} else {
		err = c.begin(ctx, id, text)
	}
	if errors.Is(err, cluster.ErrOtherInput) {
		err = &service.IDConflictError{RunID: id}
	}
	if err != nil {
		return "", err
	}
	return id, nil
}

func (c *Client[In, Out]) begin(ctx context.Context, id string, input []byte) error {
	if err := cluster.SetQueue(ctx, c.store.Bucket, id, c.opts.Queue); err != nil {
		return err
	}
	opts := astralis.Options{Model: c.opts.Model, Budget: c.opts.Budget, Park: true}
	order := cluster.Order{Job: launcher.Job{Input: string(input), Options: opts}}
	return cluster.Begin(ctx, c.scheduler, c.store.Bucket, cluster.Ref{Run: id, Code: c.opts.Code}, order)
}

// encodeInput refuses here what would otherwise fail on a worker, and use up the id.
func encodeInput[In any](input In) ([]byte, error) {
	text, err := jsonx.Marshal(input)
	if err != nil {
		return nil, fmt.Errorf("the input can't be stored as JSON: %w", err)
	}
	s, err := schema.For[In]()
	if err != nil {
		return nil, err
	}
	if violations := s.Decode(text, new(In)); violations != nil {
		return nil, &astralis.SchemaValidationError{What: "the input", Violations: violations, Raw: text}
	}
	return text, nil
}

func (c *Client[In, Out]) checkSameStart(run *journal.Run, input []byte) error {
	recorded, err := run.WithFiles(run.Start.Input)
	if err != nil {
		return err
	}
	if run.Start.Workflow != c.workflow || !redact.Matches(string(recorded), string(input)) {
		return cluster.ErrOtherInput
	}
	return nil
}
