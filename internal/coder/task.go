package coder

import (
	"cmp"
	"context"
	"encoding/json"
	"math"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/changes"
	"github.com/astralis-go/astralis/internal/clip"
	"github.com/astralis-go/astralis/internal/jsonx"
	"github.com/astralis-go/astralis/internal/runs"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// The names of the built-in workflows.
const (
	TaskWorkflow = "astralis-task"
	ChatWorkflow = runs.ChatWorkflow
	UndoWorkflow = "astralis-undo"
)

// DefaultModelCalls is the budget of a task that is given none.
const DefaultModelCalls = 100

// A Result is how a run went. The output is the reply as a JSON string, or the
// value that a schema asked for.
type Result = astralis.Result[json.RawMessage]

// A Brief is the input of a task. It holds all that shapes the requests, so that
// a run replays and resumes whatever has become of the files that it came from.
type Brief struct {
	Task      string                 `json:"task"`
	System    string                 `json:"system"`
	Tools     []model.Tool           `json:"tools,omitempty"`
	Schema    json.RawMessage        `json:"schema,omitempty"`
	Context   astralis.ContextLimits `json:"context,omitzero"`
	Reasoning model.Reasoning        `json:"reasoning,omitempty"`
}

func (c *Coder) brief(task string, schema json.RawMessage) Brief {
	secrets := c.secrets.Set()
	return Brief{
		Task: secrets.Text(task), System: secrets.Text(c.systemPrompt()), Tools: definitionsOf(c.extras()),
		Schema: schema, Context: c.opts.Context, Reasoning: c.opts.Reasoning,
	}
}

func title(task string) string { return clip.Line(task, 72) }

// Task does one task. Schema, if not nil, is that of the result.
func (c *Coder) Task(ctx context.Context, task string, schema json.RawMessage, opts astralis.Options) (Result, error) {
	opts = c.prepare(opts)
	brief := c.brief(task, schema)
	opts.Title, opts.Cwd, opts.Budget.ModelCalls = title(brief.Task), c.workspace, cmp.Or(opts.Budget.ModelCalls, DefaultModelCalls)
	if opts.RunID == "" {
		opts.RunID = runs.NewOwn(c.runsDir, "")
	}
	return c.task(nil).Run(ctx, brief, opts)
}

// Resume continues a task, under the permissions that this agent has now.
func (c *Coder) Resume(ctx context.Context, path string, opts astralis.Options) (Result, error) {
	w, past, err := journal.Open(path)
	if err != nil {
		return Result{}, err
	}
	defer w.Close()
	earlier, err := recordsIn(past.Root.Children...)
	if err != nil {
		return Result{}, err
	}
	opts.Journal, opts.Past = w, past
	return c.task(earlier).Resume(ctx, path, c.prepare(opts))
}

func (c *Coder) task(earlier []changes.Record) *astralis.Workflow[Brief, json.RawMessage] {
	return astralis.Define(TaskWorkflow, func(ctx context.Context, brief Brief) (json.RawMessage, error) {
		return c.work(ctx, "task", brief, astralis.Loop{MaxTurns: math.MaxInt}, earlier, &nestedInstructions{coder: c})
	})
}

// work is one agent step, with evidence of what it changed.
func (c *Coder) work(ctx context.Context, name string, brief Brief, loop astralis.Loop, earlier []changes.Record, notes *nestedInstructions) (json.RawMessage, error) {
	e, err := c.watch(ctx, earlier)
	if err != nil {
		return nil, err
	}
	var reply json.RawMessage
	if loop.Tools, err = c.toolSet(brief.Tools, e, notes); err == nil {
		reply, err = brief.run(ctx, name, loop)
	}
	return reply, cmp.Or(err, e.close(ctx))
}

func (b Brief) run(ctx context.Context, name string, loop astralis.Loop) (json.RawMessage, error) {
	ask := astralis.Ask{Prompt: b.Task, System: b.System, Schema: b.Schema, Reasoning: b.Reasoning}
	loop.OnToolError, loop.Context = astralis.ReportRefusals, b.Context
	if b.Schema != nil {
		return astralis.Agent[json.RawMessage](ctx, name, ask, loop)
	}
	reply, err := astralis.Agent[string](ctx, name, ask, loop)
	return jsonx.AppendString(nil, reply), err
}
