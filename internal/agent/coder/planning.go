package coder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// This file has plan mode. Such a turn is offered the tools of the user's mode, and is held
// read-only until the user accepts a plan. So the same turn can go on to carry that out.

// planPrompt ends the system prompt of a turn in plan mode.
const planPrompt = `

Plan mode is on: you can change nothing until the user accepts a plan. Explore, ask if the request is unclear, then give your plan only by propose_plan. A mere question needs none.`

// maxPlanBytes bounds a plan that a model proposes, since that is sent again after each cut.
const maxPlanBytes = 16 << 10

// SetPlanning turns plan mode on or off, from the next turn on. It is safe to call at any time.
func (c *Chat) SetPlanning(on bool) { c.planning.Store(on) }

// Planning reports whether plan mode is on. Accepting a plan turns it off. It is safe to call at any time.
func (c *Chat) Planning() bool { return c.planning.Load() }

// followPlanning sets plan mode for a chat that has come to its head from another turn, which may
// be nil. If that takes turns back, the mode is as the first of them found it, so that a retry plans again.
func (c *Chat) followPlanning(from *Turn) {
	for turn := from; turn != nil; turn = turn.Parent {
		if turn.Parent == c.head {
			c.SetPlanning(turn.beganPlanning())
			return
		}
	}
	c.SetPlanning(c.head != nil && c.head.beganPlanning() && !c.head.acceptedPlan())
}

func (t *Turn) beganPlanning() bool {
	return slices.ContainsFunc(t.Step.Events, func(e *journal.Event) bool { return e.Type == TypePrompt && gjson.GetBytes(e.Data, "plan").Bool() })
}

func (t *Turn) acceptedPlan() bool {
	return slices.ContainsFunc(t.Step.Events, func(e *journal.Event) bool {
		proposal, found := plan.ProposalIn(e)
		return found && proposal.Verdict != plan.Refused
	})
}

// Todos returns the agent's todo list, as the turns that the next prompt follows have left it.
func (h *History) Todos() tool.TodoList { return tool.ParseTodos(h.pinned(tool.TodoPin)) }

// Plan returns the last plan that the user accepted in those turns, if any.
func (h *History) Plan() string { return strings.TrimPrefix(h.pinned(plan.Pin), pinnedPlanHeading) }

func (h *History) pinned(name string) string {
	for turn := h.head; turn != nil; turn = turn.Parent {
		if slices.ContainsFunc(turn.Step.Events, isRequest) {
			return turn.Step.Pins()[name]
		}
	}
	return gjson.GetBytes(h.earlier, "pins."+name).Str
}

// acceptKey marks, in the context of a turn in plan mode, the function that ends the mode.
type acceptKey struct{}

// beginPlanning makes a turn one in plan mode, and returns its context. Call end when it is over.
func (c *Chat) beginPlanning(ctx context.Context, brief *Brief) (_ context.Context, end func()) {
	brief.System += planPrompt
	brief.Builtins = append(brief.Builtins, plan.Tool)
	release := c.coder.holdReadOnly()
	return context.WithValue(ctx, acceptKey{}, func() {
		c.SetPlanning(false)
		release()
	}), release
}

// planningTools returns the tool that proposes a plan if the brief offers it, and adds its rule to the policy.
func planningTools(brief Brief, policy tool.Policy) []tool.Tool {
	if !slices.Contains(brief.Builtins, plan.Tool) {
		return nil
	}
	policy[plan.Tool] = tool.Unrestricted{}
	propose := tool.Func(plan.Tool, "Put your plan to the user.", proposePlan)
	propose.Repeatable = true
	return []tool.Tool{propose}
}

type planArgs struct {
	Plan string `json:"plan" jsonschema:"description=Short Markdown: approach; numbered steps with their files; checks"`
}

const pinnedPlanHeading = "The user accepted this plan. Follow it, unless it is done or they have since said otherwise.\n"

func proposePlan(ctx context.Context, args planArgs) (tool.Result, error) {
	text := strings.TrimSpace(args.Plan)
	if text == "" || len(text) > maxPlanBytes {
		return tool.Result{}, fmt.Errorf("the plan has %d bytes, and must have 1 to %d", len(text), maxPlanBytes)
	}
	decision, err := astralis.Approve(ctx, plan.Step, plan.Question, text)
	if refusal, refused := errors.AsType[*astralis.ApprovalRejectedError](err); refused {
		return proposalResult(plan.Proposal{Plan: text, Verdict: plan.Refused, Note: refusal.Note}), nil
	}
	if err != nil {
		return tool.Result{}, err
	}
	proposal := plan.Proposal{Plan: cmp.Or(strings.TrimSpace(decision.Edited), text), Verdict: plan.Accepted, Note: decision.Note}
	if proposal.Plan != text {
		proposal.Verdict = plan.Edited
	}
	if accept, planning := ctx.Value(acceptKey{}).(func()); planning {
		accept()
	}
	result := proposalResult(proposal)
	result.Pins = map[string]string{plan.Pin: pinnedPlanHeading + proposal.Plan}
	return result, nil
}

// proposalResult tells the model what became of its plan.
func proposalResult(p plan.Proposal) tool.Result {
	const goAhead = "Plan mode is over. Carry the plan out now, and keep its steps in your todo list if you have one."
	var text string
	switch {
	case p.Verdict == plan.Refused && p.Note == "":
		text = "The user refused the plan, and did not say why. Plan mode is still on. End your reply by asking what should change."
	case p.Verdict == plan.Refused:
		text = "The user refused the plan. Plan mode is still on. Revise the plan and propose it again, unless they say otherwise."
	case p.Verdict == plan.Edited:
		text = "The user rewrote the plan, and accepted their version, which replaces yours. " + goAhead + "\n\n" + p.Plan
	default:
		text = "The user accepted the plan. " + goAhead
	}
	if p.Note != "" {
		text += "\n\nThe user says: " + p.Note
	}
	details, _ := jsonx.Marshal(p) // plain data
	return tool.Result{Text: text, Details: details}
}
