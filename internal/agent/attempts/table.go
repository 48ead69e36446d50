package attempts

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/journal"
)

// A Verdict says how an attempt stands.
type Verdict string

// The verdicts. A resume may take further an attempt that has one of the last three.
const (
	Passed Verdict = "passed"
	// Suspect is for a pass that does not hold with the tests, the check's files, the packages and the build output as they were.
	Suspect Verdict = "suspect"
	Failed  Verdict = "failed"
	Stopped Verdict = "stopped"
	// Errored is trouble that says nothing of the work, such as a server that is down.
	Errored Verdict = "error"
	Waiting Verdict = "waiting"
)

func (v Verdict) isFinal() bool { return v == Passed || v == Suspect || v == Failed }

// TypeRow is the type of a [Row] in a journal.
const TypeRow journal.Type = "attempt_ended"

// A Row says how an attempt went. One is journaled each time that an attempt stops.
type Row struct {
	// Number counts from 1.
	Number  int     `json:"number"`
	RunID   string  `json:"runId"`
	Model   string  `json:"model"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	// Files, Added and Removed measure its diff, less what ignore rules cover. The last two count lines.
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Touched lists the first few tests and files of the check that it changed.
	Touched []string `json:"touched,omitempty"`
	// Seconds leaves out any pause before a resume.
	Seconds float64       `json:"seconds"`
	Spend   journal.Spend `json:"spend"`
}

// EventType implements [journal.Payload].
func (Row) EventType() journal.Type { return TypeRow }

// winsAtOnce reports whether no other attempt need be waited for. A pass
// with no change shows only that the check passed before.
func (r Row) winsAtOnce() bool { return r.Verdict == Passed && r.Files > 0 }

// Rows returns the latest row of each attempt of a run that has one, by number.
func Rows(run *journal.Run) []Row { return byNumber(recordedIn(run)) }

// AppliedIn returns the attempt that a run has applied, if it has.
func AppliedIn(run *journal.Run) (applied coder.AttemptApplied, ok bool) {
	for _, e := range run.Events {
		if e.Type == coder.TypeAttemptApplied {
			applied, err := journal.Decode[coder.AttemptApplied](e)
			return applied, err == nil
		}
	}
	return applied, false
}

// recordedIn returns the latest rows, in the order in which the attempts stopped.
func recordedIn(run *journal.Run) (rows []Row) {
	for _, e := range run.Events {
		if e.Type == TypeRow {
			row, _ := journal.Decode[Row](e) // the attempt of a damaged one is judged again
			rows = withRow(rows, row)
		}
	}
	return rows
}

func withRow(rows []Row, row Row) []Row {
	return append(slices.DeleteFunc(rows, func(old Row) bool { return old.Number == row.Number }), row)
}

func byNumber(rows []Row) []Row {
	return slices.SortedFunc(slices.Values(rows), func(a, b Row) int { return a.Number - b.Number })
}

// A table has the rows of a run that is going, in the order of its journal. It is safe for concurrent use.
type table struct {
	mu   sync.Mutex
	rows []Row
}

// add journals a row.
func (t *table) add(ctx context.Context, row Row) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = withRow(t.rows, row)
	return astralis.Record(ctx, row)
}

func (t *table) all() []Row {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.rows)
}

// verdictOf returns "" for an attempt that has no row.
func (t *table) verdictOf(number int) Verdict {
	for _, row := range t.all() {
		if row.Number == number {
			return row.Verdict
		}
	}
	return ""
}

// best returns the number of the first attempt to pass with a change or, if smallest is set, of
// the one with the smallest diff. Failing those it takes a pass with no change, or else returns 0.
func best(rows []Row, smallest bool) int {
	passed := slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row.Verdict != Passed })
	if slices.ContainsFunc(passed, Row.winsAtOnce) {
		passed = slices.DeleteFunc(passed, func(row Row) bool { return !row.winsAtOnce() })
	}
	switch {
	case len(passed) == 0:
		return 0
	case !smallest:
		return passed[0].Number
	}
	return slices.MinFunc(passed, func(a, b Row) int {
		return cmp.Or(a.Added+a.Removed-b.Added-b.Removed, a.Files-b.Files, a.Number-b.Number)
	}).Number
}
