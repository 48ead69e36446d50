package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

const outcomeUnknown = "Interrupted, outcome unknown: the call may or may not have taken effect. Check before repeating it."

// A toolCall is a call that a tool step or an agent wants made.
type toolCall struct {
	step     *step
	tools    *tool.Set
	name, id string
	args     json.RawMessage
	key      string // tells it from the other calls of its step
	images   bool   // whether the result may hold any
	maxBytes int    // for the text of the result, if a model is to read it

	conversation *Conversation // that an agent's call is part of
	readOnly     bool          // as its tool declares, once the call is admitted
	began        bool          // in this process or on record
	parked       bool          // on record, so that it is entered again
	early        *earlyCall    // if it has been started before its turn
}

// An callOutcome is how a call went: made and ended, or blocked.
type callOutcome struct {
	seq     int
	entry   entry
	result  journal.ToolResult
	err     error
	refused bool
}

// panicked reports whether the tool itself did, which is a fault in the program.
func (o callOutcome) panicked() bool {
	return o.result.Cause != nil && o.result.Cause.Type == "PanicError"
}

// perform returns the outcome of the call. The error is for a call that has none.
func (c *toolCall) perform(ctx context.Context) (callOutcome, error) {
	s := c.step
	if outcome, found, err := c.replayOutcome(); found || err != nil {
		return outcome, err
	}
	open := s.nextRecorded() // if it began, and has no result
	c.began = open != nil
	if err := s.goLive("its call of " + c.name); err != nil {
		return callOutcome{}, err
	}
	if open != nil {
		s.next++
		c.parked = open.Parked
		if !c.parked && !slices.ContainsFunc(c.tools.Tools(), func(t tool.Tool) bool { return t.Name == c.name && t.Repeatable }) {
			return c.endUnknown()
		}
	}
	if err := ctx.Err(); err != nil {
		return c.block(journal.ToolBlocked{By: journal.ByEngine, Reason: err.Error()})
	}
	admission, err := c.tools.Admit(c.name, c.args)
	if err != nil {
		return c.refuse(err)
	}
	if answer := s.unusedAnswer(); answer != nil && answer.CallID == c.id {
		// An answer counts, although the policy may no longer ask.
		admission.Question = cmp.Or(admission.Question, answer.Question.Question)
	} else if admission.Question == "" || c.wasApproved(open, admission) {
		s.run.questions.reached(s.id)
		return c.run(ctx, admission)
	}
	decision, err := c.ask(ctx, admission)
	if err != nil {
		return callOutcome{}, err
	}
	if !decision.Approved {
		return c.block(journal.ToolBlocked{By: journal.ByApprover, Reason: rejected(decision).Error(), Approver: decision.Approver})
	}
	return c.run(ctx, admission)
}

