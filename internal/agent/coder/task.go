package coder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// The names of the built-in workflows.
const (
	TaskWorkflow = "astralis-task"
	ChatWorkflow = "astralis-tui"
	UndoWorkflow = "astralis-undo"
)

// IsAgents reports whether a workflow is one of the built-in ones that keep what undo needs.
func IsAgents(workflow string) bool {
	return workflow == TaskWorkflow || workflow == ChatWorkflow || workflow == UndoWorkflow || workflow == AttemptsWorkflow
}

// The names of their steps.
const (
	taskStep    = "task"
	turnStep    = "turn"
	compactStep = "compact"
)

// The agent's defaults. Its user wants the task finished, where a workflow's author
// wants each failure in the open.
const (
	// DefaultModelCalls is the budget of a task that is given none.
	DefaultModelCalls = 100
	// DefaultRetries is for a front end to put in the engine's options.
	DefaultRetries = 5
	DefaultRepairs = 3
	maxRepeats     = 3
)

// A Result is how a run went. The output is the reply as a JSON string, or the
// value that a schema asked for. A task that stopped at its cap of calls has an
// error, and its closing reply as the output. So has one that fails its check.
type Result = astralis.Result[json.RawMessage]

// Title shortens a task or a prompt to the title of a run.
func Title(task string) string { return clip.Line(Typed(task), 72) }

// Task does one task, as a run whose journal goes where opts say. Schema, if not nil,
// is that of the result.
func (c *Coder) Task(ctx context.Context, task string, schema json.RawMessage, opts astralis.Options) (Result, error) {
	return c.startTask(ctx, task, schema, new(journal.Run), nil, opts)
}

// startTask is Task after an earlier one, which may be empty, and its saved conversation.
func (c *Coder) startTask(ctx context.Context, task string, schema json.RawMessage, earlier *journal.Run, conversation json.RawMessage, opts astralis.Options) (Result, error) {
	if c.callsReadOnly(task) {
		defer c.holdReadOnly()()
	}
	audience := audienceOf(opts)
	attended := opts.Approver != nil // until prepare adds one
	opts = c.prepare(opts)
	git := c.gitState()
	brief := c.brief(ctx, task, audience, git, opts)
	if err := c.attach(ctx, &brief, task, nil, attended, &opts); err != nil {
		return Result{}, err
	}
	if err := c.addCheck(ctx, &brief, Typed(TaskIn(earlier))+"\n"+Typed(task), opts); err != nil {
		return Result{}, err
	}
	if err := c.carryTouched(ctx, brief.Check, earlier); err != nil {
		return Result{}, err
	}
	brief.Schema = schema
	brief.Earlier = conversation
	c.addServers(ctx, &brief, opts, nil)
	opts.Title = Title(c.secrets.Set().Text(task))
	opts.Cwd = c.project()
	opts.Budget.ModelCalls = cmp.Or(opts.Budget.ModelCalls, DefaultModelCalls)
	return c.runTask(ctx, baseline{git: git}, &brief, shownIn(earlier), opts)
}

// Resume continues the task whose journal the caller has opened, as opts.Journal and
// opts.Past. It works under the permissions that this agent has.
func (c *Coder) Resume(ctx context.Context, opts astralis.Options) (Result, error) {
	if err := c.StayReadOnly(opts.Past); err != nil {
		return Result{}, err
	}
	earlier, err := RecordsIn(opts.Past.Root.Children...)
	if err != nil {
		return Result{}, err
	}
	redo, err := c.resumeCheck(opts.Past)
	if err != nil {
		return Result{}, err
	}
	opts.Choices.Redo = slices.Concat(opts.Choices.Redo, redo)
	opts.Choices.Answers = c.hideNotes(ctx, c.network.resume(opts.Past, opts.Choices))
	c.noteReplies(opts.Past.Events...)
	c.reopen(opts.Past.Events)
	return c.runTask(ctx, baseline{records: earlier, git: c.gitState()}, nil, new(shown), c.prepare(opts))
}

// runTask starts the task of a brief or, if that is nil, resumes the one in opts.
func (c *Coder) runTask(ctx context.Context, before baseline, brief *Brief, shown *shown, opts astralis.Options) (result Result, err error) {
	defer c.renewWorld()
	opts.Observe(shown.note)
	c.git.follow(opts.Past, &opts)
	var closing closingReply
	opts.Observe(closing.note)
	var reply json.RawMessage
	workflow := astralis.Define(TaskWorkflow, func(ctx context.Context, brief Brief) (json.RawMessage, error) {
		shown.files.NotePrompt(brief.Task, 1)
		if opts.Past != nil { // by now the resume has taken back what is to be done again
			for _, step := range opts.Past.Root.Children {
				shown.noteStep(step)
			}
		}
		var err error
		reply, err = c.work(ctx, taskStep, brief, astralis.Loop{MaxTurns: math.MaxInt}, before, shown, c.endJobs)
		return reply, err
	})
	if brief != nil {
		result, err = workflow.Run(ctx, *brief, opts)
	} else {
		result, err = workflow.Resume(ctx, opts.Journal.Path(), opts)
	}
	if failsCheck(err) {
		result.Output = reply
	}
	if result.Output == nil && closing.text != "" {
		result.Output = jsonx.AppendString(nil, closing.text)
	}
	return result, err
}

// failsCheck reports whether an error says only that the work fails its check.
func failsCheck(err error) bool {
	_, failed := errors.AsType[*check.FailedError](err)
	return failed
}

// A closingReply is what a model says of its work when its calls have run out.
type closingReply struct {
	stepID string // of the agent that has been asked for it
	text   string
}

func (c *closingReply) note(e journal.Event) {
	switch {
	case e.Type == journal.TypeAgentNotice:
		if notice, _ := journal.Decode[journal.AgentNotice](&e); notice.Reason == journal.NoticeLastReply {
			c.stepID = e.StepID
		}
	case e.Type == journal.TypeInferenceResponse && e.StepID == c.stepID:
		reply, _ := journal.Decode[journal.InferenceResponse](&e) // it has just been encoded
		c.text = reply.Content.Text()
	case e.Type == journal.TypeInferenceResponse && strings.HasPrefix(c.stepID, e.StepID+"."):
		*c = closingReply{} // it was a sub-agent's, whose parent has gone on
	}
}
