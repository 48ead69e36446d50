package coder

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/astralis-go/astralis"
)

// A jobsEnding deals with the jobs that an agent step has left running.
type jobsEnding func(context.Context, *changeRecorder) error

// work runs one agent step, and records what it changes.
func (c *Coder) work(ctx context.Context, name string, brief Brief, loop astralis.Loop, before baseline, shown *shown, leaveJobs jobsEnding) (reply json.RawMessage, err error) {
	recorder, err := c.startRecorder(ctx, before)
	if err != nil {
		return nil, err
	}
	defer c.jobs.recordIn(ctx)()
	loop.Inbox = c.jobs.inbox
	loop.WrapUp = !c.opts.NoClosingReply
	loop.Tools, err = c.toolSet(ctx, brief, recorder, shown)
	if err == nil {
		err = c.addSubAgents(&loop, brief, recorder, shown)
	}
	if err == nil {
		reply, err = brief.run(ctx, name, loop)
	}
	if err == nil {
		err = recorder.endTurn(ctx, reply)
	}
	closeErr := errors.Join(leaveJobs(ctx, recorder), recorder.close(ctx))
	if err != nil {
		return reply, err
	}
	return reply, closeErr
}
