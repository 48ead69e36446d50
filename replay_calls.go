package astralis

import (
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file checks a step's model calls and tool calls against those on record, and
// replays their outcomes.

// decode returns a request on record. The last is kept, since it is wanted more than once.
func (g *gateway) decode(e *journal.Event) (*journal.InferenceRequest, error) {
	if g.decodedSeq != e.Seq {
		request, err := journal.Decode[journal.InferenceRequest](e)
		if err != nil {
			return nil, err
		}
		g.decodedSeq = e.Seq
		g.decoded = &request
	}
	return g.decoded, nil
}

// firstOnRecord returns the step's request on record that holds the model's facts, or nil.
func (g *gateway) firstOnRecord() *journal.InferenceRequest {
	s := g.step
	for i := s.next; s.past != nil && i < len(s.past.Actions); i++ {
		if first, err := g.decode(s.past.Actions[i].Begin); err == nil && first.Info != nil {
			return first
		}
	}
	// A step whose calls had no reply must get as far again, to leave its conversation as it did.
	cutShort := s.run.journal == nil && s.past != nil && s.past.Outcome == nil
	if !cutShort && !s.failureStands() {
		return nil
	}
	for _, e := range s.lastAttempt() {
		if first, err := g.decode(e); err == nil && first.Info != nil {
			g.asked = true
			return first
		}
	}
	return nil
}

// lastAttempt returns the events of the step's last attempt on record.
func (s *step) lastAttempt() []*journal.Event {
	return s.past.Events[slices.Index(s.past.Events, s.past.Start):]
}

// replayReply returns the reply on record to the next request, if there is one. If the record
// has another request, the step goes live or halts, as redoOrDiverge decides.
func (g *gateway) replayReply() (reply modelReply, found bool, err error) {
	s := g.step
	action := s.nextRecorded()
	if action == nil {
		return reply, false, g.matchFailedCall()
	}
	was, err := g.match(action.Begin)
	if was == nil {
		return reply, false, err
	}
	g.asked = true
	reply.kept = was.RequestHash != g.hash()
	if reply.kept { // no later request may refer to this one for its messages
		g.conversation.since = action.Begin.Seq
	} else {
		g.conversation.like = was.Context.Like
		g.conversation.sent(action.Begin.Seq)
	}
	reply.seq = action.End.Seq
	reply.InferenceResponse, err = takeRecorded[journal.InferenceResponse](s)
	return reply, true, err
}

// matchFailedCall checks the next request against the call that the step failed on, if it did.
// Such a call has no reply to replay, but must be the same call.
func (g *gateway) matchFailedCall() error {
	if !g.step.failureStands() {
		return nil
	}
	for _, e := range slices.Backward(g.step.lastAttempt()) {
		switch e.Type {
		case journal.TypeContextCut, journal.TypeAgentNotice, journal.TypeInferenceResponse:
			return nil
		case journal.TypeInferenceRequest:
			_, err := g.match(e)
			return err
		}
	}
	return nil
}

// match returns the request that e holds if it is the next one. Otherwise it returns nil,
// with the error of redoOrDiverge.
func (g *gateway) match(e *journal.Event) (*journal.InferenceRequest, error) {
	s := g.step
	was, err := g.decode(e)
	switch {
	case err != nil:
		return nil, s.redoOrDiverge("it calls the model where the record has %s (event %d)", e.Type, e.Seq)
	case was.HashVersion != journal.HashVersion:
		return nil, s.diverge("its request was hashed by version %d, and this is version %d", was.HashVersion, journal.HashVersion)
	}
	if err := g.followFallback(was); err != nil {
		return nil, err
	}
	if g.standsFor(was, e.Seq) {
		return was, nil
	}
	before, err := s.run.past.Request(e.Seq)
	if err != nil {
		return nil, s.diverge("%v", err)
	}
	before.Options.MaxTokens = was.Options.MaxTokens
	return nil, s.redoOrDiverge("its request has changed\n%s", textdiff.Requests(before, g.request()))
}

// asFirstOffered returns the tools, with each built-in one defined as it was when
// the step began. A release that rewords one then changes no request on record.
func (g *gateway) asFirstOffered(tools []tool.Tool) []model.Tool {
	var recorded []model.Tool
	if g.firstSeq > 0 && slices.ContainsFunc(tools, isBuiltIn) {
		_, recorded, _ = g.step.run.past.Head(g.firstSeq) // damage is reported when the request is matched
	}
	var offered []model.Tool
	for _, t := range tools {
		i := slices.IndexFunc(recorded, func(was model.Tool) bool { return was.Name == t.Name })
		if i >= 0 && isBuiltIn(t) {
			offered = append(offered, recorded[i])
		} else {
			offered = append(offered, model.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
		}
	}
	return offered
}

func isBuiltIn(t tool.Tool) bool { return t.BuiltIn() || t.Name == recallTool }

// matchesNext reports whether the next action on record is the next request.
func (g *gateway) matchesNext() bool {
	e := g.step.nextRecorded().Begin
	was, err := g.decode(e)
	return err == nil && g.followFallback(was) == nil && g.standsFor(was, e.Seq)
}

// replayOutcome returns the outcome on record, if there is one. If the record has another
// call, the step goes live or halts, as redoOrDiverge decides.
func (c *toolCall) replayOutcome() (_ callOutcome, found bool, err error) {
	s := c.step
	action := s.nextRecorded()
	if action == nil {
		return callOutcome{}, false, nil
	}
	var was journal.ToolCall // a refusal starts with the same fields
	_ = jsonx.Unmarshal(action.Begin.Data, &was)
	now := c.event()
	if c.forModel() && was.Tool != "" {
		// The reply on record fixes the call, however this release would read it.
		now.Tool = was.Tool
		now.Args = was.Args
	}
	if !asRecorded(was, now) {
		return callOutcome{}, false, s.redoOrDiverge("its call of %s has changed\n%s", c.name, textdiff.JSON(was.Args, now.Args))
	}
	switch {
	case action.End == nil:
		return callOutcome{}, false, nil
	case action.End.Type == journal.TypeToolBlocked:
		s.next++
		blocked, err := journal.Decode[journal.ToolBlocked](action.End)
		return c.blocked(blocked, action.End.Seq), true, err
	}
	result, err := takeRecorded[journal.ToolResult](s)
	s.children = max(s.children, result.Steps)
	return c.ended(result, action.End.Seq), true, err
}

// endUnknown deals with a call that began on record, may have acted, and is not safe to
// repeat. A model is told so, and goes on. A tool step halts for a person to choose.
func (c *toolCall) endUnknown() (callOutcome, error) {
	s := c.step
	if !c.forModel() {
		return callOutcome{}, s.haltForUnknownOutcome()
	}
	if n := len(s.past.Children); n > 0 {
		s.children = ordinal(s.past.Children[n-1].ID)
	}
	return c.end(journal.ToolResult{IsError: true, Unknown: true, Content: model.TextContent(outcomeUnknown)})
}
