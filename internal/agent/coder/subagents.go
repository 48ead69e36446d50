package coder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file is the tool "agent". The engine makes each call a step, under which there are
// two more: one that journals the sub-agent's role, and the sub-agent itself.

const (
	// maxSubAgentCalls caps the model calls of one sub-agent, so that its parent has some left to go on with.
	maxSubAgentCalls = DefaultModelCalls / 2
	maxTitle         = 72
)

const subAgentPrompt = `You are a sub-agent: another agent has given you one job, and is waiting for the result. You have only the tools that you are offered.
Nobody will answer a question of yours. That agent sees nothing but your final reply, so put in it all that it needs: what you found or changed, with paths and line numbers, and what you could not do.`

const readerPrompt = "You can change no file, and none of your commands goes on in the background. If something needs changing, say what."

// A role is what a sub-agent is given besides its prompt. It is journaled, so that the
// sub-agent resumes whatever has become of its definition.
type role struct {
	// Title names the sub-agent's step.
	Title        string `json:"title"`
	Instructions string `json:"instructions"`
	Model        string `json:"model,omitempty"`
	MaxTurns     int    `json:"maxTurns"`
	ReadOnly     bool   `json:"readOnly,omitempty"`
	// Builtins, Tools and OnDemand are as in a [Brief], and are among the parent's.
	Builtins []string     `json:"builtins"`
	Tools    []model.Tool `json:"tools,omitempty"`
	OnDemand bool         `json:"onDemand,omitempty"`
}

// A delegator runs the sub-agents of one task or turn.
type delegator struct {
	coder    *Coder
	parent   Brief
	recorder *changeRecorder
	shown    *shown
	calls    callPool
	// commands is held while a sub-agent that only reads runs one.
	commands sync.Mutex
}

func (b Brief) offersSubAgents() bool {
	return b.SubAgents != nil && slices.Contains(b.Builtins, agentTool)
}

// withIdleSubAgents adds the tool "agent" to the set of a replay, if the brief offers it.
func (b Brief) withIdleSubAgents(set *tool.Set) (*tool.Set, error) {
	if !b.offersSubAgents() {
		return set, nil
	}
	idle, err := idleSet(asDefined([]model.Tool{b.SubAgents.Definition}, nil))
	if err != nil {
		return nil, err
	}
	return tool.Join(set, idle)
}

// addSubAgents adds the tool "agent" to those of a loop, if the brief offers it.
func (c *Coder) addSubAgents(loop *astralis.Loop, brief Brief, recorder *changeRecorder, shown *shown) error {
	if !brief.offersSubAgents() {
		return nil
	}
	d := &delegator{coder: c, parent: brief, recorder: recorder, shown: shown}
	d.calls.share(loop)
	t := brief.SubAgents.tool()
	t.Run = d.run
	t = recorder.hookedBefore(t)
	// Each call that a sub-agent makes is judged by itself, so to start one needs no yes.
	set, err := tool.NewSet(tool.Policy{agentTool: tool.Unrestricted{}}, t)
	if err == nil {
		loop.Tools, err = tool.Join(loop.Tools, set)
	}
	return err
}

// run has a sub-agent do a job, and returns its final reply.
func (d *delegator) run(ctx context.Context, call tool.Call) (tool.Result, error) {
	var args agentArgs
	if err := jsonx.Unmarshal(call.Args, &args); err != nil {
		return tool.Result{}, err
	}
	r, err := astralis.DoIdempotent(ctx, "role", func(ctx context.Context) (role, error) { return d.cast(ctx, args, call.Args) })
	if err != nil {
		return tool.Result{}, Cause(err)
	}
	brief := d.briefOf(r, args.Prompt)
	callStep := astralis.CurrentStep(ctx).ID
	defer d.shown.subAgents.Delete(callStep)
	tools, err := d.coder.toolSet(ctx, brief, d.recorder, d.shown.subAgent(callStep))
	if err != nil {
		return tool.Result{}, err
	}
	conversation := new(astralis.Conversation)
	loop := astralis.Loop{Tools: tools, MaxTurns: r.MaxTurns, WrapUp: true, Conversation: conversation}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	loop.Inbox = d.calls.inbox(stop)
	_, err = brief.run(ctx, r.Title, loop)
	if err != nil && errors.Is(context.Cause(ctx), errNoCallsLeft) {
		err = errNoCallsLeft
	}
	replies := slices.DeleteFunc(conversation.Messages(), func(m model.Message) bool { return m.Role != model.RoleAssistant })

	var result tool.Result
	if len(replies) > 0 {
		result.Text = replies[len(replies)-1].Content.Text() // of one that did not finish, this says where it got to
	}
	if err != nil {
		return result, fmt.Errorf("the sub-agent did not finish: %w", Cause(err))
	}
	return result, nil
}

