package activity

import (
	"strings"

	"github.com/astralis-go/astralis/journal"
)

// This file keeps what is written for the model out of what the user reads.

// adviceStarts are the words with which the agent's refusals go on to tell the model what to do.
var adviceStarts = []string{
	"; do not try another way",
	". Do not try another way",
	"; tell the user what",
	"; say what is left to do",
	"; leave it out",
	". Leave that out",
	"; use the file tools",
}

// WithoutAdvice returns the cause of a refusal, and what the user can do about it.
func WithoutAdvice(refusal string) string {
	for _, start := range adviceStarts {
		refusal, _, _ = strings.Cut(refusal, start)
	}
	return strings.Replace(refusal, "; tell the user, who ", "; you ", 1)
}

// WhyRefused tells the user why a call was not made.
func WhyRefused(b journal.ToolBlocked) string {
	switch b.By {
	case journal.BySteering:
		return "your message came first"
	case journal.ByPolicy:
		if strings.HasPrefix(b.Reason, "no such tool;") { // and then a list of them all
			return "the model was not offered this tool"
		}
		return WithoutAdvice(b.Reason)
	}
	return b.Reason
}
