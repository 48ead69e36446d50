package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

const (
	statusFailed      = 1
	statusParked      = 3
	statusFailedItems = 4
	statusInterrupted = 130
)

// An exitStatus ends the command, which has already said why. Zero is a success.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// statusOf returns the exit status of a command whose run ended with err.
func statusOf(err error) int {
	stop, stopped := errors.AsType[*astralis.InterruptedError](err)
	switch {
	case err == nil:
		return 0
	case stopped && stop.Reason == journal.Waiting:
		return statusParked
	case stopped && stop.Reason == journal.Canceled:
		return statusInterrupted
	}
	return statusFailed
}

// printError says what went wrong, in which step, and with which values.
func printError(err error) {
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok {
		note("stopped: %s", stop.Message)
		return
	}
	note("error: %v", err)
	step, inStep := errors.AsType[*astralis.StepError](err)
	if inStep {
		step = step.Deepest()
		err = step.Err
		note("failing step: %s (%s %q)", step.StepID, step.Kind, step.Name)
	}
	cause := journal.FailureOf(err)
	if !inStep && strings.Contains(cause.Type, ".") { // not one of the engine's
		return
	}
	var fields map[string]json.RawMessage
	_ = jsonx.Unmarshal(cause.Details, &fields) // there may be none
	delete(fields, "message")                   // the first line has it
	var details strings.Builder
	if len(fields) > 0 && jsonx.Print(&details, fields) == nil {
		note("details: %s", clip.Middle(strings.TrimSpace(details.String()), 8<<10, "the journal has them all"))
	}
	note("caused by: %s", cause.Type)
}

// An ending is how a command that ran, or followed, a run presents its end.
type ending struct {
	// text is true if the output is a reply to print as it is, and quiet if it has been shown.
	text, quiet bool
	// replay is true if the journal has not changed, so that there is nothing to resume.
	replay bool
	// unseen is true if no view has shown the task's events, and so the verdict of its check.
	unseen bool
	// flags are those that a later command on this run would need again.
	flags []string
	// more, if set, has more to say after the advice.
	more func()
}

// conclude prints the result or the failure, what to do next, and the journal's path.
func (a *app) conclude(result session.Result, err error, e ending) error {
	if progress := a.progress.Swap(nil); progress != nil {
		progress.Close()
	}
	if errors.Is(err, session.ErrLeftGoing) {
		note("The run goes on. Stop it with: %s", a.commandOn("cancel", result.RunID))
		return exitStatus(statusInterrupted)
	}
	if result.Journal == "" {
		return err
	}
	if e.unseen {
		noteVerdict(result.Journal)
	}
	switch {
	case statusOf(err) == statusParked:
	case err != nil:
		if result.Output != nil && e.text && !e.quiet {
			_ = printOutput(result.Output, true) // where a task got to; the journal has it too
		}
		printError(err)
	case !e.quiet:
		a.unprinted = printOutput(result.Output, e.text)
	}
	if err == nil && a.unprinted != nil {
		note("error: the result can't be written: %v; the journal has it", a.unprinted)
		err = a.unprinted
		e.replay = true
	}
	if err != nil && !e.replay {
		for _, line := range a.advice(result, err, e.flags) {
			note("%s", line)
		}
	}
	status := statusOf(err)
	if err == nil && result.FailedItems > 0 {
		status = statusFailedItems
		a.noteFailedItems(result, e)
	}
	if err == nil && a.afterSuccess != nil {
		a.afterSuccess(result.RunID)
	}
	if e.more != nil {
		e.more()
	}
	a.StopObservers() // so that the journal's path stays the last line
	if result.Spend.Calls+result.Spend.Cached > 0 && !e.replay {
		note("spent: %s", result.Spend)
	}
	note("journal: %s", result.Journal)
	return exitStatus(status)
}

