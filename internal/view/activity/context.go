package activity

import (
	"fmt"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

// Cut describes a context cut: in a line or, in full, item by item.
func Cut(c journal.ContextCut, full bool) string {
	var items strings.Builder
	leftOut := 0
	for _, item := range c.Items {
		verdict := "kept"
		if !item.Kept {
			verdict = "left out"
			leftOut++
		}
		fmt.Fprintf(&items, "\n  event %d, %d bytes: %s (%s)", item.Seq, item.Bytes, verdict, item.Why)
	}
	line := fmt.Sprintf("context cut (%s): %d of %d items are left out", c.Policy, leftOut, len(c.Items))
	switch {
	case leftOut == 0 && len(c.Stubs) == 1:
		line = fmt.Sprintf("context cut (%s): 1 tool result is shortened", c.Policy)
	case leftOut == 0:
		line = fmt.Sprintf("context cut (%s): %d tool results are shortened", c.Policy, len(c.Stubs))
	case c.ByModel:
		line += ", and the model has summarized them"
	case c.Policy == string(astralis.Summarize):
		line += "; the model gave no summary, so a list of them stands in"
	}
	if !full {
		return line
	}
	return strings.TrimRight(line+items.String()+"\n"+c.Summary, "\n")
}

// Notice tells the user why the model was sent a notice, whose own words are for the model.
func Notice(n journal.AgentNotice) string {
	switch n.Reason {
	case journal.NoticeEmpty:
		return "The model's reply is empty; asking again."
	case journal.NoticeCutOff:
		return "The model's reply was cut off at its output limit; asking again."
	case journal.NoticeMalformed:
		return "The model's tool call is malformed; asking again."
	case journal.NoticeInvalid:
		return "The model's answer does not fit the schema; asking again."
	case journal.NoticeRepeating:
		return "The model keeps repeating a call that fails, and has been told so."
	case journal.NoticeLastReply:
		return "One model call is left, so the model is asked where it got to."
	case journal.NoticeGoOn:
		return "The model is told to go on."
	}
	return n.Text
}
