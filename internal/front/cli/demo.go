package cli

import (
	"context"
	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/starter/demo"
)

func (a *app) demoCommand() *cobra.Command {
	j := &job{app: a}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the agent repair a small project; needs no key",
		Long: `Have the coding agent repair a small broken project, in a temporary folder.

The engine and the tools are the real ones. The model is a script, unless --model names one.`,
		Args: needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			scripted := j.engine.model == ""
			env := &setup.Env{Config: new(config.Config)}
			if scripted {
				// The script's only command is the project's own test, so it needs no sandbox.
				j.agent = agentFlags{mode: mode.Unbound}
				note("This demo's model is scripted: its replies are fixed. The engine, the tools and the edits are real.")
			} else if env, err = a.env(setup.Options{}); err != nil {
				return err
			} else if _, err := env.Router.Describe(cmd.Context(), j.engine.model); err != nil {
				return err
			}
			dir, err := demo.Create()
			if err == nil {
				err = a.moveTo(dir)
			}
			if err != nil {
				return err
			}
			j.afterwards = a.suggestAfterDemo
			return j.onTask(cmd.Context(), env, func(ctx context.Context, agent *coder.Coder, opts astralis.Options) (coder.Result, error) {
				if scripted {
					opts.Provider = demo.Model()
				}
				return agent.Task(ctx, demo.Task, nil, opts)
			})
		},
	}
	cmd.Flags().StringVar(&j.engine.model, "model", "", "a real model to use, as `provider/id`")
	j.engine.registerLimits(cmd)
	j.agent.register(cmd)
	return cmd
}

func (a *app) suggestAfterDemo(id string) {
	note("\nTry these next:")
	for _, next := range [][2]string{
		{"journal", "all that it did"},
		{"report", "the same as a web page"},
		{"replay", "run it again, offline"},
		{"undo", "put the files back"},
	} {
		note("  %s  # %s", a.commandOn(next[0], id), next[1])
	}
	note("  astralis run \"explain this project\"  # in a project of yours, with a real model\n")
}