// noteVerdict says what the check of the task at path came to, if it has one.
func noteVerdict(path string) {
	if task, err := journal.Load(path); err == nil {
		if report, ok := check.ReportIn(task); ok {
			note("%s", report)
		}
	}
}

// noteFailedItems says which items a run that is done has gone on past, and how to try them again.
func (a *app) noteFailedItems(result session.Result, e ending) {
	those := "those"
	if result.FailedItems == 1 {
		those = "that one"
	}
	for _, line := range session.ListFailedItems(result) {
		note("%s", line)
	}
	if !e.replay {
		note("retry just %s with: %s", those, a.commandOn("resume", result.RunID, e.flags...))
	}
}

// printOutput prints a run's result as JSON or, if asText is set and it is a string, as that text.
func printOutput(output json.RawMessage, asText bool) error {
	var reply string
	if asText && jsonx.Unmarshal(output, &reply) == nil {
		return say(reply)
	}
	return sayJSON(output)
}

// maxQuestions is how many of a parked run's questions are shown.
const maxQuestions = 10

// advice returns lines with the commands that would take a run further. Each command
// gets the given flags.
func (a *app) advice(result session.Result, err error, flags []string) (lines []string) {
	suggestions := session.Advise(result, err)
	if a.park && statusOf(err) != statusParked { // an answer implies it
		flags = append(flags, "--park")
	}
	command := func(verb string, more ...string) string {
		return a.commandOn(verb, result.RunID, append(more, flags...)...)
	}
	for i, s := range suggestions {
		line := s.Text
		switch s.Remedy {
		case session.Answer:
			if i == maxQuestions {
				return append(lines, fmt.Sprintf("and %d more are waiting", len(result.Waiting)-i))
			}
			var step []string
			if len(result.Waiting) > 1 {
				step = []string{"--step", s.StepID}
			}
			yes, no := command("approve", step...), command("reject", append(step, "--note", "why")...)
			if s.Question.Schema != nil {
				yes = command("answer", append([]string{"JSON"}, step...)...) + "\n   where JSON: " + ask.Shape(s.Question.Schema)
			}
			line = fmt.Sprintf("parked: %s\n  answer with: %s\n           or: %s", ask.Show(s.Question), yes, no)
		case session.Resume:
			line += ": " + command("resume")
		case session.RaiseLimit:
			line += ": " + command("resume", "--"+string(s.Limit), "MORE")
		case session.Redo:
			line += ": " + command("resume", "--redo", s.StepID)
		case session.Supply:
			line += ": " + command("resume", "--supply", s.StepID+"=JSON")
		case session.Keep:
			line += ": " + command("resume", "--keep", s.StepID)
		case session.KeepReplies:
			line += ": " + command("resume", "--keep-replies")
		case session.FollowUp:
			line += ": " + a.commandLine(append([]string{"run", "--continue", "WHAT TO TRY"}, flags...)...)
		case session.Fork:
			line += ": " + command("replay", "--from", s.StepID)
		}
		lines = append(lines, line)
	}
	return lines
}

// commandOn returns a command line that acts on a run, ready to paste. If the command
// can reach workers, it gets the flags that lead to the same ones.
func (a *app) commandOn(verb, runID string, flags ...string) string {
	words := append([]string{verb, runID}, flags...)
	if cmd, _, err := a.cmd.Root().Find([]string{verb}); err == nil && cmd.Flags().Lookup("temporal") != nil {
		words = append(words, a.given("temporal", "task-queue")...)
	}
	return a.commandLine(words...)
}

// commandLine returns the line that gives astralis the words, and the config and the runs of
// this command, by paths that hold in any folder.
func (a *app) commandLine(words ...string) string {
	if a.ConfigPath != "" {
		words = append(words, "--config", a.Abs(a.ConfigPath))
	}
	if runsDir := cmp.Or(a.storeURL, a.Abs(a.RunsDir)); runsDir != "" {
		words = append(words, "--runs-dir", runsDir)
	}
	return "astralis " + session.Quote(words...)
}
