package activity

import (
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// delegated shows an item that is about a sub-agent, and reports whether that is all there is
// to show of it. Several may work at once, so each line has the step id of its own.
func (l *Log) delegated(e *journal.Event, item feed.Item) bool {
	sub, begun := l.subs.Add(e, item)
	if sub == nil {
		return l.delegating(item)
	}
	if begun {
		l.printf("> agent [%s] %s", sub.ID, sub.Title)
	}
	switch item := item.(type) {
	case feed.Replied: // that is for its parent
	case feed.ToolStarted:
		l.printf("  [%s] %s", sub.ID, clip.Line(item.Call.Tool().String(), 300))
	case feed.ToolRefused:
		l.printf("  [%s] %s was not run: %s", sub.ID, clip.Line(item.Call.Tool().String(), 300), item.Decode().Reason)
	case feed.ToolEnded:
		l.delegatedResult(sub, item.Call.Result())
	case feed.Notice:
		l.printf("  [%s] %s", sub.ID, Notice(item.Decode()))
	case feed.ContextCut:
		l.printf("  [%s] %s", sub.ID, Cut(item.Decode(), l.Context))
	default:
		return false
	}
	return true
}

// delegatedResult shows the result of a sub-agent's call, if it went wrong or changed a file.
func (l *Log) delegatedResult(sub *feed.SubAgent, r feed.Result) {
	switch {
	case r.IsError:
		l.printf("  [%s] failed: %s", sub.ID, clip.Line(r.Shown(), 300))
	case r.Diff != "":
		l.printf("%s", strings.TrimRight(r.Diff, "\n"))
	case r.ExitCode != 0:
		l.printf("  [%s] exit status %d", sub.ID, r.ExitCode)
	}
}

// delegating is delegated for the parent's own call.
func (l *Log) delegating(item feed.Item) bool {
	switch item := item.(type) {
	case feed.ToolStarted:
		return item.Call.Tool().Kind == tool.KindAgent // the sub-agent is named as it begins
	case feed.ToolEnded:
		if item.Call.Tool().Kind != tool.KindAgent {
			return false
		}
		if sub := l.subs.Close(item); sub != nil {
			l.printf("< agent [%s] has ended", sub.ID)
		} else {
			l.name("> %s", item.Call)
		}
		l.result(item.Call.Result(), 0)
		return true
	}
	return false
}
