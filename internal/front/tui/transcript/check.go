package transcript

import (
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/journal"
)

// checked prints the verdict of a check, and reports whether the event was one.
func (t *Transcript) checked(e *journal.Event) bool {
	if e.Type != check.TypeReport {
		return false
	}
	switch report, _ := journal.Decode[check.Report](e); report.Verdict { // a damaged one is no pass
	case check.Passed:
		t.Done(report.String())
	case check.PassedTouched:
		t.Warning(report.String())
	default:
		t.Error(report.String())
	}
	return true
}
