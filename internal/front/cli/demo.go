package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/starter/demo"
)

func (a *app) demoCommand(cmd *cobra.Command) {
	cmd.Long = `Have the coding agent repair a small broken project, in a temporary folder.

The engine and the tools are the real ones. The model is a script, unless --model names one.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.runDemo(cmd.Context()) }
	cmd.Flags().StringVar(&a.Engine.Model, "model", "", "a real model to use, as `provider/id`")
	a.limitFlags(cmd)
	a.agentFlags(cmd)
}

func (a *app) runDemo(ctx context.Context) (err error) {
	scripted := a.Engine.Model == ""
	env := &setup.Env{Config: new(config.Config)}
	if scripted {
		// The script's only command is the project's own test, so it needs no sandbox.
		a.Agent = session.AgentChoices{Mode: mode.Unbound}
		note("This demo's model is scripted: its replies are fixed. The engine, the tools and the edits are real.")
	} else if env, err = a.ModelSetup(ctx); err != nil {
		return err
	}
	dir, err := demo.Create()
	if err != nil {
		return err
	}
	job, err := a.In(dir).NewTask(demo.Task, nil)
	if err != nil {
		return err
	}
	job.Env = env
	defer job.Close()
	if err := job.Prepare(ctx); err != nil {
		return err
	}
	if scripted {
		job.Options.Provider = demo.Model()
	}
	a.afterSuccess = a.suggestAfterDemo
	return a.watch(ctx, job)
}

func (a *app) suggestAfterDemo(id string) {
	note("\nTry these next:")
	note("  %s  # all that it did", a.commandOn("journal", id))
	note("  %s  # the same as a web page", a.commandOn("report", id))
	note("  %s  # run it again, offline", a.commandOn("replay", id))
	note("  %s  # put the files back", a.commandOn("undo", id))
	note("  astralis run \"explain this project\"  # in a project of yours, with a real model\n")
}
