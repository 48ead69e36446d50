package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/view/activity"
)

func (a *app) attachCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "attach RUN",
		Short:             "Follow a run to its end; Ctrl-C leaves it going",
		Args:              needs(1, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			place, err := a.Lookup(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			run, err := place.Summary(cmd.Context())
			if err != nil {
				return err
			}
			isTask := run.Workflow == coder.TaskWorkflow
			show := (&activity.Log{Out: os.Stderr, Steps: !isTask}).Event
			if asJSON {
				show = a.printEvent
			} else if canRedraw(os.Stderr) && !isTask {
				show = a.showProgress().Event
			}
			result, err := session.Follow(cmd.Context(), place, show)
			a.endProgress()
			return a.conclude(result, err, ending{text: isTask, quiet: asJSON})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the run's events to stdout")
	return readsRuns(cmd)
}

func (a *app) cancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "cancel RUN",
		Short:             "Stop a run that is going or parked; it can be resumed",
		Args:              needs(1, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := a.Cancel(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case id == "":
				note("Run %s is canceled. It had not begun.", args[0])
			default:
				note("Run %s has stopped. Resume it with: %s", id, a.commandOn("resume", id))
			}
			return nil
		},
	}
	a.temporalFlags(cmd, "for a run on workers,")
	return readsRuns(cmd)
}
