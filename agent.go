package astralis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// A Loop is what an agent may do on the way to its answer.
type Loop struct {
	Tools *tool.Set
	// MaxTurns caps the model's replies, and is required. A model that answers
	// through a response format gets one more, with no tools, to do so.
	MaxTurns    int
	OnToolError OnToolError
	Context     ContextLimits
	// Conversation, if set, is continued by the step.
	Conversation *Conversation
}

// OnToolError says what a tool call that goes wrong does to an agent.
type OnToolError string

const (
	// FailOnError, the default, fails the step.
	FailOnError OnToolError = ""
	// ReportErrors shows the model a tool's error or bad arguments, and goes on.
	// A refusal, by the policy or a person, still fails the step.
	ReportErrors OnToolError = "report"
	// ReportRefusals shows the model refusals as well.
	ReportRefusals OnToolError = "report-refusals"
)

const (
	defaultMaxAgentDepth = 5
	// maxIdleCuts is how often the context may overflow with no new call made.
	maxIdleCuts = 3
)

// Agent lets a model call tools, one at a time, until it gives an answer, which
// is returned as by [Infer].
func Agent[T any](ctx context.Context, name string, ask Ask, loop Loop) (T, error) {
	return inStep(ctx, journal.KindAgent, name, func(ctx context.Context, s *step) (answer T, err error) {
		a, err := newAgent[T](ctx, s, ask, loop)
		if err != nil {
			return answer, err
		}
		leave, err := a.Conversation.enter(s.run.id)
		if err != nil {
			return answer, err
		}
		defer func() { leave(a.asked) }()
		return a.converse(ctx, ask.Prompt)
	})
}

type agent[T any] struct {
	*inquiry[T]
	Loop
	window window
	tools  []model.Tool

	seen     map[digest]bool // calls, with their results
	idleCuts int
}