// refuse deals with a call that was not admitted. If the run was parked at it and has
// had a yes, it stays parked: to go on would drop that yes.
func (c *toolCall) refuse(why error) (callOutcome, error) {
	s := c.step
	if answer := s.unusedAnswer(); answer != nil {
		if answer.Approved && s.run.questions.waitAt(s.id) {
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
func (c *toolCall) wasApproved(open *journal.Action, admission tool.Admission) bool {
	if open == nil || open.Approval == nil {
		return false
	}
	was := *open.Approval
	was.Details = "" // a preview may have changed with what the call has done
	return was.Approved && asRecorded(was.Question, c.question(admission))
}

func refusal(err error) string {
	if refused, ok := errors.AsType[*tool.PolicyError](err); ok {
		return refused.Reason
	}
	return err.Error()
}

// replayOutcome hands back the outcome on record, if there is one.
func (c *toolCall) replayOutcome() (_ callOutcome, found bool, err error) {
	s := c.step
	action := s.nextRecorded()
	if action == nil {
		return callOutcome{}, false, nil
	}
	var was journal.ToolCall // a refusal starts with the same fields
	_ = jsonx.Unmarshal(action.Begin.Data, &was)
	now := c.event()
	if c.conversation != nil && was.Tool != "" {
		// The reply on record fixes the call, however this release would read it.
		now.Tool, now.Args = was.Tool, was.Args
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

func (c *toolCall) event() journal.ToolCall {
	return journal.ToolCall{Tool: c.name, CallID: c.id, Args: asJSON(c.args)}
}

// endUnknown deals with a call that may have acted, and is not safe to repeat.
func (c *toolCall) endUnknown() (callOutcome, error) {
	s := c.step
	if s.kind != journal.KindAgent {
		return callOutcome{}, s.haltForUnknownOutcome()
	}
	if n := len(s.past.Children); n > 0 {
		s.children = ordinal(s.past.Children[n-1].ID)
	}
	return c.end(journal.ToolResult{IsError: true, Unknown: true, Content: model.TextContent(outcomeUnknown)})
}

func (c *toolCall) question(admission tool.Admission) Question {
	return Question{StepID: c.step.id, Name: c.step.name, Question: admission.Question, Tool: c.name, CallID: c.id, Args: admission.Args}
}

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

// block records that the call is not made. B says by what, and why.
func (c *toolCall) block(b journal.ToolBlocked) (callOutcome, error) {
	s := c.step
	if s.isReplaying() {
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

func (c *toolCall) blocked(b journal.ToolBlocked, seq int) callOutcome {
	o := callOutcome{seq: seq, entry: entry{b.Message(), messageInfo{status: statusNotRun}}, refused: b.By != journal.ByArguments}
	switch b.By {
	case journal.ByArguments:
		if b.Violations == nil { // the first release kept only the reason
			b.Violations = []string{b.Reason}
		}
		o.err = &SchemaValidationError{What: "the call of " + c.name, Violations: b.Violations, Raw: asJSON(c.args)}
	case journal.ByApprover:
		_, note, _ := strings.Cut(b.Reason, ": ")
		o.err = &ApprovalRejectedError{Note: note, Approver: b.Approver}
	default:
		o.err = &tool.PolicyError{Tool: c.name, Args: string(c.args), Reason: b.Reason}
	}
	return o
}

func (c *toolCall) run(ctx context.Context, admission tool.Admission) (callOutcome, error) {
	s, r := c.step, c.step.run
	// An approval can take long, and the run may have stopped meanwhile.
	err := s.goLive("its call")
	if err == nil {
		_, err = s.write(c.event())
	}
	if err == nil && !admission.Tool.Repeatable {
		err = r.sync()
	}
	if err != nil {
		return callOutcome{}, err
	}
	c.began = true
	var result tool.Result
	children, tasks := s.childCount(), len(s.tasks)
	if c.early != nil {
		result, err = c.early.wait()
	} else {
		c.readOnly = admission.Tool.ReadOnly
		result, err = c.invoke(ctx, admission, c.showOutput())
	}
	err = s.awaitTasks(tasks, err) // once the call has a result, nothing would start its tasks again
	stop, nested := s.stopReason(), c.parked || s.childCount() > children
	if stop == nil || err == nil && s.haltReason() == nil {
		return c.end(c.recordOf(result, err))
	}
	// It was cut short. Only a model can make use of being told so; any other
	// call stays open, for a resumed run to repeat or ask about.
	if s.kind == journal.KindAgent && !admission.Tool.Repeatable && !nested {
		partial := c.recordOf(result, errors.New(outcomeUnknown)) //nolint:staticcheck // it is written for a model
		partial.Unknown, partial.Cause = true, nil
		_, _ = c.end(partial) // the run is stopping either way
	}
	return callOutcome{}, s.halt(stop)
}

// invoke runs the tool, and writes nothing. Output may be nil.
func (c *toolCall) invoke(ctx context.Context, admission tool.Admission, output func(tool.Stream, string)) (result tool.Result, err error) {
	call := tool.Call{Args: admission.Args, Output: output, MaxBytes: c.maxBytes}
	if c.maxBytes > 0 {
		call.Secrets = c.step.run.secretValues()
	}
	err = guard(func() (err error) {
		result, err = admission.Tool.Run(context.WithValue(ctx, callKey{}, c), call)
		return err
	})
	return result, err
}

// showOutput returns what passes a tool's output to the run's watcher, or nil if it has none.
func (c *toolCall) showOutput() func(tool.Stream, string) {
	r := c.step.run
	if r.opts.OnDelta == nil {
		return nil
	}
	return func(stream tool.Stream, text string) {
		r.opts.OnDelta(Delta{StepID: c.step.id, Kind: DeltaKind(stream), Text: r.redactor().Text(text)})
	}
}

func (c *toolCall) end(result journal.ToolResult) (callOutcome, error) {
	result.Tool, result.CallID, result.Steps = c.name, c.id, c.step.childCount()
	seq, err := c.step.write(result)
	return c.ended(result, seq), err
}

func (c *toolCall) ended(result journal.ToolResult, seq int) callOutcome {
	o := callOutcome{seq: seq, entry: entry{result.Message(), messageInfo{status: statusOf(result)}}, result: result}
	if result.IsError {
		failed := &ToolError{Tool: c.name, Args: asJSON(c.args), Message: result.Content.Text()}
		if result.Cause != nil {
			failed.Err = result.Cause.Err()
		}
		o.err = failed
	}
	return o
}
