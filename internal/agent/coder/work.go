package coder

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/astralis-go/astralis"
)

// A jobsEnding deals with the jobs that an agent step has left running.
type jobsEnding func(context.Context, *changeRecorder) error

// work runs one agent step, and records what it changes. If the model has finished and
// its check fails, the reply comes with a [*check.FailedError].
func (c *Coder) work(ctx context.Context, name string, brief Brief, loop astralis.Loop, before baseline, shown *shown, leaveJobs jobsEnding) (reply json.RawMessage, err error) {
	recorder, err := c.startRecorder(ctx, before)
	if err != nil {
		return nil, err
	}
	defer c.jobs.recordIn(ctx)()
	loop.Inbox = c.jobs.inbox
	loop.WrapUp = !c.opts.NoClosingReply
	checker := brief.reviewedBy(&loop, func(ctx context.Context, number int, reply json.RawMessage) (checkTry, error) {
		return recorder.tryCheck(ctx, *brief.Check, number, reply, name == turnStep)
	})
	loop.Tools, err = c.toolSet(ctx, brief, recorder, shown)
	if err == nil {
		err = c.addSubAgents(&loop, brief, recorder, shown)
	}
	if err == nil {
		reply, err = brief.run(ctx, name, loop)
	}
	if err == nil && checker == nil { // otherwise the hooks have run before the check
		err = recorder.endTurn(ctx, reply)
	}
	closeErr := errors.Join(leaveJobs(ctx, recorder), recorder.close(ctx))
	switch {
	case err != nil:
		return reply, err
	case closeErr != nil || checker == nil:
		return reply, closeErr
	}
	if err := recorder.reportCheck(ctx, checker); err != nil {
		return reply, err
	}
	return reply, checker.err()
}
