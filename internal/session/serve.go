package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/journal"
)

// This file has the runs that workers take from a folder or a database.

// Submit queues a run of the workflow at source, and returns its id, which is made up if it
// is empty. With the id and the input of an earlier run, it does nothing. It checks no key,
// since the workers have their own.
func (s Session) Submit(ctx context.Context, source, id string, input json.RawMessage) (string, error) {
	id = cmp.Or(id, journal.NewID())
	if err := worker.CheckID(id); err != nil {
		return "", err
	}
	env, err := s.setupFor(s.Abs(source))
	if err != nil {
		return "", err
	}
	program, err := s.Build(ctx, source, nil)
	if err != nil {
		return "", err
	}
	_, code, err := identifyServed(ctx, program)
	if err != nil {
		return "", err
	}
	opts := s.WorkflowOptions(env)
	opts.OnEvent = nil
	isNew, err := worker.Submit(ctx, s.Served(), id, func(w *journal.Writer) error {
		_, err := s.placed(program).Hold(ctx, launcher.Held{Writer: w, Input: input, Queue: true, Code: code}, opts)
		if err == nil && s.RunsDir == "" && !exists(filepath.Join(s.Abs(s.Workflows()), id)) {
			runs.MarkOwn(s.Workflows(), id, program.Source) // before a worker can see the run, and refuse it
		}
		return err
	})
	switch {
	case err != nil:
		return "", err
	case !isNew:
		s.note("note: run %s has been submitted before", id)
	case s.RunsDir != "":
		runs.MarkOwn(s.Workflows(), id, program.Source)
	}
	return id, nil
}

// identifyServed is identify for a program that is to be a worker's child.
func identifyServed(ctx context.Context, program *Program) (workflow, code string, err error) {
	hello, err := program.Describe(ctx)
	if err != nil {
		return "", "", err
	}
	if !hello.Serves {
		return "", "", fmt.Errorf("%s was built on a library that is too old for workers: run `astralis init --update` in its project", program.Source)
	}
	code, err = program.Code(ctx)
	return hello.Workflow, code, err
}

// Serve works on the runs of the workflow at source, at most so many at a time, until ctx
// ends. The steps under way then have drainTimeout to end.
func (s Session) Serve(ctx context.Context, source string, slots int, drainTimeout time.Duration) error {
	env, program, err := s.OpenWorkflow(ctx, source)
	if err != nil {
		return err
	}
	if err := program.Pin(ctx); err != nil {
		return err
	}
	workflow, code, err := identifyServed(ctx, program)
	if err != nil {
		return err
	}
	code = worker.CodeWith(code, s.Engine.Options)
	w := worker.Worker{
		Store:        s.Served(),
		Workflow:     workflow,
		Code:         code,
		Concurrency:  slots,
		DrainTimeout: drainTimeout,
		Warn:         func(err error) { s.note("warning: %v", err) },
		Resume: func(ctx context.Context, job worker.Job) error {
			opts := s.WorkflowOptions(env)
			opts.Budget = s.Engine.Budget.Or(job.Run.Launch.Budget).Or(env.Config.Budget)
			return s.resumeServed(ctx, program, code, job, opts)
		},
	}
	s.note("serving the workflow %q, with the code %s", workflow, code)
	defer context.AfterFunc(ctx, func() { s.note("stopping once the steps under way have ended") })()
	w.Serve(ctx)
	return nil
}

// resumeServed has a child take a worker's run further, and says how that went.
func (s Session) resumeServed(ctx context.Context, program *Program, code string, job worker.Job, opts astralis.Options) error {
	// The usual folder is in the project, where anyone could have put a run and its answers.
	if s.RunsDir == "" && !runs.IsOwn(job.Writer.Path(), job.Run.Start.Source) {
		return &astralis.ConfigError{Message: "it was not started by you: to serve every run in the folder, name that with --runs-dir"}
	}
	opts.Park = true
	opts.Choices = job.Choices
	opts.RunsDir = s.Abs(s.Workflows()) // for the cache
	held := launcher.Held{Writer: job.Writer, Past: job.Run, Code: code, Drain: job.Drain}
	before := job.Writer.Len()
	result, err := s.placed(program).Hold(ctx, held, opts)
	stop, stopped := errors.AsType[*astralis.InterruptedError](err)
	switch {
	case stopped && result.RunID == "" && stop.Reason == journal.Crashed:
		return fmt.Errorf("%w: %s", worker.ErrDied, stop.Message)
	case job.Writer.Len() == before: // the worker tells of it
	case err == nil:
		s.note("%s: done", job.Run.ID)
	case stopped:
		s.note("%s: %s: %s", job.Run.ID, stop.Reason, clip.Line(stop.Message, 200))
	default:
		s.note("%s: failed: %s", job.Run.ID, clip.Line(err.Error(), 200))
	}
	return err
}
