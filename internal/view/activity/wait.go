package activity

import (
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

// Wait says until when a step sleeps, or why it has set an answer aside. It is empty for
// any other event, and for a sleep that is soon over.
func Wait(e *journal.Event) string {
	switch e.Type {
	case journal.TypeAnswerRefused:
		refusal, _ := journal.Decode[journal.AnswerRefused](e) // a damaged one gives no reason
		return "step " + e.StepID + " set an answer aside: " + Misfits(refusal.Violations)
	case journal.TypeStepWaiting:
		if waiting, _ := journal.Decode[journal.StepWaiting](e); waiting.Until.Sub(e.Time) > 5*time.Second {
			return "step " + e.StepID + " sleeps until " + Clock(waiting.Until)
		}
	}
	return ""
}

// Misfits says in a line what was wrong with an answer.
func Misfits(violations []string) string {
	return clip.Line(strings.TrimPrefix(strings.Join(violations, "; "), "/: "), 500)
}

// Clock shows a time as the user's clock does.
func Clock(t time.Time) string { return t.Local().Format(time.DateTime) }
