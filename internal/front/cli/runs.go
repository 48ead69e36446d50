package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/deploy"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

// usualDatabaseLimit is how many runs of a database are listed unless the user says.
const usualDatabaseLimit = 100

// listRuns returns the newest of the runs that have one of the statuses, and notes if it has left some out unasked.
func (a *app) listRuns(ctx context.Context, names []string, limit int) ([]journal.Summary, error) {
	known := append(deploy.Unended(), journal.StatusInterrupted, journal.StatusFailed, journal.StatusDone)
	var statuses []journal.Status
	for _, name := range names {
		statuses = append(statuses, journal.Status(name))
		if err := oneOf("status", journal.Status(name), known...); err != nil {
			return nil, err
		}
	}
	if limit < 0 {
		return nil, errors.New("--limit can't be negative")
	}
	if a.Database == nil || a.given("limit") != nil {
		return a.RunsWith(ctx, a.everywhere, statuses, limit)
	}
	list, err := a.RunsWith(ctx, a.everywhere, statuses, usualDatabaseLimit+1)
	if len(list) > usualDatabaseLimit {
		list = list[:usualDatabaseLimit]
		note("note: only the newest %d are listed; --limit 0 lists them all", usualDatabaseLimit)
	}
	return list, err
}

func (a *app) runsCommand(cmd *cobra.Command) {
	var statuses []string
	var limit int
	cmd.Flags().StringSliceVar(&statuses, "status", nil, "only those in this `state`, such as parked; may be repeated")
	cmd.Flags().IntVar(&limit, "limit", 0, fmt.Sprintf("list at most this many, or all for 0 (default all, or %d of a database)", usualDatabaseLimit))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		list, err := a.listRuns(cmd.Context(), statuses, limit)
		if err != nil || a.json {
			return sayJSONUnless(list, err)
		}
		if len(list) == 0 && len(statuses) > 0 {
			note("No run is %s.", strings.Join(statuses, " or "))
			return nil
		}
		if len(list) == 0 {
			note("There are no runs yet.")
			return nil
		}
		builtIn := map[string]string{coder.TaskWorkflow: "task", coder.ChatWorkflow: "chat", coder.UndoWorkflow: "undo", coder.AttemptsWorkflow: "attempts"}
		rows := [][]string{{"RUN", "STATUS", "STARTED", "TOOK", "WHAT"}}
		for _, run := range list {
			what := run.Workflow
			if run.Title != "" {
				what = cmp.Or(builtIn[what], what) + ": " + run.Title
			}
			took := run.Updated.Sub(run.Began).Round(100 * time.Millisecond)
			status := string(run.Status)
			if !run.Wake.IsZero() {
				status += " until " + run.Wake.Local().Format("2006-01-02 15:04")
			}
			if run.FailedItems > 0 {
				status = session.DoneBut(run.FailedItems)
			}
			rows = append(rows, []string{run.ID, status, run.Began.Local().Format("2006-01-02 15:04"), took.String(), what})
		}
		return sayTable(rows)
	}
	a.jsonFlag(cmd, "print them as JSON")
	cmd.PersistentFlags().BoolVar(&a.everywhere, "all", false, "add the tasks and chats of every other folder")
	addCommands(cmd, "", []command{
		{"prune", "Delete old runs and their undo copies, but none that is going or parked", a.pruneCommand},
	})
	a.takesRuns(cmd, 0, 0)
}

func (a *app) pruneCommand(cmd *cobra.Command) {
	var req session.PruneRequest
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.given("older-than", "keep") == nil {
			return errors.New("say which runs to delete: --older-than 30d, --keep 100, or both")
		}
		if req.Keep < 0 {
			return errors.New("--keep can't be negative")
		}
		list, err := a.Runs(cmd.Context(), a.everywhere)
		if err != nil {
			return err
		}
		pruned := a.Prune(cmd.Context(), list, req)
		verb := "Deleted"
		if req.DryRun {
			verb = "Would delete"
		}
		if len(pruned.IDs) > 0 {
			err = say(strings.Join(pruned.IDs, "\n"))
		}
		note("%s %d of %d runs, %.1f MB, and %.1f MB of undo copies.", verb, len(pruned.IDs), len(list), float64(pruned.Bytes)/1e6, float64(pruned.CopyBytes)/1e6)
		return err
	}
	a.usesDatabase(cmd)
	ageFlag(cmd, &req.OlderThan, "older-than", "only those last written longer ago than this `age`, such as 30d or 12h")
	cmd.Flags().IntVar(&req.Keep, "keep", 0, "spare this many of the newest")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "list them, and delete nothing")
}

func (a *app) attachCommand(cmd *cobra.Command) {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		place, err := a.Locate(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		run, err := place.Summary(cmd.Context())
		if err != nil {
			return err
		}
		if run.Workflow == coder.AttemptsWorkflow && !a.json {
			return a.attachToAttempts(cmd.Context(), place)
		}
		isTask := run.Workflow == coder.TaskWorkflow
		show := (&activity.Log{Out: os.Stderr, Steps: !isTask}).Event
		if a.json {
			show = a.printEvent
		} else if canRedraw(os.Stderr) && !isTask {
			show = a.showProgress().Event
		}
		result, err := session.Follow(cmd.Context(), place, show)
		return a.conclude(result, err, ending{text: isTask, quiet: a.json})
	}
	a.jsonFlag(cmd, "write the run's events to stdout")
	a.takesRuns(cmd, 1, 1)
}

func (a *app) cancelCommand(cmd *cobra.Command) {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := a.Cancel(cmd.Context(), args[0])
		if err == nil && id == "" {
			note("Run %s is canceled. It had not begun.", args[0])
		} else if err == nil {
			note("Run %s has stopped. Resume it with: %s", id, a.commandOn("resume", id))
		}
		return err
	}
	a.temporalFlags(cmd, "for a run on workers,")
	a.takesRuns(cmd, 1, 1)
}
