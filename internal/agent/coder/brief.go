package coder

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// A Brief is the input of a task. It holds all that shapes the requests, so that
// a run replays and resumes whatever has become of the files that it came from.
// Each field's zero value is how tasks ran before it existed.
type Brief struct {
	Task   string `json:"task"`
	System string `json:"system"`
	// Files are the images and PDFs that come with Task.
	Files []model.File `json:"files,omitempty"`
	// Earlier is the conversation of the task that this one follows up, if any.
	Earlier json.RawMessage `json:"earlier,omitempty"`
	// Builtins names the agent's own tools that are offered. Nil is those of the first release.
	Builtins []string `json:"builtins,omitzero"`
	// ReadOnly says that commands can change none of the user's files, even after a resume.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Tools are the others.
	Tools []model.Tool `json:"tools,omitempty"`
	// Check must pass before the task is done. Protected are paths in the workspace that it can't change.
	Check     *check.Spec `json:"check,omitempty"`
	Protected []string    `json:"protected,omitempty"`
	// OnDemand says that the tools of MCP servers can be loaded. The journal's notices list them.
	// ServerTools are those that each request defines all the same.
	OnDemand    bool         `json:"onDemand,omitempty"`
	ServerTools []model.Tool `json:"serverTools,omitempty"`
	// SubAgents is the tool "agent", which is offered if Builtins names it too.
	SubAgents *SubAgents `json:"subAgents,omitempty"`

	Schema    json.RawMessage        `json:"schema,omitempty"`
	Context   astralis.ContextLimits `json:"context,omitzero"`
	Reasoning model.Reasoning        `json:"reasoning,omitempty"`

	Temperature   *float64 `json:"temperature,omitempty"`
	NoTemperature bool     `json:"noTemperature,omitempty"`
	Repairs       int      `json:"repairs,omitempty"`
	MaxRepeats    int      `json:"maxRepeats,omitempty"`

	// model, unless it is empty, is used in place of the run's. Only a sub-agent has one.
	model string `json:"-"`
	// reader is set for a sub-agent that only reads.
	reader *reader `json:"-"`
}

// brief sets a task, or a turn of a chat. Git is how the repository stood when the work began, if that is known.
func (c *Coder) brief(ctx context.Context, task string, who audience, git *changes.GitState, opts astralis.Options) Brief {
	written := c.instructionsToSend()
	c.awaitSecrets(ctx, written, task)
	secrets := c.secrets.Set()
	guidance := written.Prompt(func() int { return c.window(ctx, opts) })
	// What changes least comes first, so that providers can cache it across tasks.
	system := slices.Concat([]string{basePrompt}, guidance, []string{c.situation(who, git)})
	b := Brief{
		Task:          secrets.Text(expand(written, task)),
		System:        secrets.Text(strings.Join(system, "\n\n")),
		Builtins:      c.fitted(ctx, opts, slices.DeleteFunc(ToolNames(), func(name string) bool { return !c.offers(name) })),
		ReadOnly:      c.inspects(),
		Context:       c.opts.Context,
		Reasoning:     c.opts.Reasoning,
		Temperature:   c.opts.Temperature,
		NoTemperature: c.opts.Temperature == nil,
		Repairs:       *cmp.Or(c.opts.Repairs, new(DefaultRepairs)),
		MaxRepeats:    maxRepeats,
	}
	for _, t := range c.opts.Extra {
		if c.offers(t.Name) {
			b.Tools = append(b.Tools, definitionOf(t))
		}
	}
	b.Context.Policy = cmp.Or(b.Context.Policy, astralis.Summarize)
	b.SubAgents = c.offerSubAgents(ctx, b, opts)
	c.warnOfIdleHooks()
	return b
}

// window returns how many tokens the context of a run's model may hold.
func (c *Coder) window(ctx context.Context, opts astralis.Options) int {
	info, _ := opts.Provider.Describe(ctx, opts.Model) // the step reports a failure
	return cmp.Or(c.opts.Context.Tokens, info.ContextWindow, usualWindow)
}

// omits reports whether one of the agent's own tools is not offered.
func (b Brief) omits(builtin tool.Tool) bool {
	if b.Builtins == nil {
		return slices.Contains([]string{jobTool, "recall", fetchTool, "todo"}, builtin.Name)
	}
	return !slices.Contains(b.Builtins, builtin.Name)
}

// run takes the agent step. It returns the reply as a JSON string, or the value that Schema asks for.
func (b Brief) run(ctx context.Context, name string, loop astralis.Loop) (json.RawMessage, error) {
	if b.Earlier != nil {
		loop.Conversation = new(astralis.Conversation)
		if err := jsonx.Unmarshal(b.Earlier, loop.Conversation); err != nil {
			return nil, err
		}
	}
	ask := astralis.Ask{
		Prompt: b.Task, System: b.System, Schema: b.Schema, Reasoning: b.Reasoning, Model: b.model,
		Temperature: b.Temperature, NoTemperature: b.NoTemperature, Repairs: b.Repairs, Files: b.Files,
	}
	loop.OnToolError = astralis.ReportRefusals
	loop.Context = b.Context
	loop.MaxRepeats = b.MaxRepeats
	if b.Schema != nil {
		return astralis.Agent[json.RawMessage](ctx, name, ask, loop)
	}
	reply, err := astralis.Agent[string](ctx, name, ask, loop)
	return jsonx.AppendString(nil, reply), err
}
