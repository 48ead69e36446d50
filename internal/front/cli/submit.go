package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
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
	name, code, err := j.identify(ctx, source)
	if err != nil {
		return err
	}
	scheduler, err := j.remote.dial(ctx, name)
	if err != nil {
		return err
	}
	defer scheduler.Close()
	runsDir := j.shelf().Workflows()
	id := runs.NewOwn(runsDir, source)
	if j.remote.queue != "" {
		if err := cluster.SetQueue(ctx, j.remote.bucketOf(runsDir), id, j.remote.queue); err != nil {
			return err
		}
	}
	order := j.newOrder(env)
	order.Job.Input = string(input)
	order.Job.Options.Source, order.Job.Options.Cwd = source, j.shelf().Dir
	return j.order(ctx, scheduler, journal.Summary{ID: id, Workflow: name, Path: journal.PathOf(runsDir, id)}, cluster.Ref{Run: id, Code: code}, order)
}

// identify returns the name and the code of the workflow that workers are to have.
func (j *job) identify(ctx context.Context, source string) (name, code string, err error) {
	program, err := build(ctx, source)
	if err != nil {
		return "", "", err
	}
	hello, err := program.Describe(ctx)
	if err != nil {
		return "", "", err
	}
	j.remote.workflow = source
	code, err = program.Code(ctx)
	return hello.Workflow, code, err
}

// resubmit resumes a run on the workers, with its source as that is now, if it is here.
func (j *job) resubmit(ctx context.Context, p past) error {
	if !journal.IsCopy(p.path) {
		return fmt.Errorf("run %s was not started with --temporal, so it can't go on there: leave the flag out", p.ID)
	}
	env, err := j.env(setup.Options{})
	if err != nil {
		return err
	}
	run := journal.Summary{ID: p.ID, Workflow: p.Start.Workflow, Path: p.path, Events: len(p.Events)}
	ref, err := j.codeFor(ctx, p)
	if err != nil {
		return err
	}
	if err := j.remote.rejoin(ctx, p.ID, p.path); err != nil {
		return err
	}
	scheduler, err := j.remote.dial(ctx, run.Workflow)
	if err != nil {
		return err
	}
	defer scheduler.Close()
	answers := j.choices.Answers
	if len(answers) > 0 {
		if err := cluster.Answer(ctx, j.remote.bucketOf(runsDirOf(p.path)), p.Run, answers, env.Router); err != nil {
			return err
		}
	}
	status, err := dropAstray(ctx, scheduler, ref)
	if err == nil && len(answers) == 0 { // which hold wherever the run has got to
		err = j.checkIdle(ctx, scheduler, run, status)
	}
	if err != nil {
		return err
	}
	order := j.newOrder(env)
	order.After = run.Events
	return j.order(ctx, scheduler, run, ref, order)
}

// codeFor returns the reference to a run, with the code that it is to go on with.
func (j *job) codeFor(ctx context.Context, p past) (cluster.Ref, error) {
	if p.source == "" {
		note("note: the run keeps its code, %s; to move it to other code, add --workflow FILE", p.Launch.Code)
		return cluster.Ref{Run: p.ID, Code: p.Launch.Code, Keep: true}, nil
	}
	name, code, err := j.identify(ctx, p.source)
	if err == nil && name != p.Start.Workflow {
		err = fmt.Errorf("run %s is of the workflow %q, and %s is %q", p.ID, p.Start.Workflow, p.source, name)
	}
	if err == nil && code != p.Launch.Code {
		note("note: %s has changed, so the run moves from the code %s to %s", p.source, p.Launch.Code, code)
	}
	return cluster.Ref{Run: p.ID, Code: code}, err
}

// newOrder keeps the flags apart from the config, since a zero among them is still a choice.
func (j *job) newOrder(env *setup.Env) cluster.Order {
	j.engine.elsewhere = true
	opts := j.complete(j.engine.options(env, j.was))
	order := cluster.Order{Budget: opts.Budget, Observability: j.engine.observed}
	if opts.Retries > 0 || j.engine.set.Changed("retries") {
		order.Retries = new(opts.Retries)
	}
	opts.Budget, opts.Choices.Answers = j.engine.budget, nil
	opts.Park = true // no worker has anyone to ask
	order.Job.Options = opts
	return order
}