// cast works out the role of the sub-agent that a call asks for.
func (d *delegator) cast(ctx context.Context, args agentArgs, raw json.RawMessage) (role, error) {
	c, offer := d.coder, d.parent.SubAgents
	definition, defined := c.Instructions().Agent(args.Name)
	switch {
	case strings.TrimSpace(args.Prompt) == "":
		return role{}, errors.New("the prompt is empty: say in it all that the sub-agent needs to know")
	case args.Name != "" && !defined:
		return role{}, fmt.Errorf("the sub-agent %q is no longer defined: leave out the name", args.Name)
	case d.calls.left.Load() <= 0:
		return role{}, errNoCallsLeft
	}
	r := role{
		Title:    clip.Line(tool.Describe(agentTool, raw).Subject, maxTitle),
		MaxTurns: min(maxSubAgentCalls, cmp.Or(definition.MaxTurns, maxSubAgentCalls)),
		ReadOnly: offer.onlyReads(raw) || definition.ReadOnly || c.changesNothing(),
		Model:    offer.Named[args.Name].Model,
	}
	if why := offer.Named[args.Name].NoModel; why != "" {
		c.warnOnce(fmt.Sprintf("the sub-agent %s runs on the same model as its parent, since %s", args.Name, why))
	}
	c.warnOfUnknownTools("the sub-agent "+args.Name, definition.OtherTools())
	paragraphs := []string{subAgentPrompt}
	if r.ReadOnly {
		paragraphs = append(paragraphs, readerPrompt)
	}
	if definition.Instructions != "" {
		if err := c.secrets.Wait(ctx); err != nil {
			return role{}, err
		}
		paragraphs = append(paragraphs, c.secrets.Set().Text(definition.Instructions))
	}
	r.Instructions = strings.Join(paragraphs, "\n\n")
	d.giveTools(ctx, &r, definition)
	return r, nil
}

// changesNothing reports whether the agent is read-only for now, as it is until a plan is accepted.
func (c *Coder) changesNothing() bool {
	p := c.Permissions()
	return p.Write == mode.Deny && (p.Shell == mode.Inspect || p.Shell == mode.Deny)
}

// briefOf returns the brief of a sub-agent. A role may come from a journal that someone has
// changed, which can do no harm: each call still has to pass the agent's policy.
func (d *delegator) briefOf(r role, prompt string) Brief {
	parent := d.parent
	system := strings.TrimSuffix(parent.System, planPrompt) // the plan is its parent's, and may have been accepted by now
	system = strings.Replace(system, string(inChat), string(approving), 1)
	if parent.Check != nil { // it is for the parent to pass
		system = strings.Replace(system, "\n\n"+parent.Check.Prompt(), "", 1)
	}
	b := Brief{
		Task:          prompt,
		System:        system + "\n\n" + r.Instructions,
		Builtins:      append([]string{}, r.Builtins...),
		Tools:         r.Tools,
		OnDemand:      r.OnDemand,
		Context:       parent.Context,
		Reasoning:     parent.Reasoning,
		Temperature:   parent.Temperature,
		NoTemperature: parent.NoTemperature,
		Repairs:       parent.Repairs,
		MaxRepeats:    parent.MaxRepeats,
		model:         r.Model,
	}
	if r.OnDemand {
		b.ServerTools = parent.ServerTools
	}
	if r.ReadOnly {
		b.reader = &reader{coder: d.coder, commands: &d.commands}
	}
	return b
}

// giveTools gives a role those of its parent's tools that a sub-agent may have, and its definition allows.
func (d *delegator) giveTools(ctx context.Context, r *role, definition instructions.Agent) {
	c, parent := d.coder, d.parent
	possible := writerTools
	if r.ReadOnly {
		possible = c.readerTools()
	}
	r.Builtins = []string{}
	for _, name := range parent.Builtins {
		if slices.Contains(possible, name) && (definition.Allows(name) || tool.KindOf(name) == tool.KindRecall) {
			r.Builtins = append(r.Builtins, name)
		}
	}
	if r.ReadOnly { // nothing says for sure what any other tool changes
		return
	}
	others := slices.Clone(parent.Tools)
	r.OnDemand = parent.OnDemand && !definition.ListsTools()
	if parent.OnDemand && definition.ListsTools() {
		others = append(others, c.readyServerTools(ctx, taskPatience)...)
	}
	r.Tools = slices.DeleteFunc(others, func(t model.Tool) bool { return !c.offers(t.Name) || !definition.Allows(t.Name) })
}

// writerTools are the agent's own tools that a sub-agent can have. It starts no sub-agent
// itself, and has no say in the plan.
var writerTools = []string{"read", "ls", "find", "grep", "fetch", "recall", "edit", "write", "bash", jobTool}
