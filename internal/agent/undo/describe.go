package undo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

const mayBeYours = "changed during a command, a job or a crash, when you may have been saving too."

// Describe says what taking the work back is about.
func (w *Work) Describe() string {
	verb := "undo of"
	if w.IsUndo() {
		verb = "redo of"
	}
	where := "run " + w.RunID
	if w.StepID != "" {
		where += ", step " + w.StepID
	}
	return fmt.Sprintf("%s “%s” (%s)", verb, w.Title, where)
}

// Report lists what an undo did, and what it did not.
func Report(o changes.Outcome) string {
	var lines []string
	for _, path := range o.Restored {
		lines = append(lines, "restored "+path.String())
	}
	for _, path := range o.Removed {
		lines = append(lines, "removed  "+path.String())
	}
	for _, aside := range o.SetAside {
		lines = append(lines, fmt.Sprintf("kept     the run's %s as %s, since it has no copy: %s", aside.Path, aside.To, aside.Reason))
	}
	return cmp.Or(strings.Join(slices.Concat(lines, notUndone(o)), "\n"), "There was nothing to put back.")
}

// ReportPlan lists what an undo is about to do, and marks the changes that may be the user's.
func ReportPlan(plan changes.Outcome) string {
	marks := map[changes.Path]string{}
	for _, path := range plan.Doubtful {
		marks[path] = " *"
	}
	var lines []string
	for _, path := range plan.Restored {
		lines = append(lines, "would restore "+path.String()+marks[path])
	}
	for _, path := range plan.Removed {
		lines = append(lines, "would remove  "+path.String()+marks[path])
	}
	lines = append(lines, notUndone(plan)...)
	if len(marks) > 0 {
		lines = append(lines, "* "+mayBeYours)
	}
	return cmp.Or(strings.Join(lines, "\n"), "There is nothing to put back.")
}

// Doubts names the changes that an undo took back, and that may have been the user's.
func Doubts(o changes.Outcome) string { return changes.Some(o.Doubtful, 5) + " " + mayBeYours }

func notUndone(o changes.Outcome) (lines []string) {
	for _, skipped := range o.Skipped {
		lines = append(lines, fmt.Sprintf("skipped  %s: %s", skipped.Path, skipped.Reason))
	}
	for _, left := range o.Left {
		lines = append(lines, fmt.Sprintf("left     %s: %s", left.Path, left.Reason))
	}
	for _, problem := range o.Problems {
		lines = append(lines, "incomplete: "+problem)
	}
	return lines
}
