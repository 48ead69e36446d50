package astralis

import (
	"context"
	"errors"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// This file runs a tool call that has been allowed.

// run makes a call that has been allowed, between its tool_call and its tool_result. The
// first is on disk before a tool runs that is not repeatable. If the call is cut short,
// its step halts.
func (c *toolCall) run(ctx context.Context, admission tool.Admission) (callOutcome, error) {
	s := c.step
	// An approval can take long, and the run may have stopped meanwhile.
	if err := s.goLive("its call"); err != nil {
		return callOutcome{}, err
	}
	_, err := s.write(c.event())
	if err == nil && !admission.Tool.Repeatable {
		err = s.run.sync()
	}
	if err != nil {
		return callOutcome{}, err
	}
	c.began = true
	childrenBefore := s.childCount()
	tasksBefore := len(s.tasks)
	var result tool.Result
	if c.early != nil {
		<-c.early.done
		result, err = c.early.result, c.early.err
	} else {
		c.readOnly = admission.Tool.ReadOnly
		result, err = c.invoke(ctx, admission, c.showOutput())
	}
	err = s.awaitChildren(tasksBefore, err) // once the call has a result, nothing would start its tasks again
	stop := s.stopReason()
	if stop == nil || err == nil && s.haltReason() == nil {
		return c.end(c.recordOf(result, err))
	}
	// It was cut short. Only a model can make use of being told so. Any other call,
	// and one with steps under it, stays open for a resumed run to deal with.
	hasSteps := c.resumed.Parked || s.childCount() > childrenBefore
	if c.forModel() && !admission.Tool.Repeatable && !hasSteps {
		partial := c.recordOf(result, errors.New(outcomeUnknown)) //nolint:staticcheck // it is written for a model
		partial.Unknown = true
		partial.Cause = nil
		_, _ = c.end(partial) // the run is stopping either way
	}
	return callOutcome{}, s.halt(stop)
}

// invoke runs the tool, and writes nothing. Output may be nil.
func (c *toolCall) invoke(ctx context.Context, admission tool.Admission, output func(tool.Stream, string)) (result tool.Result, err error) {
	call := tool.Call{Args: admission.Args, Output: output, MaxBytes: c.maxBytes}
	if c.forModel() {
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
		r.opts.OnDelta(Delta{StepID: c.step.id, Kind: stream, Text: r.redactor().Text(text)})
	}
}

func (c *toolCall) event() journal.ToolCall {
	return journal.ToolCall{Tool: c.name, CallID: c.id, Args: asJSON(c.args)}
}

// end writes a tool_result, and returns it as the outcome.
func (c *toolCall) end(result journal.ToolResult) (callOutcome, error) {
	result.Tool = c.name
	result.CallID = c.id
	result.Steps = c.step.childCount()
	seq, err := c.step.write(result)
	return c.ended(result, seq), err
}

// ended returns the outcome that the tool_result with the given seq stands for.
func (c *toolCall) ended(result journal.ToolResult, seq int) callOutcome {
	o := callOutcome{seq: seq, entry: entry{result.Message(), infoOfResult(result)}, result: result}
	if result.IsError {
		failed := &ToolError{Tool: c.name, Args: asJSON(c.args), Message: result.Content.Text()}
		if result.Cause != nil {
			failed.Err = result.Cause.Err()
		}
		o.err = failed
	}
	return o
}
