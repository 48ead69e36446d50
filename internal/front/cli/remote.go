package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/session/runs"
)

// temporalProgram is this one, with Temporal and S3 linked in.
const temporalProgram = "astralis-temporal"

// temporalFlags adds the flags that lead to a Temporal server.
func (a *app) temporalFlags(cmd *cobra.Command, purpose string) {
	cmd.Flags().StringVar(&a.Cluster.Address, "temporal", "", purpose+" the Temporal server at this `address`, such as localhost:7233")
	cmd.Flags().StringVar(&a.Cluster.Queue, "task-queue", "", "the `name` of Temporal's queue (default astralis/WORKFLOW)")
}

// workersFlags adds those of a command that can have workers do a run.
func (a *app) workersFlags(cmd *cobra.Command) {
	a.temporalFlags(cmd, "have workers do it, through")
	cmd.Flags().Var((*seconds)(&a.Cluster.WorkerTimeout), "worker-timeout", "`seconds` of silence after which a worker's work goes to another (default 20)")
}

// readsRunsKey is the annotation of a command that can read runs from S3.
const readsRunsKey = "reads runs"

// takesRuns marks a command as one that reads runs, and has so many of them as its arguments.
func (a *app) takesRuns(cmd *cobra.Command, least, most int) {
	cmd.Annotations = map[string]string{readsRunsKey: "yes"}
	a.usesDatabase(cmd)
	cmd.Args = needs(least, most)
	if most > 0 {
		cmd.ValidArgsFunction = a.completeRuns
	}
}

// reachOut connects to the store that --runs-dir names. A command that needs Temporal or
// S3 is first handed to temporalProgram.
func (a *app) reachOut(args []string) error {
	if err := a.openDatabase(args); err != nil || a.Database != nil {
		return err
	}
	_, reads := a.cmd.Annotations[readsRunsKey]
	namesURL := reads && slices.ContainsFunc(args, runs.IsURL)
	onS3, onWorkers := runs.IsURL(a.RunsDir), a.Cluster.HasWorkers()
	switch {
	case strings.Contains(a.RunsDir, "://") && !onS3:
		return errors.New("--runs-dir must be a folder, or a URL that starts with postgres:// or s3://")
	case !onWorkers && !onS3 && !namesURL:
		return nil
	case !onWorkers && (!reads || a.cmd.Flags().Changed("from")):
		return errors.New("only workers write to a store on S3: give --runs-dir a folder, or run with --temporal ADDRESS")
	case a.Cluster.Driver == nil:
		return becomeTemporalProgram()
	}
	a.OpenBucket = a.Cluster.Driver.OpenBucket
	if onS3 {
		a.storeURL = a.RunsDir
		return a.Connect(a.cmd.Context(), a.storeURL)
	}
	if namesURL && a.RunsDir == "" { // the commands that are suggested name the run by its id
		a.storeURL, _ = runs.SplitURL(args[0])
	}
	return nil
}

// becomeTemporalProgram returns only if that can't take over the command.
func becomeTemporalProgram() error {
	self, _ := os.Executable() // then there is nothing beside it
	program, err := exec.LookPath(filepath.Join(filepath.Dir(self), temporalProgram))
	if err != nil {
		program, err = exec.LookPath(temporalProgram)
	}
	if err != nil {
		return fmt.Errorf("this needs %s, beside astralis or on PATH. Install it from the same source with: go install ./cmd/%[1]s", temporalProgram)
	}
	return syscall.Exec(program, append([]string{program}, os.Args[1:]...), os.Environ())
}
