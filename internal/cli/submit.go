package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/activity"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/runs"
	"github.com/astralis-go/astralis/internal/setup"
	"github.com/astralis-go/astralis/journal"
)

// This file has workers do what a job would otherwise do itself.

func (j *job) registerRemote(cmd *cobra.Command) {
	j.remote.register(cmd, "have workers do it, through")
	cmd.Flags().Float64Var(&j.workerSeconds, "worker-timeout", 0, "`seconds` of silence after which a worker's work goes to another (default 20)")
	positive(cmd, "worker-timeout")
}

// submit starts a run on the workers.
func (j *job) submit(ctx context.Context, source string, input []byte) error {
	env, err := j.workflowEnv(source)
	if env == nil { // the only other error is a missing key, and the workers have those
		return err
	}
	program, err := build(ctx, source)
	if err != nil {
		return err
	}
	hello, err := program.Describe(ctx)
	if err != nil {
		return err
	}
	order := j.newOrder(env, hello.Workflow)
	order.Job.Input = string(input)
	order.Job.Options.Source, order.Job.Options.Cwd = source, j.shelf().Dir
	runsDir := j.shelf().Workflows()
	return j.order(ctx, runsDir, runs.NewOwn(runsDir, source), order)
}

// resubmit resumes a run on the workers.
func (j *job) resubmit(ctx context.Context, p past) error {
	if !journal.IsCopy(p.path) {
		return fmt.Errorf("run %s was not started with --temporal, so it can't go on there: leave the flag out", p.ID)
	}
	env, err := j.env(setup.Options{})
	if err != nil {
		return err
	}
	if err := j.remote.rejoin(ctx, p.ID, p.path); err != nil {
		return err
	}
	j.was = p.Launch.Budget
	order := j.newOrder(env, p.Start.Workflow)
	order.After = len(p.Events)
	return j.order(ctx, runsDirOf(p.path), p.ID, order)
}

func (j *job) newOrder(env *setup.Env, workflow string) cluster.Order {
	j.engine.elsewhere = true
	order := cluster.Order{Workflow: workflow, Observability: j.engine.observed}
	order.Job.Options = j.options(env)
	order.Job.Options.Park = true // no worker has anyone to ask
	return order
}

func (j *job) order(ctx context.Context, runsDir, id string, order cluster.Order) error {
	scheduler, err := j.remote.dial(ctx, order.Workflow)
	if err != nil {
		return err
	}
	defer scheduler.Close()
	ref, path := cluster.Ref{Run: id}, journal.PathOf(runsDir, id)
	if j.workerSeconds > 0 {
		ref.Timeout = max(time.Second, seconds(j.workerSeconds))
	}
	run, bucket := journal.Summary{ID: id, Path: path, Events: order.After}, j.remote.bucketOf(runsDir)
	if order.After > 0 {
		err = j.checkIdle(ctx, scheduler, run)
	} else if j.remote.queue != "" {
		err = cluster.SetQueue(ctx, bucket, id, j.remote.queue)
	}
	if err != nil {
		return err
	}
	if err := cluster.Submit(ctx, scheduler, bucket, ref, order); err != nil {
		return err
	}
	if j.detach {
		note("It is with the workers. Once one has begun, follow it with: %s", j.commandOn("attach", id))
		defer note("journal: %s", path)
		return say(id)
	}
	return j.watch(ctx, scheduler, run, order.Job.Options)
}

// checkIdle makes sure that a run is as the user saw it, with no other order
// ahead. A worker would otherwise pass over this one.
func (a *app) checkIdle(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary) error {
	ref, runsDir := cluster.Ref{Run: run.ID}, runsDirOf(run.Path)
	// A journal that says it is running may be of a run that was ended from Temporal's side.
	busy, err := scheduler.Busy(ctx, ref)
	if busy && !isRunning(run.Path) {
		// Its leader may only just have stopped.
		soon, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		_ = scheduler.Wait(soon, ref) // how that ended does not matter
		busy, err = scheduler.Busy(ctx, ref)
	}
	if err == nil {
		err = cluster.Fetch(ctx, a.remote.bucketOf(runsDir), runsDir, run.ID)
	}
	switch {
	case err != nil:
		return err
	case busy && isRunning(run.Path):
		return errStillGoing(run.ID)
	case busy:
		return fmt.Errorf("an earlier command on run %s is still waiting for a worker: try again once that is done", run.ID)
	case hasGrown(run):
		return fmt.Errorf("run %s has moved on in the meantime: see where it stands, and try again", run.ID)
	}
	return nil
}

