package astralis

import (
	"slices"

	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file holds a step's model calls to those on record.

// decode returns a request on record. The last is kept, since it is wanted more than once.
func (g *gateway) decode(e *journal.Event) (*journal.InferenceRequest, error) {
	if g.decodedSeq != e.Seq {
		request, err := journal.Decode[journal.InferenceRequest](e)
		if err != nil {
			return nil, err
		}
		g.decodedSeq, g.decoded = e.Seq, &request
	}
	return g.decoded, nil
}

// firstOnRecord returns the request that holds the model's facts, or nil.
func (g *gateway) firstOnRecord() *journal.InferenceRequest {
	s := g.step
	for i := s.next; s.past != nil && i < len(s.past.Actions); i++ {
		if first, err := g.decode(s.past.Actions[i].Begin); err == nil && first.Info != nil {
			return first
		}
	}
	// If no call had a reply, it goes as far again, to leave its conversation as it did.
	for _, e := range slices.Concat(s.failedAttempt(), s.cutShortAttempt()) {
		if first, err := g.decode(e); err == nil && first.Info != nil {
			g.asked = true
			return first
		}
	}
	return nil
}

// failedAttempt returns the events of the step's last attempt, if that failed and stands.
func (s *step) failedAttempt() []*journal.Event {
	if !s.isReplaying() || s.past.Status() != journal.StatusFailed || s.mayChange() {
		return nil
	}
	return s.past.Events[slices.Index(s.past.Events, s.past.Start):]
}

// cutShortAttempt returns the events of the step's last attempt, if that has no outcome and this is a replay.
func (s *step) cutShortAttempt() []*journal.Event {
	if s.run.journal != nil || s.past == nil || s.past.Outcome != nil {
		return nil
	}
	return s.past.Events[slices.Index(s.past.Events, s.past.Start):]
}

func (g *gateway) replayReply(c *Conversation, request *model.Request, hash string) (reply modelReply, found bool, err error) {
	s := g.step
	action := s.nextRecorded()
	if action == nil {
		// A call that failed has nothing to hand back, but must be the same call.
		for _, e := range slices.Backward(s.failedAttempt()) {
			if e.Type == journal.TypeContextCut || e.Type == journal.TypeAgentNotice || e.Type == journal.TypeInferenceResponse {
				break
			} else if e.Type == journal.TypeInferenceRequest {
				_, err = g.match(e, request, hash)
				break
			}
		}
		return reply, false, err
	}
	was, err := g.match(action.Begin, request, hash)
	if was == nil {
		return reply, false, err
	}
	g.asked, c.like = true, was.Context.Like
	c.sent(action.Begin.Seq)
	reply.seq = action.End.Seq
	reply.InferenceResponse, err = takeRecorded[journal.InferenceResponse](s)
	return reply, true, err
}

// match returns the request that e holds if it is this one, and otherwise what [step.differ] does.
func (g *gateway) match(e *journal.Event, request *model.Request, hash string) (*journal.InferenceRequest, error) {
	s := g.step
	was, err := g.decode(e)
	switch {
	case err != nil:
		return nil, s.redoOrDiverge("it calls the model where the record has %s (event %d)", e.Type, e.Seq)
	case was.HashVersion != journal.HashVersion:
		return nil, s.diverge("its request was hashed by version %d, and this is version %d", was.HashVersion, journal.HashVersion)
	case was.RequestHash == hash:
		return was, nil
	}
	before, err := s.run.past.Request(e.Seq)
	if err != nil {
		return nil, s.diverge("%v", err)
	}
	before.Options.MaxTokens = was.Options.MaxTokens
	return nil, s.redoOrDiverge("its request has changed\n%s", textdiff.Requests(before, request))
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

// matchesNext reports whether the next action on record is the request that c would make.
func (g *gateway) matchesNext(c *Conversation, options model.Options) bool {
	was, err := g.decode(g.step.nextRecorded().Begin)
	return err == nil && was.RequestHash == c.hash(g.info, options)
}