// order has a run taken further, from after the events that it has.
func (j *job) order(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary, ref cluster.Ref, order cluster.Order) error {
	if j.workerSeconds > 0 {
		ref.Timeout = max(time.Second, seconds(j.workerSeconds))
	}
	if err := cluster.Submit(ctx, scheduler, j.remote.bucketOf(runsDirOf(run.Path)), ref, order); err != nil {
		return err
	}
	if !j.detach {
		return j.watch(ctx, scheduler, run, order.Job.Options)
	}
	if status, _ := settle(ctx, scheduler, ref); status.Waiting { // it has been submitted, whatever else fails
		note("%s", j.unserved(ctx, scheduler, run, status))
	}
	note("Once a worker has begun, follow it with: %s", j.commandOn("attach", run.ID))
	defer note("journal: %s", run.Path)
	return say(run.ID)
}

// checkIdle makes sure that a run is as the user saw it, with no other order
// ahead. A worker would otherwise pass over this one.
func (a *app) checkIdle(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary, status cluster.Status) (err error) {
	ref, runsDir := cluster.Ref{Run: run.ID}, runsDirOf(run.Path)
	// A journal that says it is running may be of a run that was ended from Temporal's side.
	for ; err == nil; status, err = settle(ctx, scheduler, ref) {
		switch err := cluster.Fetch(ctx, a.remote.bucketOf(runsDir), runsDir, run.ID); {
		case err != nil:
			return err
		case status.Waiting:
			return fmt.Errorf("an earlier command on run %s is still waiting for a worker\n%s", run.ID, a.unserved(ctx, scheduler, run, status))
		case status.Busy && isRunning(run.Path):
			return errStillGoing(run.ID)
		case hasGrown(run):
			return fmt.Errorf("run %s has moved on in the meantime: see where it stands, and try again", run.ID)
		case !status.Busy:
			return nil
		}
		time.Sleep(2 * pollEvery) // its leader has only just stopped, or is about to begin
	}
	return err
}

// watch follows a run, from after the events that it had, until the workers are done with it.
func (j *job) watch(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary, opts astralis.Options) error {
	_, hide, finish := j.showProgress(&opts)
	ended := make(chan error, 1)
	go func() {
		ended <- j.await(ctx, scheduler, run, func(news string) {
			defer hide()()
			note("%s", news)
		})
	}()
	going := func() bool { return len(ended) == 0 }
	for going() && !hasGrown(run) {
		time.Sleep(pollEvery)
	}
	untaken := maps.Clone(j.choices.Answers)
	var closing *journal.Event
	result, err := follow(ctx, run, going, func(e journal.Event) {
		if e.Type.RunStatus() != journal.StatusRunning {
			closing = &e
		}
		if e.Seq > run.Events && e.Type == journal.TypeApproval {
			delete(untaken, e.StepID)
		}
		if e.Seq > run.Events && opts.OnEvent != nil {
			opts.OnEvent(e)
		}
	})
	gaveUp := <-ended
	finish()
	switch {
	case ctx.Err() != nil:
		note("The run goes on. Stop it with: %s", j.commandOn("cancel", run.ID))
		return exitStatus(statusInterrupted)
	case gaveUp != nil && !hasGrown(run):
		return gaveUp
	case gaveUp != nil && isRunning(run.Path):
		err = gaveUp
	case !exists(run.Path):
		return &astralis.InterruptedError{Reason: journal.Canceled, Message: "the run was canceled before it began"}
	case result.Journal != "" && closing != nil: // someone else's command may have begun since
		if result.Output, err = outcomeOf(closing); j.json && closing.Seq <= run.Events {
			j.printEvent(*closing) // no event was added, and this one has the result
		}
	}
	for _, id := range slices.Sorted(maps.Keys(untaken)) {
		note("note: step %s has not taken your answer. Unless the run is canceled, it will if it asks the same again.", id)
	}
	return j.conclude(result, err, ending{quiet: j.json, flags: j.again()})
}

func hasGrown(run journal.Summary) bool {
	now, err := journal.Peek(run.Path)
	return err == nil && now.Events > run.Events
}

// await keeps a run's journal up to date until the workers are done with it, and tells if none has it.
func (a *app) await(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary, tell func(string)) error {
	telling, hush := context.WithCancel(ctx)
	defer hush()
	go a.keepTelling(telling, scheduler, run, tell)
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
	ref := cluster.Ref{Run: run.ID}
	if _, err := dropAstray(ctx, scheduler, ref); err != nil {
		return err
	}
	if err := scheduler.Cancel(ctx, ref); err != nil {
		return err
	}
	tell := func(news string) { note("The cancel is sent, and takes effect when a worker sees it.\n%s", news) }
	if err := a.await(ctx, scheduler, journal.Summary{ID: run.ID, Workflow: run.Start.Workflow, Path: path}, tell); err != nil {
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
	if status, err := scheduler.Status(ctx, cluster.Ref{Run: id}); !status.Busy {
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