// watch follows a run, from after the events that it had, until the workers are done with it.
func (j *job) watch(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary, opts astralis.Options) error {
	ended := make(chan error, 1)
	following, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		err := j.await(following, scheduler, run)
		if ended <- err; isRunning(run.Path) {
			stop()
		}
	}()
	for waited := time.Duration(0); len(ended) == 0 && !hasGrown(run); waited += pollEvery {
		if time.Sleep(pollEvery); waited == 5*time.Second {
			note("No worker has taken it yet. Start one with: astralis worker WORKFLOW %s", quote(append(j.remote.again("worker"), j.sharedFlags()...)))
		}
	}
	if len(ended) > 0 && !hasGrown(run) && ctx.Err() == nil {
		if err := <-ended; err != nil {
			return err
		}
		if run.Events == 0 {
			return &astralis.InterruptedError{Reason: journal.Canceled, Message: "the run was canceled before it began"}
		}
		ended <- nil
	}

	finish := func() {}
	if canRedraw(os.Stderr) && !j.json {
		progress := activity.NewProgress(os.Stderr)
		opts.Observe(progress.Event)
		finish = progress.Close
	}
	result, err := follow(following, run, func(e journal.Event) {
		if e.Seq > run.Events && opts.OnEvent != nil {
			opts.OnEvent(e)
		}
	})
	finish()
	gaveUp := <-ended
	switch {
	case ctx.Err() != nil:
		note("The run goes on. Stop it with: %s", j.commandOn("cancel", run.ID))
		return exitStatus(statusInterrupted)
	case result.Journal == "":
		result.RunID, result.Journal, err = run.ID, run.Path, cmp.Or(gaveUp, err)
	}
	return j.conclude(result, err, ending{quiet: j.json})
}

func hasGrown(run journal.Summary) bool {
	now, err := journal.Peek(run.Path)
	return err == nil && now.Events > run.Events
}

// await keeps a run's journal up to date until the workers are done with it.
func (a *app) await(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary) error {
	runsDir := runsDirOf(run.Path)
	stop := cluster.KeepFetching(ctx, a.remote.bucketOf(runsDir), runsDir, run.ID)
	err := scheduler.Wait(ctx, cluster.Ref{Run: run.ID})
	return cmp.Or(err, stop())
}

// cancelOnWorkers stops a run that is going or parked, and waits for that.
func (a *app) cancelOnWorkers(ctx context.Context, run *journal.Run, path string) error {
	if a.remote.address == "" {
		return errOnTemporal(run.ID)
	}
	if err := a.remote.rejoin(ctx, run.ID, path); err != nil {
		return err
	}
	scheduler, err := a.remote.dial(ctx, run.Start.Workflow)
	if err != nil {
		return err
	}
	defer scheduler.Close()
	if err := scheduler.Cancel(ctx, cluster.Ref{Run: run.ID}); err != nil {
		return err
	}
	defer time.AfterFunc(5*time.Second, func() { note("The cancel is sent, and takes effect when a worker sees it.") }).Stop()
	if err := a.await(ctx, scheduler, journal.Summary{ID: run.ID, Path: path}); err != nil {
		return err
	}
	if now, err := journal.Peek(path); err != nil || now.Status != journal.StatusInterrupted {
		return cmp.Or(err, fmt.Errorf("the cancel came too late: run %s is %s", run.ID, now.Status))
	}
	return nil
}

// withdraw cancels a run that has no journal, since no worker has begun on it.
// If there is no such run, it returns notFound.
func (a *app) withdraw(ctx context.Context, id string, notFound error) error {
	scheduler, err := a.remote.dial(ctx, "") // a run that is busy has its queue
	if err != nil {
		return err
	}
	defer scheduler.Close()
	if busy, err := scheduler.Busy(ctx, cluster.Ref{Run: id}); !busy {
		return cmp.Or(err, notFound)
	}
	if err = scheduler.Cancel(ctx, cluster.Ref{Run: id}); err == nil {
		note("Run %s is canceled. It had not begun.", id)
	}
	return err
}

func errOnTemporal(runID string) error {
	return fmt.Errorf("run %s is on Temporal: add --temporal ADDRESS", runID)
}
