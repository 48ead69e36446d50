package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/agent/attempts"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) showCommand(cmd *cobra.Command) {
	cmd.Long = `For a task, or an attempt such as last.2, print its calls, its checks, its diff and its reply.
For a run with --attempts, print their table.`
	a.jsonFlag(cmd, "print the table as JSON")
	a.takesRuns(cmd, 1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, _, err := a.Load(cmd.Context(), args[0])
		switch {
		case err != nil:
			return err
		case run.Start.Workflow == coder.AttemptsWorkflow:
			return a.showAttempts(run)
		case run.Start.Workflow != coder.TaskWorkflow:
			return fmt.Errorf("run %s is not a task: read it with `astralis journal %[1]s` or `astralis report %[1]s`", run.ID)
		case a.json:
			return fmt.Errorf("run %s has no table of attempts: `astralis journal %[1]s --json` prints its events", run.ID)
		}
		return say(storyOf(run))
	}
}

func (a *app) showAttempts(run *journal.Run) error {
	applied, _ := attempts.AppliedIn(run)
	table := struct {
		Attempts []attempts.Row `json:"attempts"`
		Applied  string         `json:"applied,omitempty"`
	}{append([]attempts.Row{}, attempts.Rows(run)...), applied.RunID}
	switch {
	case len(table.Attempts) > 0:
		return a.sayResult(table, attemptsTable(run))
	case table.Applied != "":
		return a.sayResult(table, "It applied attempt "+table.Applied+".")
	}
	return a.sayResult(table, "No attempt of it has a verdict.")
}

// storyOf returns what a task's log showed as it ran, and then its reply or its error.
func storyOf(task *journal.Run) string {
	var text strings.Builder
	log := &activity.Log{Out: &text}
	for _, e := range task.Events {
		log.Event(*e)
	}
	var reply string
	if end, err := journal.Decode[journal.RunEnd](task.Last()); err == nil && jsonx.Unmarshal(end.Output, &reply) != nil {
		reply = string(end.Output)
	}
	if failure, err := task.Root.Failure(); err == nil {
		reply = "error: " + failure.Error
	}
	return text.String() + reply
}
