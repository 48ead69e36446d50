package astralis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file makes the calls of one reply of an agent.

// callAll gives each call of a reply its one outcome, in order, and adds that to the
// conversation. It returns an error if the step is to fail or has halted.
func (a *agent) callAll(ctx context.Context, reply modelReply) error {
	blocks := reply.Content.Calls()
	maxBytes := a.window.resultBytes(a.conversation, len(blocks))
	var calls []*toolCall
	for i, block := range blocks {
		call := a.newCall(block)
		call.maxBytes = maxBytes
		// The key is the call's place in the step. Its seq would change when a batch is merged.
		call.key = fmt.Sprintln(a.rounds-1, i, reply.RequestHash, block.ID, block.Name)
		calls = append(calls, call)
	}
	var reads sync.WaitGroup
	defer reads.Wait()
	readsCtx, cancel := context.WithCancel(ctx)
	defer cancel() // ends the reads whose results were never wanted
	for next := 0; next < len(calls); {
		if a.step.nextRecorded() == nil && calls[next].early == nil && a.step.isLive() && !a.isSteered() {
			startEarlyReads(readsCtx, &reads, calls[next:])
		}
		group := a.step.nextGroup(calls[next:])
		next += len(group.calls)
		if err := a.callGroup(ctx, group, blocks[next:]); err != nil {
			return err
		}
	}
	return a.checkRepeats()
}

// callGroup gives the calls of a group their outcomes. Since they may all have begun, one
// that ends the step does so only after the last. Later are the reply's other calls.
func (a *agent) callGroup(ctx context.Context, group *callGroup, later []model.Block) error {
	defer group.running.Wait()
	var fatal error
	var fatalOutcome callOutcome
	for _, call := range group.calls {
		recorded := a.step.nextRecorded() != nil
		outcome, err := a.performUnlessSteered(ctx, call)
		a.conversation.callBegan = err != nil && call.began
		if err != nil {
			return err
		}
		a.conversation.add(outcome.entry, outcome.seq)
		a.conversation.pins.update(outcome.result.Pins)
		if !recorded || !a.step.past.Again { // failures before a retry do not count against it
			a.progress.note(call, outcome.entry)
		}
		if fatal == nil {
			fatal = blameContext(ctx, a.fatalError(outcome))
			fatalOutcome = outcome
		}
	}
	if fatal != nil {
		return a.endEarly(fatalOutcome, later, fatal)
	}
	return nil
}

// newCall reads a call of a reply as its tool set would have it.
func (a *agent) newCall(block model.Block) *toolCall {
	call := &toolCall{step: a.step, tools: a.Tools, conversation: a.conversation, id: block.ID, takesImages: a.info.Images, takesPDFs: a.info.PDF}
	call.interpret(block)
	return call
}

// fatalError returns the error of an outcome, if it ends the step.
func (a *agent) fatalError(o callOutcome) error {
	reported := a.OnToolError == ReportRefusals || a.OnToolError == ReportErrors && !o.refused
	panicked := o.result.Cause != nil && o.result.Cause.Type == "PanicError" // a fault in the program
	if reported && !panicked || o.result.Unknown {
		return nil
	}
	return o.err
}

// endEarly fails the step with why, after an outcome that leaves some calls unmade.
func (a *agent) endEarly(last callOutcome, unmade []model.Block, why error) error {
	firstSkipped, err := a.skip(unmade, "the step ended first")
	if err != nil {
		return err
	}
	a.step.cause = firstSkipped
	if last.err != nil { // a call that worked is not to be made again
		a.step.cause = last.seq
	}
	return why
}

// skip gives calls their outcome without making them, and returns the seq of the first, or 0.
func (a *agent) skip(calls []model.Block, why string) (first int, _ error) {
	for _, block := range calls {
		call := a.newCall(block)
		outcome, found, err := call.replayOutcome()
		if !found && err == nil {
			outcome, err = call.block(journal.ToolBlocked{By: journal.ByEngine, Reason: why})
		}
		if err != nil {
			return 0, err
		}
		first = cmp.Or(first, outcome.seq)
		a.conversation.add(outcome.entry, outcome.seq)
	}
	return first, nil
}

// maxCallsAtOnce is how many calls of one reply run at the same time.
const maxCallsAtOnce = 8

// startEarlyReads runs the leading calls that only read and need no yes, if there are
// several, all at once. Each is still judged and recorded in order, so a journal and
// its views have one call at a time.
func startEarlyReads(ctx context.Context, reads *sync.WaitGroup, calls []*toolCall) {
	if len(calls) < 2 {
		return
	}
	var admitted []tool.Admission
	for _, call := range calls {
		admission, err := call.tools.AdmitContext(ctx, call.name, call.args)
		if err != nil || !admission.Tool.ReadOnly || admission.Question != "" {
			break
		}
		admitted = append(admitted, admission)
	}
	if len(admitted) < 2 {
		return
	}
	slots := make(chan struct{}, maxCallsAtOnce)
	for i, admission := range admitted {
		call := calls[i]
		call.readOnly = true
		call.early = &earlyCall{done: make(chan struct{}), err: errors.New("the tool ended its goroutine")}
		reads.Go(func() {
			defer close(call.early.done)
			slots <- struct{}{}
			defer func() { <-slots }()
			call.early.result, call.early.err = call.invoke(ctx, admission, nil)
		})
	}
}

// An earlyCall is a call that was started ahead of those before it.
type earlyCall struct {
	done   chan struct{}
	result tool.Result
	err    error
}
