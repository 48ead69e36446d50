package cli

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session"
)

func (a *app) runsCommand() *cobra.Command {
	var everywhere bool
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List this folder's runs, newest first",
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := a.Runs(cmd.Context(), everywhere)
			if err != nil {
				return err
			}
			if a.json {
				return sayJSON(list)
			}
			if len(list) == 0 {
				note("There are no runs yet.")
				return nil
			}
			builtIn := map[string]string{coder.TaskWorkflow: "task", coder.ChatWorkflow: "chat", coder.UndoWorkflow: "undo"}
			rows := [][]string{{"RUN", "STATUS", "STARTED", "TOOK", "WHAT"}}
			for _, run := range list {
				what := run.Workflow
				if run.Title != "" {
					what = cmp.Or(builtIn[what], what) + ": " + run.Title
				}
				took := run.Updated.Sub(run.Began).Round(100 * time.Millisecond)
				rows = append(rows, []string{run.ID, string(run.Status), minute(run.Began), took.String(), what})
			}
			return sayTable(rows)
		},
	}
	a.jsonFlag(cmd, "print them as JSON")
	cmd.PersistentFlags().BoolVar(&everywhere, "all", false, "add the tasks and chats of every other folder")
	cmd.AddCommand(a.pruneCommand(&everywhere))
	a.takesRuns(cmd, 0, 0)
	return cmd
}

func (a *app) pruneCommand(everywhere *bool) *cobra.Command {
	var req session.PruneRequest
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete old runs and their undo copies, but none that is going or parked",
		Args:  needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.given("older-than", "keep") == nil {
				return errors.New("say which runs to delete: --older-than 30d, --keep 100, or both")
			}
			if req.Keep < 0 {
				return errors.New("--keep can't be negative")
			}
			list, err := a.Runs(cmd.Context(), *everywhere)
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
		},
	}
	cmd.Flags().Var((*age)(&req.OlderThan), "older-than", "only those last written longer ago than this `age`, such as 30d or 12h")
	cmd.Flags().IntVar(&req.Keep, "keep", 0, "spare this many of the newest")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "list them, and delete nothing")
	return cmd
}
