package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/deploy"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

// keepRepliesFlag adds --keep-replies, to a command that takes runs further.
func (a *app) keepRepliesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.Engine.KeepReplies, "keep-replies", false, "let the recorded replies stand, although a prompt has been edited since")
}

// noteKeptReplies returns an observer that names the first few steps that keep a reply.
func noteKeptReplies(say func(line string)) func(journal.Event) {
	const most = 5
	steps := map[string]bool{}
	return func(e journal.Event) {
		if e.Type == journal.TypeReplyKept && !steps[e.StepID] && len(steps) < most {
			steps[e.StepID] = true
			say("note: step " + e.StepID + " keeps its recorded replies, although its request has changed")
		}
	}
}

// requeued leaves the run for a worker if only workers have its code, and reports whether that is the end of the command.
func (a *app) requeued(ctx context.Context) (bool, error) {
	id, err := a.Requeue(ctx, a.target, a.choices)
	if id == "" || err != nil {
		return err != nil, err
	}
	if ignored := a.given("keep-replies", "model", "max-model-calls", "budget-tokens", "budget-usd"); ignored != nil {
		note("note: %s does not reach a worker, which has options of its own", ignored[0])
	}
	note("Run %s is queued for a worker. Follow it with: %s\nTo resume it here instead, add --workflow FILE.", id, a.commandOn("attach", id))
	return true, nil
}

// rehearse lists the waiting runs that would stop on the workflow at source. Its statuses are those of diff.
func (a *app) rehearse(ctx context.Context, source string) error {
	if err := a.refuse("does not go with --waiting", "from", "workflow", "detach", "park", "model", "input", "input-file"); err != nil {
		return notCompared(err)
	}
	if isWorkflow, _ := a.NamesWorkflow(source); !isWorkflow {
		return notCompared(fmt.Errorf("there is no workflow at %s: --waiting takes the .go file or the folder of the new code", source))
	}
	workflow, report, err := a.Rehearse(ctx, source)
	if err == nil && (a.json || len(report.Stops) > 0) {
		err = a.sayResult(report, listStops(report.Stops))
	}
	if err != nil {
		return notCompared(err)
	}
	if len(report.Partial) > 0 {
		note("note: these runs are inside a tool call or a Do, whose own steps were not tried: %s", clip.Line(strings.Join(report.Partial, ", "), 500))
	}
	note("Waiting runs of %q: %d, of which %d would stop.", workflow, report.Runs, len(report.Stops))
	if len(report.Stops) > 0 {
		return exitStatus(statusDifferent)
	}
	return nil
}

// listStops gives each run a line. One edit may stop thousands, so only the first that stops in each way has the difference too.
func listStops(stops []deploy.Stop) string {
	var list strings.Builder
	shown := map[string]bool{}
	for _, stop := range stops {
		why, difference, _ := strings.Cut(stop.Why, "\n")
		fmt.Fprintf(&list, "%s: %s\n", stop.RunID, why)
		if !shown[why] {
			for line := range strings.Lines(difference) {
				fmt.Fprintf(&list, "    %s\n", strings.TrimSuffix(line, "\n"))
			}
		}
		shown[why] = true
	}
	return list.String()
}
