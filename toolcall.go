package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file judges a tool call, of an agent or of a tool step. There is no other way
// for a step to reach a tool.

const outcomeUnknown = "Interrupted, outcome unknown: the call may or may not have taken effect. Check before repeating it."

// A toolCall is a call that a tool step or an agent wants made.
type toolCall struct {
	step     *step
	tools    *tool.Set
	name, id string
	args     json.RawMessage

	// These are set only for an agent's call.
	conversation *Conversation
	key          string // tells it from the other calls of its step
	takesImages  bool   // whether the model does
	takesPDFs    bool
	maxBytes     int          // for the text of the result
	early        *earlyCall   // if it was started ahead of the calls before it
	unmatched    *model.Block // the call as it was sent, if the set had no tool for it
	apart        *callStep    // if it is made as a step of its own

	readOnly bool        // as its tool declares, once the call is admitted
	began    bool        // in this process or on record
	resumed  resume.Call // how it stood, if it began on record and has no result
}

// A callOutcome is how a call went: made and ended, or blocked.
type callOutcome struct {
	seq     int                // of its tool_result or tool_blocked
	entry   entry              // what a model is told
	result  journal.ToolResult // zero if it was blocked
	err     error              // why it failed or was blocked, or nil
	refused bool               // blocked, and not for its arguments
}

// forModel reports whether a model is to read the call's result.
func (c *toolCall) forModel() bool { return c.conversation != nil }

// interpret reads a model's call as the tool set would have it.
func (c *toolCall) interpret(block model.Block) {
	c.name, c.args = c.tools.Interpret(block.Name, []byte(cmp.Or(block.Arguments, "{}")))
	if _, found := c.tools.Lookup(c.name); !found {
		c.unmatched = &block
	}
}

// declared returns the tool that the call names, or the zero Tool if the set has none.
func (c *toolCall) declared() tool.Tool {
	t, _ := c.tools.Lookup(c.name)
	return t
}

// perform returns the call's outcome: the one on record, or else a new one, which it
// records. A call that fails or is blocked has an outcome. The error is for one that
// has none, as when its step halts.
func (c *toolCall) perform(ctx context.Context) (callOutcome, error) {
	s := c.step
	if outcome, found, err := c.replayOutcome(); found || err != nil {
		return outcome, err
	}
	if err := c.rehearse(ctx); err != nil {
		return callOutcome{}, err
	}
	c.began = s.nextRecorded() != nil
	if err := s.goLive("its call of " + c.name); err != nil {
		return callOutcome{}, err
	}
	if c.began {
		s.next++
		c.resumed = s.resumeState().Call
		if !c.resumed.Parked && !c.declared().Repeatable {
			return c.endUnknown()
		}
	}
	return c.judge(ctx)
}

// judge puts the call to the policy of its tool set, and to a person if the policy
// wants that. It runs a call that they allow, and blocks any other.
func (c *toolCall) judge(ctx context.Context) (callOutcome, error) {
	s := c.step
	if c.apart != nil && c.apart.isStarted() { // the policy allowed it then
		return c.runAllowed(ctx, c.apart.admission)
	}
	if c.unmatched != nil { // its tool may have come since the reply, or be on its way
		c.tools.Await(ctx, c.unmatched.Name, []byte(c.unmatched.Arguments))
		c.interpret(*c.unmatched)
	}
	if err := ctx.Err(); err != nil {
		return c.block(journal.ToolBlocked{By: journal.ByEngine, Reason: err.Error()})
	}
	admission, err := c.tools.AdmitContext(ctx, c.name, c.args)
	if err != nil {
		return c.refuse(err)
	}
	if answer := s.unusedAnswer(); answer != nil && answer.CallID == c.id {
		// An answer that was given counts, even if the policy would not ask this time.
		admission.Question = cmp.Or(admission.Question, answer.Question.Question)
	} else if admission.Question == "" || c.wasApproved(admission) {
		s.run.questions.reached(s.id)
		return c.runAllowed(ctx, admission)
	}
	decision, err := c.ask(ctx, admission)
	if err != nil {
		return callOutcome{}, err
	}
	if !decision.Approved {
		return c.block(journal.ToolBlocked{By: journal.ByApprover, Reason: rejected(decision).Error(), Approver: decision.Approver})
	}
	return c.runAllowed(ctx, admission)
}

