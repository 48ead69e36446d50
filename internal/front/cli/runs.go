package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) runsCommand() *cobra.Command {
	var asJSON, everywhere bool
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List this folder's runs, newest first",
		Args:  needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := a.Runs(cmd.Context(), everywhere)
			if err != nil {
				return err
			}
			if asJSON {
				return sayJSON(list)
			}
			if len(list) == 0 {
				note("There are no runs yet.")
				return nil
			}
			rows := [][]string{{"RUN", "STATUS", "STARTED", "TOOK", "WHAT"}}
			for _, run := range list {
				what := run.Workflow
				if run.Title != "" {
					what = strings.NewReplacer("astralis-tui", "chat", "astralis-", "").Replace(what) + ": " + run.Title
				}
				took := run.Updated.Sub(run.Began).Round(100 * time.Millisecond)
				rows = append(rows, []string{run.ID, string(run.Status), run.Began.Local().Format("2006-01-02 15:04"), took.String(), what})
			}
			return sayTable(rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print them as JSON")
	cmd.PersistentFlags().BoolVar(&everywhere, "all", false, "add the tasks and chats of every other folder")
	cmd.AddCommand(a.pruneCommand(&everywhere))
	return readsRuns(cmd)
}

func (a *app) pruneCommand(everywhere *bool) *cobra.Command {
	var olderThan string
	var keep int
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete old runs and their undo copies, but none that is going or parked",
		Args:  needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if olderThan == "" && !cmd.Flags().Changed("keep") {
				return errors.New("say which runs to delete: --older-than 30d, --keep 100, or both")
			}
			age, err := parseAge(cmp.Or(olderThan, "0s"))
			if err != nil || keep < 0 {
				return cmp.Or(err, errors.New("--keep can't be negative"))
			}
			list, err := a.Runs(cmd.Context(), *everywhere)
			if err != nil {
				return err
			}
			old := slices.DeleteFunc(slices.Clone(list[min(keep, len(list)):]), func(run journal.Summary) bool {
				return time.Since(run.Updated) < age || run.Status == journal.StatusRunning || run.Status == journal.StatusParked
			})
			return a.prune(cmd.Context(), old, len(list), dryRun)
		},
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "", "only those last written longer ago than this `age`, such as 30d or 12h")
	cmd.Flags().IntVar(&keep, "keep", 0, "spare this many of the newest")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list them, and delete nothing")
	return cmd
}

// prune deletes some of the total runs, and the undo copies that no other run needs.
func (a *app) prune(ctx context.Context, old []journal.Summary, total int, dryRun bool) error {
	copies := undo.CopiesOf(old)
	var count int
	var bytes int64
	for _, run := range old {
		if !dryRun {
			if err := runs.Remove(run.Path); err != nil {
				note("warning: %s stays: %v", run.ID, err)
				continue
			}
		}
		count++
		bytes += run.Bytes
		if err := say(run.ID); err != nil {
			return err
		}
	}
	freed, err := a.ReleaseCopies(ctx, copies, dryRun)
	if err != nil {
		note("warning: undo copies stay: %v", err)
	}
	verb := "Deleted"
	if dryRun {
		verb = "Would delete"
	}
	note("%s %d of %d runs, %.1f MB, and %.1f MB of undo copies.", verb, count, total, float64(bytes)/1e6, float64(freed)/1e6)
	return nil
}
