package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) workerCommand() *cobra.Command {
	var slots int
	cmd := &cobra.Command{
		Use:   "worker WORKFLOW --temporal ADDRESS",
		Short: "Do the work of runs that are spread over many machines",
		Long: `Do the work of runs that were started with "astralis run WORKFLOW --temporal ADDRESS".

A worker takes only runs of the same source as its own, so restart it after a change.
It needs its own config and keys, and the same --runs-dir as the run: a folder that
they all share, or s3://BUCKET/PREFIX. Temporal's namespace, TLS and API key come
from its usual TEMPORAL_ variables and config file.`,
		Args: needs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.remote.address == "" {
				return errors.New("a worker needs a Temporal server: give its address, as in --temporal localhost:7233")
			}
			return a.work(cmd.Context(), args[0], slots)
		},
	}
	a.remote.register(cmd, "take work from")
	cmd.Flags().IntVar(&slots, "slots", 16, "the most batches to work on at a time")
	positive(cmd, "slots")
	return cmd
}

func (a *app) work(ctx context.Context, path string, slots int) error {
	source, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	env, err := a.workflowEnv(source)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // only a label
	w := &cluster.Worker{Name: fmt.Sprintf("%d@%s", os.Getpid(), host), Options: env.RunOptions(), Bucket: a.remote.bucketOf(a.shelf().Workflows())}
	w.Observer = func(choice string) func(journal.Event) { return observerFor(env, choice) }
	if w.Program, err = build(ctx, source); err != nil {
		return err
	}
	if err := w.Program.Pin(ctx); err != nil {
		return err
	}
	hello, err := w.Program.Describe(ctx)
	if err != nil {
		return err
	}
	if w.Code, err = w.Program.Code(ctx); err != nil {
		return err
	}
	if err := store.Check(ctx, w.Bucket); err != nil {
		return err
	}
	if w.Scheduler, err = a.remote.dial(ctx, hello.Workflow); err != nil {
		return err
	}
	defer w.Scheduler.Close()
	note("Worker %s serves the queue %q, with the code %s and %d slots.", w.Name, a.remote.queueOf(hello.Workflow), w.Code, slots)
	return w.Scheduler.Serve(ctx, w, slots)
}
