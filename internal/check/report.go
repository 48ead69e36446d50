package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

// A Verdict is what a task's check came to.
type Verdict string

// The verdicts.
const (
	// Passed says that the check passed, and that no test or file of its own was changed.
	Passed Verdict = "passed"
	// PassedTouched says that it passed, but that some were changed or may have been.
	PassedTouched Verdict = "passed-touched"
	Failed        Verdict = "failed"
)

// A Report closes a task or a turn whose model has finished and been checked.
type Report struct {
	Command string  `json:"command"`
	Verdict Verdict `json:"verdict"`
	// Tries is how many were used, and Failure how the last one failed.
	Tries   int    `json:"tries"`
	Failure string `json:"failure,omitempty"`
	Touched
	// Rewrites lists files that the check changes each time that it runs.
	Rewrites []string `json:"rewrites,omitempty"`
	// Jobs counts those of a chat that ran beside the check, and may go on changing files.
	Jobs int `json:"jobs,omitzero"`
}

// EventType implements [journal.Payload].
func (Report) EventType() journal.Type { return TypeReport }

// Touched is what some work has changed of the files that a pass depends on.
type Touched struct {
	// Files has the first of them, and More counts the others.
	Files []Touch `json:"touched,omitempty"`
	More  int     `json:"moreTouched,omitzero"`
	// Unknown says why there may be others.
	Unknown []string `json:"unknown,omitempty"`
}

// A Touch is a change to one such file.
type Touch struct {
	Path string `json:"path"`
	// Status is "created", "modified" or "deleted".
	Status string `json:"status"`
	Role   Role   `json:"role"`
}

// A Role is what a file is to a check. The zero Role is nothing.
type Role string

// The roles.
const (
	Test      Role = "test"
	Own       Role = "check"
	Protected Role = "protected"
)

const (
	maxTouched = 200
	maxShown   = 10
)

// Add takes in a change, in place of any earlier one to that path.
func (t *Touched) Add(touch Touch) {
	switch i := slices.IndexFunc(t.Files, func(earlier Touch) bool { return earlier.Path == touch.Path }); {
	case i >= 0:
		t.Files[i] = touch
	case len(t.Files) < maxTouched:
		t.Files = append(t.Files, touch)
	default:
		t.More++
	}
}

// Report returns the verdict, given the last of so many tries.
func (s Spec) Report(tries int, last Outcome, touched Touched) Report {
	r := Report{Command: s.Command, Verdict: Passed, Tries: tries, Failure: last.Failure, Touched: touched}
	switch {
	case last.Failure != "":
		r.Verdict = Failed
		return r
	case len(touched.Files)+len(touched.Unknown) > 0:
		r.Verdict = PassedTouched
	}
	r.Rewrites = last.Changed
	return r
}

// ReportIn returns the report of a task. There is none if it has no check, or has
// stopped before its model had finished.
func ReportIn(task *journal.Run) (Report, bool) {
	if task.Root.Outcome == nil {
		return Report{}, false
	}
	for _, e := range slices.Backward(task.Events) {
		if e.StepID != "" { // it has gone on since any report
			break
		}
		if e.Type == TypeReport {
			report, err := journal.Decode[Report](e)
			return report, err == nil
		}
	}
	return Report{}, false
}

var roleNames = map[Role]string{Test: "a test", Own: "a file of the check", Protected: "a protected path"}

// String is the summary for the user.
func (r Report) String() string {
	command := clip.Line(r.Command, 200)
	var lines []string
	switch {
	case r.Verdict == Failed:
		lines = append(lines, fmt.Sprintf("check FAILED on try %d: %s", r.Tries, command))
	case len(r.Files) > 0:
		lines = append(lines, fmt.Sprintf("check passed on try %d, BUT the work changed tests or the check itself: %s", r.Tries, command))
	case len(r.Unknown) > 0:
		lines = append(lines, fmt.Sprintf("check passed on try %d, BUT the work may have changed tests or the check itself: %s", r.Tries, command))
	default:
		lines = append(lines, fmt.Sprintf("check passed on try %d: %s", r.Tries, command))
	}
	shown := r.Files[:min(len(r.Files), maxShown)]
	for _, touch := range shown {
		lines = append(lines, fmt.Sprintf("%-8s %s (%s)", touch.Status, clip.Line(touch.Path, 200), roleNames[touch.Role]))
	}
	if more := len(r.Files) - len(shown) + r.More; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	for _, why := range r.Unknown {
		lines = append(lines, "not known: "+why)
	}
	if len(r.Rewrites) > 0 {
		lines = append(lines, "each run of the check changes "+clip.Line(strings.Join(r.Rewrites, ", "), 300)+"; if that is output, have git ignore it")
	}
	if r.Jobs > 0 {
		lines = append(lines, "background jobs are still running, and may change files")
	}
	return strings.Join(lines, "\n  ")
}

// A FailedError is that of a task whose check failed on its last try.
type FailedError struct {
	Failure string `json:"failure"`
	Tries   int    `json:"tries"`
}

func (e *FailedError) Error() string {
	return fmt.Sprintf("the task is not done: on try %d, the last, its check %s", e.Tries, e.Failure)
}
