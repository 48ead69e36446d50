package astralis

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// This file makes an agent's calls of a tool that has [tool.Tool.Parallel]. Each is a step
// under the agent, much like a [DoIdempotent], whose id comes from its place in the reply.
// The steps of a group run at the same time. The agent still records their calls and
// results one by one, so it never has more than one call open.

// A callGroup is calls of one reply that run at the same time. Most groups have one.
type callGroup struct {
	calls   []*toolCall
	running sync.WaitGroup
}

// A callStep is the step in which a call is made.
type callStep struct {
	group *callGroup
	step  *step

	// These are set when it is started. Done is closed once it has its result or has halted.
	admission tool.Admission
	done      chan struct{}
	result    tool.Result
	err       error
}

// nextGroup returns the group that the first of the calls begins. Each call is given
// its step even if it is on record or will be refused, so that a resume finds the same ids.
func (s *step) nextGroup(calls []*toolCall) *callGroup {
	size := 0
	for size < len(calls) && calls[size].isParallel() {
		size++
	}
	group := &callGroup{calls: calls[:max(size, 1)]}
	for i, call := range group.calls {
		if call.declared().Parallel != nil {
			call.apart = &callStep{group: group, step: s.child(s.childCount()+i+1, journal.KindDo, call.name)}
		}
	}
	return group
}

func (c *toolCall) isParallel() bool {
	parallel := c.declared().Parallel
	return parallel != nil && parallel(c.args)
}

// runAllowed is [toolCall.run] for any call. One that has a step of its own starts
// that and the rest of its group, unless an earlier call has, and waits for it.
func (c *toolCall) runAllowed(ctx context.Context, admission tool.Admission) (callOutcome, error) {
	if c.apart == nil {
		return c.run(ctx, admission)
	}
	waiting := admission
	waiting.Tool.Run = func(context.Context, tool.Call) (tool.Result, error) {
		if !c.apart.isStarted() {
			c.apart.group.start(ctx, c, admission)
		}
		return c.apart.wait()
	}
	return c.run(ctx, waiting)
}

// start starts the step of a call, and those of the later calls that need no yes.
func (g *callGroup) start(ctx context.Context, first *toolCall, admission tool.Admission) {
	first.apart.admit(admission)
	starting := []*toolCall{first}
	for _, call := range g.calls[slices.Index(g.calls, first)+1:] {
		admission, err := call.tools.AdmitContext(ctx, call.name, call.args)
		if err == nil && admission.Question == "" && !call.apart.isStarted() {
			call.apart.admit(admission)
			starting = append(starting, call)
		}
	}
	g.running.Go(func() {
		slots := make(chan struct{}, maxCallsAtOnce)
		for _, call := range starting {
			slots <- struct{}{}
			g.running.Go(func() {
				defer func() { <-slots }()
				call.performApart(ctx)
			})
		}
	})
}

func (cs *callStep) admit(admission tool.Admission) {
	cs.admission = admission
	cs.done = make(chan struct{})
}

func (cs *callStep) isStarted() bool { return cs.done != nil }

// performApart takes the call's step to its outcome. A result that the step has on record
// is handed back, unless the step is stale, and so may have been that of another call.
func (c *toolCall) performApart(ctx context.Context) {
	cs := c.apart
	defer close(cs.done)
	var partial tool.Result // what comes with an error
	cs.result, cs.err = perform(ctx, cs.step, func(ctx context.Context, s *step) (tool.Result, error) {
		if s.replaying.Load() && s.mayChange() {
			if err := s.redoOrDiverge("its call may have changed"); err != nil {
				return tool.Result{}, err
			}
		}
		return runEffect(ctx, s, true, func(ctx context.Context) (_ tool.Result, err error) {
			partial, err = c.invoke(ctx, cs.admission, nil)
			partial.Text = s.run.redactor().Text(partial.Text) // or the journal would, and could not hand it back
			return partial, err
		})
	})
	if failed, ok := errors.AsType[*StepError](cs.err); ok {
		cs.result = partial
		cs.err = &callError{failed}
	}
}

// wait returns the call's result, and counts its step among the agent's children.
func (cs *callStep) wait() (tool.Result, error) {
	<-cs.done
	agent := cs.step.parent
	agent.inheritHalt(cs.step)
	agent.mu.Lock()
	defer agent.mu.Unlock()
	agent.children = ordinal(cs.step.id)
	return cs.result, cs.err
}

// A callError reads as the tool's own error, which is what a model needs. It wraps that
// of the call's step, by which a resume knows what to try again.
type callError struct{ step *StepError }

func (e *callError) Error() string { return e.step.Err.Error() }
func (e *callError) Unwrap() error { return e.step }
