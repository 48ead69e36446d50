package coder

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// This file carries a check over: to a resume, a follow-up, and the next turn of a chat.

// CheckIn returns the check of a task, or nil if it has none, and its protected paths.
func CheckIn(task *journal.Run) (_ *check.Spec, protected []string) {
	var brief struct {
		Check     *check.Spec `json:"check"`
		Protected []string    `json:"protected"`
	}
	_ = jsonx.Unmarshal(task.Start.Input, &brief) // a resume reports an input that can't be read
	return brief.Check, brief.Protected
}

// resumeCheck readies a task's check and its protected paths for a resume. It returns the step of a
// try to make again: one that nothing has followed, since the files may have changed meanwhile.
func (c *Coder) resumeCheck(task *journal.Run) (redo []string, _ error) {
	spec, protected := CheckIn(task)
	c.protection.add(c.workspace, protected)
	switch {
	case spec == nil && c.Check().Command != "":
		return nil, fmt.Errorf("task %s began with no check, and a resume can't add one: give --check to a follow-up with --continue", task.ID)
	case spec == nil || task.Status == journal.StatusDone:
		return nil, nil
	}
	if _, err := c.commandOf(*spec); err != nil {
		return nil, err
	}
	for _, agent := range task.Root.Children {
		tries := checkSteps(agent)
		if len(tries) == 0 || len(agent.Actions) == 0 {
			continue
		}
		last := tries[len(tries)-1]
		if last.Outcome != nil && last.Outcome.Seq > agent.Actions[len(agent.Actions)-1].Begin.Seq {
			redo = append(redo, last.ID)
		}
	}
	return redo, nil
}

// checkSteps returns the tries under the agent step of a task or a turn.
func checkSteps(agent *journal.Step) []*journal.Step {
	return slices.DeleteFunc(slices.Clone(agent.Children), func(s *journal.Step) bool {
		return s.Kind != journal.KindDo || s.Name != check.StepName
	})
}

// inheritCheck has a follow-up keep a task's check, unless the user has given another, and its protected paths.
func (c *Coder) inheritCheck(task *journal.Run) error {
	spec, protected := CheckIn(task)
	c.protection.add(c.workspace, protected)
	if spec == nil || c.Check().Command != "" {
		return nil
	}
	command, err := c.commandOf(*spec)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	chosen := &c.opts.Check
	chosen.Command = command
	chosen.Tries = cmp.Or(chosen.Tries, spec.Tries)
	chosen.Timeout = cmp.Or(chosen.Timeout, spec.Timeout())
	return nil
}

// carryTouched has the check of a follow-up count what the task before it has touched, which
// would otherwise pass for the user's own work.
func (c *Coder) carryTouched(ctx context.Context, spec *check.Spec, task *journal.Run) error {
	if spec == nil || task.ID == "" {
		return nil
	}
	if before, _ := CheckIn(task); before != nil {
		spec.Earlier = before.Earlier
		if before.Command == spec.Command { // as they were before any of the work
			spec.Files = before.Files
		}
	}
	records, err := RecordsIn(task.Root.Children...)
	if err == nil {
		spec.Earlier, err = c.touchedBy(ctx, *spec, records)
	}
	return err
}

// asked returns all that the user has typed in the chat's thread.
func (c *Chat) asked() string {
	prompts := []string{Typed(TaskIn(c.takenOver))}
	for _, turn := range c.Thread() {
		prompts = append(prompts, Typed(turn.Prompt))
	}
	return strings.Join(prompts, "\n")
}

// carryTouched has the check of a turn count what the model has touched in the turns before it.
func (c *Chat) carryTouched(ctx context.Context, spec *check.Spec) error {
	if err := c.coder.carryTouched(ctx, spec, c.takenOver); err != nil || spec == nil {
		return err
	}
	var steps []*journal.Step
	for _, turn := range c.Thread() {
		if !turn.IsCommand() {
			steps = append(steps, turn.Step)
			spec.Files = append(spec.Files, ownTouchedIn(turn.Step)...)
		}
	}
	records, err := RecordsIn(steps...)
	if err != nil {
		return err
	}
	// What changes between turns may well be the user's own work.
	records = slices.DeleteFunc(records, func(r changes.Record) bool { return r.AfterTurn != "" })
	spec.Earlier, err = c.coder.touchedBy(ctx, *spec, records)
	return err
}

// ownTouchedIn returns the check's own files that a turn's report lists. Once the turn
// has removed one, or the line that names one, a new search would not find that.
func ownTouchedIn(turn *journal.Step) (paths []string) {
	for _, e := range eventsOf(turn) {
		if e.Type != check.TypeReport {
			continue
		}
		report, _ := journal.Decode[check.Report](e) // a damaged one lists none
		for _, touch := range report.Files {
			if touch.Role == check.Own {
				paths = append(paths, touch.Path)
			}
		}
	}
	return paths
}

// CheckCommand carries out /check with the given arguments, and returns what to tell the user.
func (c *Coder) CheckCommand(args string) (string, error) {
	if strings.EqualFold(args, "off") {
		return "There is no check now.", c.SetCheck("")
	}
	if args != "" {
		if err := c.SetCheck(args); err != nil {
			return "", err
		}
	}
	chosen := c.Check()
	if chosen.Command == "" {
		return "There is no check. Set one with /check COMMAND, as in /check go test ./...", nil
	}
	return fmt.Sprintf("Each turn now ends with the check: %s\nA failure goes back to the model, which has %d tries. /check off ends that.",
		chosen.Command, cmp.Or(chosen.Tries, check.DefaultTries)), nil
}
