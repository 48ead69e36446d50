package astralis

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file runs a tool call that has been allowed, and records its result.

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
	if stop == nil || err == nil && s.halted.Load() == nil {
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
	call := tool.Call{Args: admission.Args, Output: output, MaxBytes: c.maxBytes, TakesPDFs: c.takesPDFs}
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

// recordOf turns what a tool returned into what is recorded. If a model is to read
// that, secrets are taken out, and the text and the files are made to fit.
func (c *toolCall) recordOf(result tool.Result, err error) journal.ToolResult {
	text := result.Text
	secrets := c.step.run.redactor()
	builtIn := len(result.Details) > 0 && c.declared().BuiltIn()
	if err != nil {
		text = strings.TrimLeft(strings.TrimRight(text, "\n")+"\n"+err.Error(), "\n")
	}
	if c.forModel() {
		const advice = "the context has no room for more, so ask for a smaller part"
		text = secrets.Text(text)
		result.Notice = clip.Middle(secrets.Text(result.Notice), c.maxBytes-min(len(text), c.maxBytes/4), advice)
		text = clip.Middle(text, max(c.maxBytes-len(result.Notice), c.maxBytes/8), advice)
		result.Details, _ = secrets.JSONExcept(result.Details, func(pointer string) bool { return builtIn && pointer == "/path" })
		result.Structured, _ = secrets.JSON(result.Structured)
	}
	if result.Notice != "" {
		text += "\n\n" + result.Notice
	}
	files, notes := c.fitFiles(result, err != nil)
	text += notes
	content := append(model.TextContent(strings.ToValidUTF8(text, "\uFFFD")), files...)
	recorded := journal.ToolResult{Content: content, IsError: err != nil, BuiltIn: builtIn}
	if err != nil {
		recorded.Cause = new(journal.FailureOf(err))
		if c.forModel() {
			recorded.Cause = withoutSecrets(recorded.Cause, secrets)
		}
	}
	if len(result.Details) > 0 {
		recorded.Details = asJSON(result.Details)
	}
	if len(result.Structured) > 0 {
		recorded.Structured = asJSON(result.Structured)
	}
	if len(result.Pins) > 0 {
		recorded.Pins = map[string]string{}
		for name, text := range result.Pins {
			recorded.Pins[name] = secrets.Text(strings.ToValidUTF8(text, "\uFFFD"))
		}
	}
	return recorded
}

// The statuses of a call, but for a command's.
const (
	statusOK      = "ok"
	statusFailed  = "failed"
	statusNotRun  = "not run"
	statusUnknown = "outcome unknown"
)

// infoOfResult says how the call went that has this result.
func infoOfResult(result journal.ToolResult) messageInfo {
	switch {
	case result.Unknown:
		return messageInfo{status: statusUnknown}
	case result.IsError:
		return messageInfo{status: statusFailed}
	}
	var command struct {
		ExitCode *int   `json:"exitCode"`
		JobState string `json:"jobState"`
	}
	if jsonx.Unmarshal(result.Details, &command) != nil || command.ExitCode == nil {
		return messageInfo{status: statusOK, wentWell: true}
	}
	if command.JobState != "" {
		return messageInfo{status: command.JobState, wentWell: true}
	}
	return messageInfo{status: fmt.Sprint("exit status ", *command.ExitCode), wentWell: *command.ExitCode == 0}
}