func newAgent[T any](ctx context.Context, s *step, ask Ask, loop Loop) (*agent[T], error) {
	a := &agent[T]{Loop: loop, seen: map[digest]bool{}}
	a.Conversation = cmp.Or(loop.Conversation, new(Conversation))
	var names []string
	for _, t := range loop.Tools.Tools() {
		names = append(names, t.Name)
		a.tools = append(a.tools, model.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
	}
	switch {
	case loop.MaxTurns < 1:
		return nil, misconfigured("MaxTurns is %d, and must be at least 1", loop.MaxTurns)
	case slices.Contains(names, resultTool):
		return nil, misconfigured("the tool name %s is reserved for the answer", resultTool)
	case !slices.Contains([]OnToolError{FailOnError, ReportErrors, ReportRefusals}, loop.OnToolError):
		return nil, misconfigured("OnToolError is %q: use one of the constants", loop.OnToolError)
	}
	err := s.checkDepth()
	if err == nil && loop.OnToolError != FailOnError {
		err = record(ctx, journal.AgentLenientMode{OnToolError: string(loop.OnToolError), Tools: names})
	}
	if err == nil {
		a.inquiry, err = newInquiry[T](ctx, s, ask)
	}
	if err == nil {
		a.window, err = loop.Context.window(a.info, a.options.MaxTokens)
	}
	return a, err
}

func (s *step) checkDepth() error {
	depth, limit := 0, cmp.Or(s.run.opts.MaxAgentDepth, defaultMaxAgentDepth)
	for above := s; above != nil; above = above.parent {
		if above.kind == journal.KindAgent {
			depth++
		}
	}
	if depth <= limit {
		return nil
	}
	return s.halt(s.run.latch(overBudget(journal.LimitAgentDepth, fmt.Sprintf("agents are nested more than %d deep; raise the maximum agent depth if that is meant", limit), s.run.budget.total())))
}

// converse is the agent loop.
func (a *agent[T]) converse(ctx context.Context, prompt string) (answer T, err error) {
	options := a.frame(a.Conversation, a.tools)
	a.Conversation.prompt(prompt)
	for turn := range a.MaxTurns {
		reply, err := a.turn(ctx, options)
		if err != nil {
			return answer, err
		}
		calls := reply.Content.Calls()
		if len(calls) > 0 && (a.schema == nil || !slices.ContainsFunc(calls, isResult)) {
			if err := a.callAll(ctx, turn, reply); err != nil {
				return answer, err
			}
			continue
		}
		if a.viaFormat() && len(a.tools) > 0 && len(calls) == 0 {
			options = a.frame(a.Conversation, nil)
			a.Conversation.prompt("Now give your final answer, as JSON.")
			if reply, err = a.turn(ctx, options); err != nil {
				return answer, err
			}
		}
		if answer, err = a.answer(reply); err != nil {
			return answer, a.reject(reply, err)
		}
		return answer, nil
	}
	return answer, &AgentError{Limit: TurnLimit, Message: fmt.Sprintf("the agent hit its turn cap of %d without an answer", a.MaxTurns)}
}

func isResult(call model.Block) bool { return call.Name == resultTool }

// turn gets the next whole reply, from a request that fits the limits.
func (a *agent[T]) turn(ctx context.Context, options model.Options) (exchange, error) {
	c := a.Conversation
	room := a.window.room(c)
	for {
		if err := a.fit(room, options); err != nil {
			return exchange{}, err
		}
		reply, err := a.generate(ctx, c, options, a.window.measure(c))
		// The estimate was too low. A smaller request is not a retry of this one.
		if failed, ok := errors.AsType[*GatewayError](err); ok && failed.Kind == model.Overflow && !a.step.isSettled() {
			if room = c.bytes() - 1; drops(a.window.planCut(c, room, redact.Set{}), c) {
				continue
			}
		}
		if err != nil {
			return reply, err
		}
		if err := a.checkWhole(reply, c.tools); err != nil {
			return reply, a.reject(reply, err)
		}
		return reply, nil
	}
}

// drops reports whether a cut leaves out anything but an earlier summary.
func drops(cut journal.ContextCut, c *Conversation) bool {
	items := c.items()
	for i, it := range cut.Items {
		if !it.Kept && !items[i].summary {
			return true
		}
	}
	return false
}

// fit cuts the conversation if it has more than room bytes, or as recorded.
func (a *agent[T]) fit(room int, options model.Options) error {
	s, c := a.step, a.Conversation
	for action := s.peek(); action != nil; action = s.peek() {
		if action.Begin.Type != journal.TypeContextCut {
			if s.mayChange() && !a.isNext(c, options) {
				if err := s.differ("its request has changed"); err != nil {
					return err
				}
				break // the new one has yet to be fitted
			}
			return nil
		}
		cut, err := journal.Decode[journal.ContextCut](action.Begin)
		if err == nil && c.applyCut(cut, action.Begin.Seq) {
			s.next++
			a.idleCuts++
		} else if err := s.differ("its conversation is not the one that was cut (event %d)", action.Begin.Seq); err != nil {
			return err
		}
	}
	if c.bytes() <= room {
		return nil
	}
	if err := s.goLive("its next context cut"); err != nil {
		return err
	}
	if cut := a.window.planCut(c, room, s.run.redactor()); drops(cut, c) || c.size.Summary > len(cut.Summary)+messageOverhead {
		if a.idleCuts++; a.idleCuts > maxIdleCuts {
			return &AgentError{Limit: RepeatLimit, Message: "the agent keeps repeating calls whose results do not fit its context together; use a larger window, or split the task"}
		}
		seq, err := s.write(cut)
		if err != nil {
			return err
		}
		c.applyCut(cut, seq)
	}
	if size := a.window.measure(c); size.Bytes() > room {
		return &AgentError{Limit: ContextLimit, Message: fmt.Sprintf(
			"what must stay in the context is about %d tokens and %d bytes, and the limits are %d and %d (in bytes: system prompt %d, tools %d, prompts %d, latest exchange %d); shorten it, raise the limits, or use a model with a larger window",
			size.Tokens, size.Bytes(), size.TokenLimit, size.ByteLimit, size.System, size.Tools, size.Prompts, size.Replies+size.Results)}
	}
	return nil
}

// reject fails the step on a reply, none of whose calls are made.
func (a *agent[T]) reject(reply exchange, err error) error {
	a.step.cause = reply.seq
	if calls := reply.Content.Calls(); len(calls) == 1 && isResult(calls[0]) {
		return err
	}
	return cmp.Or(a.skip(reply.Content.Calls(), "the reply that asked for it was not usable"), err)
}

// callAll gives each call of a reply its one outcome.
func (a *agent[T]) callAll(ctx context.Context, turn int, reply exchange) error {
	calls := reply.Content.Calls()
	maxBytes := a.window.resultBytes(a.Conversation, len(calls))
	for i, block := range calls {
		call := a.newCall(block)
		call.key, call.maxBytes = fmt.Sprintln(turn, i, reply.RequestHash, block.ID, block.Name), maxBytes // not its seq, which changes when a batch is merged
		outcome, err := call.make(ctx)
		if err != nil {
			return err
		}
		a.Conversation.add(outcome.message, outcome.seq)
		if key := newHasher().text(block.Name, block.Arguments, outcome.message.Content.Text()).sum(); !a.seen[key] {
			a.seen[key], a.idleCuts = true, 0
		}
		if err := cmp.Or(ctx.Err(), a.fatal(outcome)); err != nil {
			if outcome.err != nil { // a call that worked is not to be made again
				a.step.cause = outcome.seq
			}
			return cmp.Or(a.skip(calls[i+1:], "the step ended first"), err)
		}
	}
	return nil
}

func (a *agent[T]) newCall(block model.Block) *toolCall {
	return &toolCall{step: a.step, tools: a.Tools, name: block.Name, id: block.ID, args: []byte(cmp.Or(block.Arguments, "{}")), images: a.info.Images}
}

// fatal returns the error of an outcome, if it ends the step.
func (a *agent[T]) fatal(o outcome) error {
	reported := a.OnToolError == ReportRefusals || a.OnToolError == ReportErrors && !o.refused
	if reported && !o.panicked() || o.result.Unknown {
		return nil
	}
	return o.err
}

func (a *agent[T]) skip(calls []model.Block, why string) error {
	for _, block := range calls {
		call := a.newCall(block)
		outcome, found, err := call.recall()
		if !found && err == nil {
			outcome, err = call.block(journal.ByEngine, why)
		}
		if err != nil {
			return err
		}
		a.step.cause = cmp.Or(a.step.cause, outcome.seq)
		a.Conversation.add(outcome.message, outcome.seq)
	}
	return nil
}
