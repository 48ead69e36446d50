package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// delegated shows an item that is about a sub-agent, and reports whether that is all there is
// to show of it. A sub-agent is one call, from its own start until its parent has the result.
// Its calls are shown like any others, so that an editor can follow its edits. What it says is not.
func (v *view) delegated(e *journal.Event, item feed.Item) bool {
	sub, begun := v.subs.Add(e, item)
	if begun {
		about := tool.Description{Kind: tool.KindAgent, Target: sub.Title}
		c := v.begin(sub.ID, feed.Tool{Name: string(tool.KindAgent), Args: []byte("{}"), Description: about})
		v.send(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	}
	switch item := item.(type) {
	case feed.Requested, feed.Replied, feed.Notice, feed.ContextCut:
		return sub != nil
	case feed.ToolStarted:
		return item.Call.Tool().Kind == tool.KindAgent
	case feed.ToolEnded:
		if item.Call.Tool().Kind != tool.KindAgent {
			return false
		}
		stepID := e.StepID
		if ended := v.subs.Close(item); ended != nil {
			stepID = ended.ID
		}
		status, content := v.begin(stepID, item.Call.Tool()).outcome(item.Call.Result())
		v.end(stepID, status, content...)
		return true
	}
	return false
}
