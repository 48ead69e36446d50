package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/view/activity"
)

func (a *app) attachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach RUN",
		Short: "Follow a run to its end; Ctrl-C leaves it going",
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
			if a.json {
				show = a.printEvent
			} else if canRedraw(os.Stderr) && !isTask {
				show = a.showProgress().Event
			}
			result, err := session.Follow(cmd.Context(), place, show)
			a.endProgress()
			return a.conclude(result, err, ending{text: isTask, quiet: a.json})
		},
	}
	a.jsonFlag(cmd, "write the run's events to stdout")
	a.takesRuns(cmd, 1, 1)
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel RUN",
		Short: "Stop a run that is going or parked; it can be resumed",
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
	a.takesRuns(cmd, 1, 1)
	return cmd
}
