package submit

import (
	"context"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/mailbox"
)

// Answer gives a run the answer to a question, which is named by its step's name or id.
// That may be empty if only one is open. The answer is a value of the type that
// [astralis.Await] asks for, a [json.RawMessage] that holds one, or an [astralis.Decision].
// An approval also takes true or false.
//
// It may come before its question, unless that is about a tool call, and it may come twice.
// One that is refused is an [*astralis.InvalidAnswerError], an [*astralis.AnswerConflictError],
// an [*astralis.AmbiguousAnswerError] or an [*astralis.NotWaitingError]. After any other error,
// give it again: it may be stored, and the workers not told.
func (c *Client[In, Out]) Answer(ctx context.Context, id, question string, answer any) error {
	given, err := mailbox.AnswerOf(question, answer, "service")
	if err != nil {
		return err
	}
	run, err := c.find(ctx, id)
	if err != nil {
		return err
	}
	if _, err := cluster.Answer(ctx, c.store.Bucket, run, nil, given); err != nil {
		return err
	}
	order := cluster.Order{After: cluster.IfDue, Job: launcher.Job{Options: astralis.Options{Park: true}}}
	return cluster.Submit(ctx, c.scheduler, c.store.Bucket, cluster.Ref{Run: id}, order)
}

// Cancel asks the workers to stop a run, and to withdraw its questions and its timer.
// [Client.Wait] returns once they have. A run that has stopped is left as it is.
func (c *Client[In, Out]) Cancel(ctx context.Context, id string) error {
	if _, err := c.find(ctx, id); err != nil {
		return err
	}
	return c.scheduler.Cancel(ctx, cluster.Ref{Run: id})
}
