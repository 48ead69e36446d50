package session

import (
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/attempts"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// A Job starts a run, or takes one further. Making a job changes nothing. Call
// Prepare, add views and an approver to Options, call Run, and then Close.
type Job struct {
	// Session is that of the folder that the run works on.
	Session Session
	// ID is the run's. For a new run, it can be replaced until Prepare.
	ID string
	// Source is the absolute path of the workflow. It is empty for the coding agent, and
	// for a run that keeps the code that its workers have.
	Source string

	// Env is loaded by Prepare. A task can be given one instead.
	Env *setup.Env
	// Prepare sets these. Agent is nil for a workflow, and Program is nil unless one runs here.
	Options astralis.Options
	Agent   *coder.Coder
	Program *Program
	// Attempts is set for a job that makes several attempts at a task, or applies one.
	Attempts *attempts.Runner
	// ModelKept lists the agent steps that are under way, and so keep the model that they have.
	ModelKept []string

	// Unchanged is the event that had ended the run, if Run found nothing to add.
	Unchanged *journal.Event

	// For a new run or a fork, these are where its journal goes and what it is given.
	runsDir string
	input   json.RawMessage
	task    string
	schema  json.RawMessage
	// earlier is the task that a new one follows up, if any.
	earlier *journal.Run
	// plan is nil unless the job makes attempts, or applies one.
	plan *attempts.Plan

	// These are for a run that has begun. Own is true if the user started it.
	past    *journal.Run
	place   runs.Run
	own     bool
	forkAt  string
	choices astralis.Choices

	// held is a fork in a database, from Prepare until Run.
	held launcher.Held
	// remote is set if workers do the job.
	remote *client.Run
}

// NewWorkflow returns the job of running the workflow at source.
func (s Session) NewWorkflow(source string, input json.RawMessage) *Job {
	return &Job{Session: s, ID: journal.NewID(), Source: s.Abs(source), runsDir: s.Workflows(), input: input}
}

// NewTask returns the job of having the coding agent do a task, which is always done
// here. Schema, if not nil, is that of the result.
func (s Session) NewTask(task string, schema json.RawMessage) (*Job, error) {
	runsDir, err := s.Tasks()
	s.Cluster = nil
	return &Job{Session: s, ID: journal.NewID(), runsDir: runsDir, task: task, schema: schema}, err
}

// Path returns that of the run's journal, which need not exist yet.
func (j *Job) Path() string {
	if j.runsDir == "" {
		return j.place.Path
	}
	return store.Dir(j.runsDir).Path(j.ID)
}

// events returns how many the run has by now, whichever process is writing them.
func (j *Job) events() int {
	now, _ := j.Session.At(j.Path()).Summary(context.Background()) // it may not have begun
	return now.Events
}

// Prepare loads the set-up, and builds the workflow or opens the agent. For a fork,
// it then writes the new journal. Call Close even if it fails.
func (j *Job) Prepare(ctx context.Context) (err error) {
	if j.Session.Cluster.HasWorkers() {
		return j.prepareRemote(ctx)
	}
	if j.plan != nil {
		err = j.prepareAttempts(ctx)
	} else if j.Source == "" {
		err = j.prepareTask(ctx)
	} else if j.Env, j.Program, err = j.Session.OpenWorkflow(ctx, j.Source); err == nil {
		j.Options = j.Session.WorkflowOptions(j.Env)
	}
	if err == nil && j.forkAt != "" {
		err = j.writeFork(ctx)
	}
	if err == nil && j.past != nil {
		j.carryOver()
	}
	return err
}

// prepareTask opens the agent.
func (j *Job) prepareTask(ctx context.Context) (err error) {
	s := j.Session
	if j.Env == nil && j.past == nil {
		j.Env, err = s.ModelSetup(ctx) // with no model, there is nothing worth a journal
	} else if j.Env == nil {
		j.Env, err = s.Setup()
	}
	if err != nil {
		return err
	}
	opts := s.AgentOptions(j.Env)
	opts.OneTask = true
	if j.Agent, err = s.OpenAgent(opts); err != nil {
		return err
	}
	j.Options = s.TurnOptions(j.Env)
	if j.past == nil {
		return nil
	}
	if err := j.vetCheck(); err != nil {
		return err
	}
	return j.Agent.StayReadOnly(j.past)
}

// Run takes the run as far as it will go. Canceling ctx interrupts a run that is here.
// One that workers have goes on, and the error is then [ErrLeftGoing].
func (j *Job) Run(ctx context.Context) (Result, error) {
	s, opts := j.Session, j.Options
	switch begun := j.place.Path != ""; {
	case j.remote != nil:
		return j.runRemote(ctx)
	case j.plan != nil:
		return j.runAttempts(ctx, opts)
	case j.held.Writer != nil:
		held := j.held
		j.held = launcher.Held{}
		return s.hold(ctx, j.Program, held, opts)
	case begun && j.Agent != nil:
		return s.ResumeTask(ctx, j.Agent, j.Path(), opts)
	case begun:
		return s.ResumeWorkflow(ctx, j.Program, j.Path(), opts)
	}
	opts.RunID = j.ID
	if j.earlier != nil {
		return j.runFollowUp(ctx, opts)
	}
	if j.Agent != nil {
		return s.StartTask(ctx, j.Agent, j.task, j.schema, opts)
	}
	return s.StartWorkflow(ctx, j.Program, j.input, opts)
}

// Close releases what Prepare took.
func (j *Job) Close() {
	if j.Agent != nil {
		j.Agent.Close()
	}
	if j.held.Writer != nil {
		_ = j.held.Writer.Close() // the job has failed already
	}
	if j.remote != nil {
		j.remote.Close()
	}
}
