package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

const (
	statusFailed      = 1
	statusParked      = 3
	statusInterrupted = 130
)

// An exitStatus ends the command, which has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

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
	// flags are those that a later command on this run would need again.
	flags      []string
	afterwards func(runID string)
	unasked    *unasked
}

// conclude prints the result or the failure, what to do next, and the journal's path.
func (a *app) conclude(result astralis.Result[json.RawMessage], err error, e ending) error {
	if result.Journal == "" {
		return err
	}
	switch {
	case err != nil && statusOf(err) == statusParked:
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
		err, e.replay = a.unprinted, true
	}
	if err != nil && !e.replay {
		a.advise(note, result, err, e.flags)
	}
	if err == nil && e.afterwards != nil {
		e.afterwards(result.RunID)
	}
	e.unasked.report()
	observability.stop() // so that the journal's path stays the last line
	if result.Spend.Calls > 0 && !e.replay {
		note("spent: %s", result.Spend)
	}
	note("journal: %s", result.Journal)
	return exitStatus(statusOf(err))
}

func printOutput(output json.RawMessage, asText bool) error {
	var reply string
	if asText && jsonx.Unmarshal(output, &reply) == nil {
		return say(reply)
	}
	return sayJSON(output)
}

// advise notes the commands that would take a run further.
func (a *app) advise(note func(string, ...any), result astralis.Result[json.RawMessage], err error, flags []string) {
	command := func(verb string, more ...string) string {
		return a.commandOn(verb, result.RunID, append(more, flags...)...)
	}
	stop, _ := errors.AsType[*astralis.InterruptedError](err)
	switch stop = cmp.Or(stop, &astralis.InterruptedError{}); stop.Reason {
	case journal.Waiting:
		flags = slices.DeleteFunc(flags, func(flag string) bool { return flag == "--park" }) // an answer implies it
		waiting := waitingIn(result.Journal)
		for _, q := range waiting[:min(10, len(waiting))] {
			var step []string
			if len(waiting) > 1 {
				step = []string{"--step", q.StepID}
			}
			note("parked: %s\n  answer with: %s\n           or: %s", ask.Show(q), command("approve", step...), command("reject", append(step, "--note", "why")...))
		}
		if len(waiting) > 10 {
			note("and %d more are waiting", len(waiting)-10)
		}
	case journal.UnknownOutcome:
		note("to run it again: %s", command("resume", "--redo", stop.StepID))
		note("to give its result: %s", command("resume", "--supply", stop.StepID+"=JSON"))
		if others := openEffects(result.Journal, stop.StepID); len(others) > 0 {
			note("these steps need the same choice, and one command can make them all: %s", clip.Line(strings.Join(others, ", "), 1000))
		}
	case journal.Outdated:
		note("to run it again: %s", command("resume", "--redo", stop.StepID))
		note("to leave it as it is: %s", command("resume", "--keep", stop.StepID))
	case journal.Diverged:
		if len(waitingIn(result.Journal)) > 0 {
			note("the run is still parked: restore the code or the mode, and answer again")
		} else {
			note("restore the code, and resume with: %s", command("resume"))
		}
		if stop.StepID != "" {
			note("or go live from there, as a new run: %s", command("replay", "--from", stop.StepID))
		}
	case journal.OverBudget:
		note("resume with: %s", command("resume", "--"+string(stop.Limit), "MORE"))
	default:
		// An input that does not fit would only fail again.
		if invalid, ok := errors.AsType[*astralis.SchemaValidationError](err); !ok || invalid.What != "the input" {
			note("resume with: %s", command("resume"))
		}
		if id := handledEffect(result.Journal); id != "" {
			note("step %s failed too, but this error does not wrap its error; to run it again: %s", id, command("resume", "--redo", id))
		}
	}
}

// handledEffect returns the id of an effect that failed just before the code above
// it did, with an error of its own. A resume does not try that effect again.
func handledEffect(path string) string {
	run, err := journal.Load(path)
	if err != nil {
		return ""
	}
	failure, err := run.Root.Failure()
	parent := run.Step(failure.FailedStepID)
	if err != nil || parent == nil || parent.Kind == journal.KindAgent || len(parent.Children) == 0 {
		return ""
	}
	if last := parent.Children[len(parent.Children)-1]; last.FailedInEffect() {
		failure, _ = last.Failure() // it has one
		return failure.FailedStepID
	}
	return ""
}

// openEffects lists the steps, but for one, that may have acted and have no result.
func openEffects(path, but string) (steps []string) {
	run, err := journal.Load(path)
	if err != nil {
		return nil
	}
	for step := range run.Root.Descendants() {
		began := step.Kind == journal.KindDo || step.Kind == journal.KindMemory || step.Kind == journal.KindTool && len(step.Actions) > 0
		if began && step.Outcome == nil && step.ID != but {
			steps = append(steps, fmt.Sprintf("%s (%s)", step.ID, step.Name))
		}
	}
	return steps
}

func waitingIn(path string) []journal.Question {
	run, err := journal.Load(path)
	if err != nil {
		return nil
	}
	return run.Waiting()
}

// commandOn returns a command line that acts on a run, ready to paste.
func (a *app) commandOn(verb, runID string, flags ...string) string {
	return quote(slices.Concat([]string{"astralis", verb, runID}, flags, a.remote.again(verb), a.sharedFlags()))
}

// sharedFlags returns those that were given of the flags that every command takes.
func (a *app) sharedFlags() (words []string) {
	for _, flag := range [][2]string{{"--config", a.configPath}, {"--runs-dir", a.runsDir}} {
		if path, err := filepath.Abs(flag[1]); err == nil && flag[1] != "" {
			words = append(words, flag[0], cmp.Or(a.remote.sources[path].url, path))
		}
	}
	return words
}

// quote joins words for a shell.
func quote(words []string) string {
	plain := regexp.MustCompile(`^[\w./=:@+,-]+$`)
	for i, word := range words {
		if !plain.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
