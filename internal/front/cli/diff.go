package cli

import (
	"context"
	"sync"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/view/compare"
	"github.com/astralis-go/astralis/journal"
)

// As with diff(1), 1 is a difference and 2 is trouble.
const (
	statusDifferent   = 1
	statusNotCompared = 2
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff RUN-A RUN-B",
		Short: "Show where two runs first differ",
		Long:  "Show where two runs first differ. The exit status is 0 if they are identical, 1 if they differ, and 2 if they could not be compared.",
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.compare(cmd.Context(), args...)
			if err == nil {
				err = a.sayResult(result, result.String())
			}
			if err == nil && !result.Identical {
				return exitStatus(statusDifferent)
			}
			return notCompared(err)
		},
	}
	a.jsonFlag(cmd, "print the whole comparison as JSON")
	a.takesRuns(cmd, 2, 2)
	cmd.Args = func(cmd *cobra.Command, args []string) error { return notCompared(needs(2, 2)(cmd, args)) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return notCompared(cmd.Root().FlagErrorFunc()(cmd, err)) })
	return cmd
}

// notCompared reports an error, if there is one, with the status for trouble.
func notCompared(err error) error {
	if err == nil {
		return nil
	}
	printError(err)
	return exitStatus(statusNotCompared)
}

// compare reads two runs at once, and compares them.
func (a *app) compare(ctx context.Context, refs ...string) (*compare.Result, error) {
	var runs [2]*journal.Run
	var errs [2]error
	var loading sync.WaitGroup
	for i, ref := range refs {
		loading.Go(func() { runs[i], _, errs[i] = a.Load(ctx, ref) })
	}
	loading.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return compare.Runs(runs[0], runs[1])
}
