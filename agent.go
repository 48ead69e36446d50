package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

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
	// MaxRepeats, unless it is zero, is how often a call may fail in the same way
	// with nothing new done in between. The model is then told so, and as many
	// failures again end the step.
	MaxRepeats int
	// WrapUp spends the last call that MaxTurns or the budget allows on asking the
	// model where the work stands. That reply is no answer: the step still stops.
	// It is for an answer of type string.
	WrapUp  bool
	Context ContextLimits
	// Conversation, if set, is continued by the step.
	Conversation *Conversation
	// Inbox, if set, is called before each request for the messages that have come from
	// outside since. It must not block. The messages are journaled, so a replay
	// sends the same ones and does not call it.
	Inbox func() []Incoming
	// Steering, if set, brings what the user says while the agent works. It is journaled likewise.
	Steering *Steering
	// Review, if set, is given each answer as JSON before the step accepts it. An objection is sent
	// to the model, which goes on within MaxTurns, and an error fails the step. It is called in a
	// replay too, so whatever it asks of the outside must be a step, such as a [DoIdempotent].
	Review func(ctx context.Context, answer json.RawMessage) (objection string, err error)
}

// An Incoming is a message that reaches an agent while it works, such as the news that a build has ended.
type Incoming struct {
	// Text is sent in the user's role and in brackets, as the engine's own notices are.
	Text string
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

const defaultMaxAgentDepth = 5

// Agent lets a model call tools until it gives an answer, which
// is returned as by [Infer].
func Agent[T any](ctx context.Context, name string, ask Ask, loop Loop) (T, error) {
	return inStep(ctx, journal.KindAgent, name, func(ctx context.Context, s *step) (answer T, err error) {
		a, err := newAgent[T](ctx, s, ask, loop)
		if err != nil {
			return answer, err
		}
		leave, err := a.conversation.enter(s.run)
		if err != nil {
			return answer, err
		}
		defer func() { leave(a.asked) }()
		if err := a.recordPins(ctx); err != nil {
			return answer, err
		}
		defer a.stopListening()
		return converse[T](a.listen(ctx), a, ask.Prompt)
	})
}

// An agent is an Agent step under way. A round is one model call, with the tool calls of its reply.
type agent struct {
	*asker
	Loop
	window window
	tools  []model.Tool
	// askedForFormat is true once the answer has been asked for in a round of its own.
	askedForFormat bool

	progress progress
	listener listener
	// rounds counts the model's replies, and liveRounds those that were not replayed.
	rounds, liveRounds int
}

// newAgent checks the loop's settings, and fits them to the step's model.
func newAgent[T any](ctx context.Context, s *step, ask Ask, loop Loop) (*agent, error) {
	tools := loop.Tools.Tools()
	names := toolNames(tools)
	switch {
	case loop.MaxTurns < 1:
		return nil, misconfigured("MaxTurns is %d, and must be at least 1", loop.MaxTurns)
	case loop.MaxRepeats < 0:
		return nil, misconfigured("MaxRepeats is negative")
	case slices.Contains(names, resultTool):
		return nil, misconfigured("the tool name %s is reserved for the answer", resultTool)
	case !slices.Contains([]OnToolError{FailOnError, ReportErrors, ReportRefusals}, loop.OnToolError):
		return nil, misconfigured("OnToolError is %q: use one of the constants", loop.OnToolError)
	}
	if err := s.checkDepth(); err != nil {
		return nil, err
	}
	if loop.OnToolError != FailOnError {
		if err := record(ctx, journal.AgentLenientMode{OnToolError: string(loop.OnToolError), Tools: names}); err != nil {
			return nil, err
		}
	}
	q, err := newAsker[T](ctx, s, ask)
	if err != nil {
		return nil, err
	}
	a := &agent{asker: q, Loop: loop, tools: q.asFirstOffered(tools)}
	a.progress = progress{seen: map[digest]bool{}, failures: map[digest]int{}}
	a.conversation = cmp.Or(loop.Conversation, a.conversation)
	a.superseded = func() bool { return a.mustWrapUp() && !a.wrappingUp }
	a.window, err = loop.Context.window(a.info, a.options.MaxTokens)
	return a, err
}

// checkDepth interrupts the run if the step is an agent under too many others.
func (s *step) checkDepth() error {
	limit := cmp.Or(s.run.opts.MaxAgentDepth, defaultMaxAgentDepth)
	depth := 0
	for above := s; above != nil; above = above.parent {
		if above.kind == journal.KindAgent {
			depth++
		}
	}
	if depth <= limit {
		return nil
	}
	message := fmt.Sprintf("agents are nested more than %d deep; raise the maximum agent depth if that is meant", limit)
	return s.interrupt(overBudget(journal.LimitAgentDepth, message, s.run.budget.total()))
}

// converse is the agent loop. It goes round until a reply has the answer.
func converse[T any](ctx context.Context, a *agent, prompt string) (answer T, err error) {
	prepareGateway[T](a)
	a.frame(a.tools)
	a.conversation.prompt(prompt, a.step.rules(), a.files...)
	for a.rounds < a.MaxTurns {
		reply, problem := a.nextReply(ctx)
		if problem == nil && !a.isFinal(reply) {
			if err := a.actOn(ctx, reply); err != nil {
				return answer, err
			}
			continue
		}
		if problem == nil {
			answer, problem = answerOf[T](a.asker, reply)
		}
		if problem != nil {
			if err := a.reject(reply, problem); err != nil {
				return answer, err
			}
			continue
		}
		objected, err := a.review(ctx, answer)
		if err != nil {
			return answer, err
		}
		if !objected {
			a.conversation.accepted = true
			return answer, a.cacheReplies()
		}
	}
	return answer, &AgentError{Limit: TurnLimit, Message: fmt.Sprintf("the agent hit its turn cap of %d without an answer", a.MaxTurns)}
}

// isFinal reports whether a reply is meant as the answer.
func (a *agent) isFinal(reply modelReply) bool {
	calls := reply.Content.Calls()
	switch {
	case a.askedForFormat:
		return true
	case len(calls) > 0:
		return a.schema != nil && slices.ContainsFunc(calls, isResult)
	}
	return !a.wrappingUp && !a.formatIsDue()
}

// formatIsDue reports whether the answer must be asked for in a round of its own,
// since a response format would have suppressed the tools.
func (a *agent) formatIsDue() bool { return a.formatWouldSuppress(a.tools) }

// actOn makes the calls of a reply that is not the answer. If it has none, the answer may be due.
func (a *agent) actOn(ctx context.Context, reply modelReply) error {
	a.repairs = 0
	if len(reply.Content.Calls()) > 0 {
		return a.callAll(ctx, reply)
	}
	if a.formatIsDue() {
		a.askedForFormat = true
		a.rounds-- // that round is on top of MaxTurns
		a.frame(nil)
		a.conversation.prompt("Now give your final answer, as JSON.", a.step.rules())
	}
	return nil
}

func isResult(call model.Block) bool { return call.Name == resultTool }

// nextReply gets the next reply, from a request that fits the limits. A reply that
// must not be acted on comes with an error.
func (a *agent) nextReply(ctx context.Context) (modelReply, error) {
	c := a.conversation
	room := a.window.room(c)
	for {
		if err := a.prepare(ctx, room); err != nil {
			return modelReply{}, err
		}
		live := a.step.nextRecorded() == nil
		reply, err := a.generate(ctx, a.window.measure(c))
		if err == nil {
			a.rounds++
			if live {
				a.liveRounds++
			}
			return reply, a.checkUsable(reply)
		}
		if errors.Is(err, errSuperseded) {
			continue
		}
		// A refused request may pass once it is cut. That is another request, and no retry.
		failed, ok := errors.AsType[*GatewayError](err)
		switch {
		case !ok || a.step.replaying.Load():
			return reply, err
		case failed.Kind == model.Overflow && a.window.newPlan(c, c.bytes()-1).leavesOut(): // the estimate was too low
			room = c.bytes() - 1
		case failed.Kind == "" && len(c.suspectFiles()) > 0:
			if err := a.step.cut(c, c.withoutSuspectFiles(failed)); err != nil {
				return reply, err
			}
		default:
			return reply, err
		}
	}
}

// prepare makes the cuts and adds the notices that come before the next request:
// those on record for as long as that lasts, and then any that are due.
func (a *agent) prepare(ctx context.Context, room int) error {
	s := a.step
	for {
		if err := a.replayNotices(); err != nil {
			return err
		}
		found, err := s.replayCut(a.conversation)
		if err != nil {
			return err
		}
		if !found {
			break
		}
		a.progress.idleCuts++
	}
	if s.nextRecorded() != nil {
		if !s.mayChange() || a.matchesNext() {
			return nil
		}
		if err := s.redoOrDiverge("its request has changed"); err != nil {
			return err
		}
	}
	if err := a.listTools(); err != nil {
		return err
	}
	if err := a.deliverInbox(); err != nil {
		return err
	}
	if err := a.deliverSteering(); err != nil {
		return err
	}
	if err := a.cutToFit(ctx, room); err != nil {
		return err
	}
	if err := a.remindOfPins(room); err != nil {
		return err
	}
	return a.announceLimit()
}

// listTools tells the model which tools it can load, unless the last such list in its conversation still holds.
func (a *agent) listTools() error {
	if !a.step.isLive() || !slices.ContainsFunc(a.conversation.tools, func(t model.Tool) bool { return t.Name == tool.LoadTools }) {
		return nil
	}
	c := a.conversation
	listing := a.Tools.Listing()
	last := lastIndex(c.slots, func(slot messageSlot) bool { return slot.listsTools })
	if listing == "" && last < 0 {
		return nil
	}
	listing = cmp.Or(listing, "There are no further tools to load any more.")
	if last >= 0 && c.messages[last].Content.Text() == a.noticeText(listing) {
		return nil
	}
	return a.notify(journal.NoticeTools, listing)
}

// deliverInbox adds the messages that have come from outside, unless the step is being replayed.
func (a *agent) deliverInbox() error {
	if a.Inbox == nil || !a.step.isLive() {
		return nil
	}
	for _, message := range a.Inbox() {
		if err := a.notify(journal.NoticeInbox, message.Text); err != nil {
			return err
		}
	}
	return nil
}

// reject deals with a model call that gave nothing usable. None of the reply's
// calls are made. It returns nil if the model is to be asked again.
func (a *agent) reject(reply modelReply, problem error) error {
	if calls := reply.Content.Calls(); len(calls) != 1 || !isResult(calls[0]) {
		if _, err := a.skip(calls, "the reply that asked for it was not usable"); err != nil {
			return err
		}
	}
	return a.repair(reply, problem)
}
