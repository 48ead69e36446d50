package tui

import (
	"context"
	"os"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/session/setup"
)

// A Task runs or resumes a task of the agent.
type Task func(context.Context, *coder.Coder, astralis.Options) (coder.Result, error)

// Watch runs a task, shows it on standard error as the chat shows a turn, and puts
// its questions to the user.
func Watch(ctx context.Context, env *setup.Env, agent *coder.Coder, opts astralis.Options, task Task) (result coder.Result, err error) {
	look, err := consoleOptions(env)
	if err != nil {
		return result, err
	}
	look.Out = os.Stderr
	ui, err := console.New(look)
	if err != nil {
		return result, err
	}
	agent.WarnTo(ui.Warn)
	opts.Observe(ui.Event)
	opts.OnDelta, opts.Approver = ui.Delta, approver(ui, agent)
	err = ui.Run(ctx, func(ctx context.Context) (err error) {
		ctx, done := ui.Busy(ctx, "Working")
		defer done()
		result, err = task(ctx, agent, opts)
		return err
	})
	return result, err
}
