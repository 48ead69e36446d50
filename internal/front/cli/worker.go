package cli

import (
	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/worker"
)

func (a *app) workerCommand(cmd *cobra.Command) {
	var slots int
	drainTimeout := worker.DefaultDrainTimeout
	cmd.Long = `Work on a workflow's runs until stopped: those that were submitted, that have been
answered, whose time has come, or whose process has died.

Any number of workers can share a --runs-dir: a folder on one machine, or a database
at postgres://HOST/NAME. Each needs its own config and keys, and keeps the code that it
started with. At a signal, it lets the steps under way end and leaves each run for another.

With --temporal, it does the work of "astralis run WORKFLOW --temporal ADDRESS" instead,
for runs of the same source as its own. The --runs-dir is then a folder that all machines
share, or s3://BUCKET/PREFIX. Temporal's namespace, TLS and API key come from its usual
TEMPORAL_ variables and config file.`
	cmd.Args = needs(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !a.Cluster.HasWorkers() {
			return a.Serve(cmd.Context(), args[0], slots, drainTimeout)
		}
		if err := a.refuse("is for a worker on a folder or a database", "drain-timeout", "keep-replies"); err != nil {
			return err
		}
		return a.Work(cmd.Context(), args[0], slots)
	}
	a.usesDatabase(cmd)
	a.temporalFlags(cmd, "take work from")
	a.keepRepliesFlag(cmd)
	cmd.Flags().IntVar(&slots, "slots", 16, "the most runs, or batches on Temporal, to work on at a time")
	cmd.Flags().Var((*seconds)(&drainTimeout), "drain-timeout", "`seconds` that the steps under way have to end, after a signal")
}

func (a *app) submitCommand(cmd *cobra.Command) {
	var input inputFlags
	var id string
	cmd.Long = `Check a workflow's input, queue a run for "astralis worker", and print its id.

With --id, the command is safe to repeat: the same id and input start nothing more,
and the same id with another input is an error.`
	cmd.Example = `  astralis submit workflow.go --id ticket-42 --input '{"text":"My order is late."}'`
	cmd.Args = needs(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		text, err := input.read()
		if err != nil {
			return err
		}
		if text == nil {
			text = []byte("{}")
		}
		if id, err = a.Submit(cmd.Context(), args[0], id, text); err != nil {
			return err
		}
		note("It waits for a worker. Follow it with: %s", a.commandOn("attach", id))
		return say(id)
	}
	a.usesDatabase(cmd)
	input.register(cmd, "the workflow's input (default {})")
	set := cmd.Flags()
	set.StringVar(&id, "id", "", "the run's `id` (default a new one)")
	set.StringVar(&a.Engine.Model, "model", "", "the default model, as `provider/id`")
	set.IntVar(&a.Engine.Budget.ModelCalls, "max-model-calls", 0, "the most model calls")
	set.IntVar(&a.Engine.Budget.Tokens, "budget-tokens", 0, "the most tokens to spend")
	set.Float64Var(&a.Engine.Budget.USD, "budget-usd", 0, "the most `dollars` to spend")
}
