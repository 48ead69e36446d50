package astralis

import (
	"fmt"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// LoadConversation returns the conversation as an [Agent] or [Compact] step of a
// run left it, even if that was in the middle of a tool call. It is empty if the
// step made no request and no cut.
func LoadConversation(run *journal.Run, stepID string) (*Conversation, error) {
	step := run.Step(stepID)
	if step == nil {
		return nil, misconfigured("run %s has no step %q", run.ID, stepID)
	}
	c := &Conversation{history: history{runID: run.ID}}
	var err error
	if i := lastIndex(step.Events, isRequest); i >= 0 {
		err = c.loadFrom(run, step.Events[i])
	} else if len(step.Actions) > 0 && step.Actions[0].End != nil {
		err = c.loadCompacted(run, step.Actions[0].End)
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", run.ID, err)
	}
	return c, nil
}

func isRequest(e *journal.Event) bool { return e.Type == journal.TypeInferenceRequest }

// loadCompacted takes in the conversation as the cut of a Compact step left it. Any
// other event leaves it empty.
func (c *Conversation) loadCompacted(run *journal.Run, e *journal.Event) error {
	cut, err := journal.Decode[journal.ContextCut](e)
	if err != nil || cut.After < 1 || cut.After >= e.Seq {
		return nil
	}
	if before := run.Events[cut.After-1]; before.Type == journal.TypeContextCut {
		err = c.loadCompacted(run, before)
	} else {
		err = c.loadFrom(run, before)
	}
	if err == nil && !c.applyCut(cut, e.Seq) {
		err = fmt.Errorf("event %d cuts another conversation than that of event %d", e.Seq, cut.After)
	}
	return err
}

// loadFrom takes in a step's last request, and what the step added after it.
func (c *Conversation) loadFrom(run *journal.Run, last *journal.Event) error {
	system, tools, err := run.Head(last.Seq)
	if err != nil {
		return err
	}
	stored, err := run.Messages(last.Seq)
	if err != nil {
		return err
	}
	request, _ := journal.Decode[journal.InferenceRequest](last) // Head has decoded it
	c.setHead(system, tools)
	for _, m := range stored {
		if err := loadFiles(run, m.Content); err != nil {
			return err
		}
		c.put(m.Message, messageSlot{messageInfo: infoOfEvent(m.Event), seq: m.Event.Seq})
	}
	c.unsign(min(request.Context.Unsigned, len(stored)))
	c.like = request.Context.Like
	c.sent(last.Seq)
	c.earlier = sync.OnceValue(func() []entry { return logBefore(run, last) })

	step := run.Step(last.StepID)
	for _, action := range step.Actions {
		switch {
		case action.Begin.Seq < last.Seq:
		case action.End == nil:
			c.callBegan = true
		default:
			if err := c.addEvent(run, action.End); err != nil {
				return err
			}
		}
	}
	c.pins = pinsAfter(step)
	c.accepted = step.Status() == journal.StatusDone
	return nil
}

// addEvent adds the message that an event holds. A cut that no request followed is passed over.
func (c *Conversation) addEvent(run *journal.Run, e *journal.Event) error {
	e, err := withFiles(run, e)
	if err != nil {
		return err
	}
	message, err := e.Message()
	switch {
	case err != nil:
		return err
	case e.Type == journal.TypeInferenceResponse:
		response, _ := journal.Decode[journal.InferenceResponse](e) // Message has decoded it
		c.addReply(modelReply{InferenceResponse: response, seq: e.Seq})
	case e.Type == journal.TypeAgentNotice:
		notice, _ := journal.Decode[journal.AgentNotice](e) // likewise
		c.addNotice(notice, e.Seq)
	case e.Type != journal.TypeContextCut:
		c.add(entry{message, infoOfEvent(e)}, e.Seq)
	}
	return nil
}

// infoOfEvent describes the message that an event holds, which has been decoded once already.
func infoOfEvent(e *journal.Event) messageInfo {
	switch e.Type {
	case journal.TypeAgentNotice:
		notice, _ := journal.Decode[journal.AgentNotice](e)
		return infoOfNotice(notice)
	case journal.TypeContextCut:
		cut, _ := journal.Decode[journal.ContextCut](e)
		return messageInfo{author: authorOf(cut)}
	case journal.TypeToolBlocked:
		return messageInfo{status: statusNotRun}
	case journal.TypeToolResult:
		result, _ := journal.Decode[journal.ToolResult](e)
		return infoOfResult(result)
	}
	return messageInfo{}
}

// logBefore returns every message that a conversation had held by the time of a
// request, oldest first. What is damaged is left out.
func logBefore(run *journal.Run, request *journal.Event) []entry {
	var parts [][]entry
	for step := run.Step(request.StepID); step != nil; {
		part, previous := openingOf(run, step)
		for _, action := range step.Actions {
			if action.End == nil || action.Begin.Seq >= request.Seq || action.End.Type == journal.TypeContextCut {
				continue
			}
			if message, err := action.End.Message(); err == nil {
				part = append(part, entry{message, infoOfEvent(action.End)})
			}
		}
		parts = append(parts, part)
		step = previous
	}
	slices.Reverse(parts)
	return slices.DeleteFunc(slices.Concat(parts...), func(e entry) bool { return loadFiles(run, e.Content) != nil })
}

// openingOf returns the messages that a step brought to its conversation, and the
// step that had the conversation before, if one of this journal did.
func openingOf(run *journal.Run, step *journal.Step) (opening []entry, previous *journal.Step) {
	i := slices.IndexFunc(step.Events, isRequest)
	if i < 0 {
		return nil, nil
	}
	first := step.Events[i]
	request, _ := journal.Decode[journal.InferenceRequest](first)
	for _, e := range request.Context.Messages {
		switch {
		case e.To > 0 && e.Seq > 0 && e.Seq < first.Seq:
			previous = run.Step(run.Events[e.Seq-1].StepID)
		case e.Message == nil:
		case e.Role != model.RoleTool || previous == nil: // any other is a stub, or closes a call
			opening = append(opening, entry{Message: *e.Message})
		}
	}
	return opening, previous
}
