package launcher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/pace"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A Result is how a run went, with its output as JSON.
type Result = astralis.Result[json.RawMessage]

// Describe returns the name and the schemas of the program's workflow.
func (p *Program) Describe(ctx context.Context) (pipe.Hello, error) {
	child, err := p.Start(ctx, func(*pipe.Conn) {})
	if err != nil {
		return pipe.Hello{}, err
	}
	child.Stop()
	return child.Hello, nil
}

// Doc returns the comment above the program's package clause, if it has one.
func (p *Program) Doc() string {
	for _, path := range append(goFiles(p.Source), p.Source) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
		if err == nil && file.Doc.Text() != "" {
			return strings.TrimSpace(file.Doc.Text())
		}
	}
	return ""
}

// Run is [astralis.Workflow.Run] in a child of its own. The options must have a RunID,
// and a RunsDir that is absolute if the program has a Dir. Hooks, and a journal that
// is already open, can't be passed to a child.
func (p *Program) Run(ctx context.Context, input json.RawMessage, opts astralis.Options) (Result, error) {
	opts.Source = p.Source
	return p.do(ctx, pipe.OpRun, Job{Input: string(input), Journal: journal.PathOf(opts.RunsDir, opts.RunID), Options: opts}, nil)
}

// Resume is [astralis.Workflow.Resume] in a child of its own.
func (p *Program) Resume(ctx context.Context, path string, opts astralis.Options) (Result, error) {
	return p.do(ctx, pipe.OpResume, Job{Journal: path, Options: opts}, nil)
}

// Replay is [astralis.Workflow.Replay] in a child of its own.
func (p *Program) Replay(ctx context.Context, path string) (Result, error) {
	return p.do(ctx, pipe.OpReplay, Job{Journal: path}, nil)
}

// do starts a child, has it do one job, and stops it. If the child dies meanwhile,
// the error is an [*astralis.InterruptedError], which do also writes to the journal
// unless the job is a replay or has a host. Host may be nil.
func (p *Program) do(ctx context.Context, op string, j Job, host *Host) (_ Result, err error) {
	opts := j.Options
	if p.Dir != "" {
		if j.Journal, err = filepath.Abs(j.Journal); err != nil {
			return Result{}, err
		}
	}
	if opts.Provider != nil {
		j.Options.Secrets = append(opts.Provider.Secrets(), opts.Secrets...)
	}
	j.Events = opts.OnEvent != nil
	j.Deltas = opts.OnDelta != nil
	j.Approver = opts.Approver != nil
	child, err := p.Start(ctx, func(conn *pipe.Conn) {
		serve(conn, opts)
		if host != nil {
			host.serve(conn)
		}
	})
	if err != nil {
		return Result{}, err
	}
	// Code that ignores its context does not get to hold up an interrupt.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, child.kill) })()
	if host != nil && host.Drain != nil {
		defer context.AfterFunc(host.Drain, func() { _ = child.Notify(pipe.OpDrain, struct{}{}) })() // or the child has gone
	}
	result, err := pipe.Call[Result](ctx, child.Conn, op, j, nil)
	status := child.Stop()
	if result.RunID != "" || !errors.Is(err, pipe.ErrClosed) {
		return result, err
	}
	stop := &astralis.InterruptedError{Reason: journal.Crashed, Message: fmt.Sprintf("the workflow's process ended with status %d in the middle of the run", status)}
	if ctx.Err() != nil || status == pipe.StatusInterrupted {
		stop = &astralis.InterruptedError{Reason: journal.Canceled, Message: "the run was interrupted", Err: ctx.Err()}
		if stop.Err == nil {
			stop.Err = context.Canceled
		}
	}
	if op == pipe.OpReplay || host != nil {
		return Result{Journal: j.Journal}, stop
	}
	return closeJournal(j.Journal, stop, opts.OnEvent), stop
}

// closeJournal writes the last line for a child that could not.
func closeJournal(path string, stop *astralis.InterruptedError, onEvent func(journal.Event)) Result {
	w, run, err := journal.Open(path)
	if err != nil {
		return Result{} // the child got nowhere, or the run is another's by now
	}
	defer w.Close()
	if run.Status == journal.StatusRunning {
		_, _ = store.NewRecorder(w, onEvent).Write("", journal.RunInterrupted{Reason: stop.Reason, Message: stop.Message})
	}
	return Result{RunID: run.ID, Journal: path, Spend: run.Spend()}
}

// progressEvery is how often a child is told that a reply is still coming.
const progressEvery = 20 * time.Millisecond

// serve has the options' approver, observers and provider answer a child.
func serve(conn *pipe.Conn, opts astralis.Options) {
	if opts.Approver != nil {
		pipe.Handle(conn, pipe.OpApprove, func(ctx context.Context, q astralis.Question, _ func()) (astralis.Decision, error) {
			return opts.Approver(ctx, q)
		})
	}
	if opts.OnEvent != nil {
		pipe.Listen(conn, pipe.OpEvent, opts.OnEvent)
	}
	if opts.OnDelta != nil {
		pipe.Listen(conn, pipe.OpDelta, opts.OnDelta)
	}
	if opts.Provider == nil {
		return
	}
	pipe.Handle(conn, pipe.OpDescribe, func(ctx context.Context, name string, _ func()) (pipe.FromProvider, error) {
		info, err := opts.Provider.Describe(ctx, name)
		return pipe.FromProvider{Info: info, Secrets: opts.Provider.Secrets(), Slowing: pace.Process.IsSlowing()}, forChild(err)
	})
	pipe.Handle(conn, pipe.OpGenerate, func(ctx context.Context, req model.Request, progress func()) (pipe.FromProvider, error) {
		shown := false
		show := func(d model.Delta) {
			if opts.OnDelta != nil && !req.Origin.Summary {
				shown = true
				d.StepID = req.Origin.StepID
				d.StepName = req.Origin.StepName
				opts.OnDelta(d)
			}
		}
		lastProgress := time.Now()
		reply, err := opts.Provider.Generate(ctx, &req, func(d model.Delta) {
			if d.Text != "" {
				show(d)
			}
			if time.Since(lastProgress) > progressEvery {
				lastProgress = time.Now()
				progress()
			}
		})
		switch { // the child has seen none of the deltas, so it can't take them back
		case shown && err != nil && ctx.Err() != nil:
			show(model.Delta{Kind: model.DeltaWithdrawn, Reason: model.WithdrawnCanceled})
		case shown && err != nil:
			show(model.Delta{Kind: model.DeltaWithdrawn, Reason: model.WithdrawnFailed})
		}
		return pipe.FromProvider{Reply: reply, Secrets: opts.Provider.Secrets(), Slowing: pace.Process.IsSlowing()}, forChild(err)
	})
}

// forChild returns a provider's error as [pipe.Version] has it. A journal calls a
// [model.Error] by another name, which not every child of that version knows.
func forChild(err error) error {
	cause, ok := errors.AsType[*model.Error](err)
	if !ok {
		return err
	}
	return journal.Failure{Type: "model.Error", Message: err.Error(), Details: journal.FailureOf(cause).Details}.Err()
}
