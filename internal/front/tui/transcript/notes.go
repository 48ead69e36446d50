package transcript

import (
	"strings"

	"github.com/astralis-go/astralis/journal"
)

// This file keeps what is written for the model out of what the user reads.

// whyRefused returns why a call was not made, without what the agent's rules tell
// the model to say to the user. What the user can do about it is kept.
func whyRefused(b journal.ToolBlocked) string {
	switch b.By {
	case journal.BySteering:
		return "your message came first"
	case journal.ByPolicy:
		why, advice, _ := strings.Cut(b.Reason, "; ")
		if remedy, ok := strings.CutPrefix(advice, "tell the user, who "); ok {
			return why + "; you " + remedy
		}
		if strings.HasSuffix(advice, "what is left to do") {
			return why
		}
	}
	return b.Reason
}
