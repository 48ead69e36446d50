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
	var asJSON bool
	notCompared := func(err error) error {
		printError(err)
		return exitStatus(statusNotCompared)
	}
	cmd := &cobra.Command{
		Use:               "diff RUN-A RUN-B",
		Short:             "Show where two runs first differ",
		Long:              "Show where two runs first differ. The exit status is 0 if they are identical, 1 if they differ, and 2 if they could not be compared.",
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := needs(2, 2)(cmd, args); err != nil {
				return notCompared(err)
			}
			result, err := a.compare(cmd.Context(), args[0], args[1])
			if err == nil && asJSON {
				err = sayJSON(result)
			} else if err == nil {
				err = say(result.String())
			}
			switch {
			case err != nil:
				return notCompared(err)
			case !result.Identical:
				return exitStatus(statusDifferent)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the whole comparison as JSON")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return notCompared(cmd.Root().FlagErrorFunc()(cmd, err)) })
	return readsRuns(cmd)
}

func (a *app) compare(ctx context.Context, refs ...string) (*compare.Result, error) {
	var runs [2]*journal.Run
	var errs [2]error
	var loading sync.WaitGroup
	for i, ref := range refs {
		loading.Go(func() { runs[i], _, errs[i] = a.Load(ctx, ref) })
	}
	loading.Wait()
	if err := errs[0]; err != nil {
		return nil, err
	}
	if err := errs[1]; err != nil {
		return nil, err
	}
	return compare.Runs(runs[0], runs[1])
}
