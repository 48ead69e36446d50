package tui

import (
	"context"
	"os"

	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/session"
)

// Watch runs a task's job, which is prepared. It shows the task on standard error as
// the chat shows a turn, and puts its questions to the user.
func Watch(ctx context.Context, job *session.Job) (result session.Result, err error) {
	look, err := consoleOptions(job.Env)
	if err != nil {
		return result, err
	}
	look.Out = os.Stderr
	ui, err := console.New(look)
	if err != nil {
		return result, err
	}
	job.Agent.WarnTo(ui.Warn)
	job.Options.Observe(ui.Event)
	job.Options.OnDelta = ui.Delta
	job.Options.Approver = approver(ui, job.Agent)
	err = ui.Run(ctx, func(ctx context.Context) (err error) {
		ctx, done := ui.Busy(ctx, "Working")
		defer done()
		result, err = job.Run(ctx)
		return err
	})
	return result, err
}