// refuse blocks a call that the tool set did not admit. If the run was parked at the
// call and has had a yes, the step diverges instead, since to go on would drop that yes.
func (c *toolCall) refuse(why error) (callOutcome, error) {
	s := c.step
	if answer := s.unusedAnswer(); answer != nil {
		refused, _ := errors.AsType[*tool.PolicyError](why)
		absent := refused != nil && refused.Absent // no rule has changed, and the model can be told
		if answer.Approved && !absent && slices.Contains(s.run.questions.unreached(s.past), s.id) {
			return callOutcome{}, s.diverge("its call of %s was approved, and is now refused: %s", c.name, refusal(why))
		}
		s.asked = true // the answer is for no later call
	}
	s.run.questions.reached(s.id)
	if bad, ok := errors.AsType[*tool.ArgumentError](why); ok {
		return c.block(journal.ToolBlocked{By: journal.ByArguments, Reason: strings.Join(bad.Violations, "; "), Violations: bad.Violations})
	}
	return c.block(journal.ToolBlocked{By: journal.ByPolicy, Reason: refusal(why)})
}

// wasApproved reports whether a call that is entered again has had its yes.
func (c *toolCall) wasApproved(admission tool.Admission) bool {
	if c.resumed.Approval == nil {
		return false
	}
	was := *c.resumed.Approval
	was.Details = "" // a preview may have changed with what the call has done
	return was.Approved && asRecorded(was.Question, c.question(admission))
}

// refusal returns the reason in an error of [tool.Set.Admit].
func refusal(err error) string {
	if refused, ok := errors.AsType[*tool.PolicyError](err); ok {
		return refused.Reason
	}
	return err.Error()
}

func (c *toolCall) question(admission tool.Admission) Question {
	return Question{StepID: c.step.id, Name: c.step.name, Question: admission.Question, Tool: c.name, CallID: c.id, Args: admission.Args, Topic: admission.Topic}
}

// ask puts the policy's question to a person, with the tool's preview of the call.
func (c *toolCall) ask(ctx context.Context, admission tool.Admission) (Decision, error) {
	s := c.step
	q := c.question(admission)
	if preview := admission.Tool.Preview; preview != nil {
		// A call that can't be previewed will most likely fail, and say why itself.
		text, _ := preview(ctx, tool.Call{Args: admission.Args})
		q.Details = s.run.redactor().Text(text)
	}
	decision, _, err := s.ask(ctx, q)
	return decision, err
}

// block writes a tool_blocked, and returns it as the outcome. B says by what, and why.
func (c *toolCall) block(b journal.ToolBlocked) (callOutcome, error) {
	s := c.step
	if s.replaying.Load() {
		return callOutcome{}, s.goLive("its refusal of " + c.name)
	}
	if stop := s.stopReason(); stop != nil && b.By == journal.ByEngine {
		return callOutcome{}, s.halt(stop) // a resumed run can still make it
	}
	secrets := s.run.redactor()
	b.Tool = c.name
	b.CallID = c.id
	b.Args = asJSON(c.args)
	b.Reason = secrets.Text(b.Reason)
	for i, violation := range b.Violations {
		b.Violations[i] = secrets.Text(violation)
	}
	seq, err := s.write(b)
	return c.blocked(b, seq), err
}

// blocked returns the outcome that the tool_blocked with the given seq stands for.
func (c *toolCall) blocked(b journal.ToolBlocked, seq int) callOutcome {
	o := callOutcome{seq: seq, entry: entry{b.Message(), messageInfo{status: statusNotRun}}, refused: b.By != journal.ByArguments}
	switch b.By {
	case journal.ByArguments:
		if b.Violations == nil { // the first release kept only the reason
			b.Violations = []string{b.Reason}
		}
		o.err = &SchemaValidationError{What: "the call of " + c.name, Violations: b.Violations, Raw: asJSON(c.args)}
	case journal.BySteering: // nothing went wrong, so it ends no step
	case journal.ByApprover:
		_, note, _ := strings.Cut(b.Reason, ": ") // the event stores the note only as part of the reason
		o.err = &ApprovalRejectedError{Note: note, Approver: b.Approver}
	default:
		o.err = &tool.PolicyError{Tool: c.name, Args: string(c.args), Reason: b.Reason}
	}
	return o
}
