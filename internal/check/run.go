package check

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// The types of event that a check adds to a journal.
const (
	TypeStart   journal.Type = "check_start"
	TypeOutcome journal.Type = "check_outcome"
	TypeReport  journal.Type = "check_report"
)

// StepName is that of the step of one try, which lies under the agent's.
const StepName = "check"

// MaxOutput is the most bytes that are kept of what a check prints. Its middle is left out.
const MaxOutput = 8 << 10

// Start is journaled before each run of the command.
type Start struct {
	Command string `json:"command"`
	// Try counts from 1, up to Tries.
	Try   int `json:"try"`
	Tries int `json:"tries"`
	// Again says that the try has passed once, and changed files.
	Again bool `json:"again,omitzero"`
}

// An Outcome is how one run of the command went.
type Outcome struct {
	// Failure is empty if it passed, and otherwise reads on from "the check".
	Failure    string `json:"failure,omitempty"`
	Output     string `json:"output,omitempty"`
	DurationMs int64  `json:"durationMs"`
	// Changed lists the first few files that it changed, other than ignored ones and caches.
	Changed []string `json:"changed,omitempty"`
	// Again is as in [Start].
	Again bool `json:"again,omitzero"`
}

// EventType implements [journal.Payload].
func (Start) EventType() journal.Type { return TypeStart }

// EventType implements [journal.Payload].
func (Outcome) EventType() journal.Type { return TypeOutcome }

// Run runs the command once. Shell returns the tool to do it with, given the options that a check
// needs. An error means that there is no verdict, as when the command could not start or ctx has ended.
func (s Spec) Run(ctx context.Context, shell func(tool.BashOptions) tool.Tool) (Outcome, error) {
	args, _ := jsonx.Marshal(tool.BashArgs{Command: s.Command}) // plain data
	began := time.Now()
	result, err := shell(tool.BashOptions{Timeout: s.Timeout()}).Run(ctx, tool.Call{Args: args, MaxBytes: cmp.Or(s.MaxOutput, MaxOutput)})
	outcome := Outcome{DurationMs: time.Since(began).Milliseconds()}

	var details tool.BashDetails
	_ = jsonx.Unmarshal(result.Details, &details) // there are none if it did not start
	switch {
	case ctx.Err() != nil:
		return outcome, context.Cause(ctx)
	case details.TimedOut:
		outcome.Failure = fmt.Sprintf("did not end within %s", s.Timeout())
	case err != nil:
		return outcome, err
	case details.ExitCode != 0:
		outcome.Failure = fmt.Sprint("exited with ", details.ExitCode)
	}
	if details.StdoutBytes > 0 {
		status := fmt.Sprintf("[exit code %d]\n", details.ExitCode)
		outcome.Output = strings.TrimSpace(strings.Replace(result.Text+"\n", status, "", 1))
	}
	return outcome, nil
}

// shownLines is how much of the end of a failure's output the user is shown.
const shownLines = 12

// String says that the command is being run.
func (s Start) String() string {
	if s.Again {
		return "The check changed files, so it is run again on those."
	}
	return fmt.Sprintf("Checking, try %d of %d: %s", s.Try, s.Tries, clip.Line(s.Command, 200))
}

// String says how the run went, with the end of its output if it failed.
func (o Outcome) String() string {
	took := (time.Duration(o.DurationMs) * time.Millisecond).Round(time.Second / 100)
	if o.Failure == "" {
		return fmt.Sprintf("The check exited with 0, after %s.", took)
	}
	text := fmt.Sprintf("The check %s, after %s.", o.Failure, took)
	if o.Output == "" {
		return text
	}
	lines := strings.Split(o.Output, "\n")
	if len(lines) > shownLines {
		text += " Its output ends:"
		lines = lines[len(lines)-shownLines:]
	}
	return text + "\n  " + strings.Join(lines, "\n  ")
}

// Sentence returns what an event tells the user, or nothing if it is not a check's.
func Sentence(e *journal.Event) string {
	switch e.Type { // a damaged one reads as empty
	case TypeStart:
		start, _ := journal.Decode[Start](e)
		return start.String()
	case TypeOutcome:
		outcome, _ := journal.Decode[Outcome](e)
		return outcome.String()
	case TypeReport:
		report, _ := journal.Decode[Report](e)
		return report.String()
	}
	return ""
}
