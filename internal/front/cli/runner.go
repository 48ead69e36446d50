package cli

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/front/tui"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
)

// jobFlags adds those of every command that starts a run or continues one.
func (a *app) jobFlags(cmd *cobra.Command) {
	a.engineFlags(cmd)
	a.agentFlags(cmd)
	a.jsonFlag(cmd, "write the run's events to stdout, as they are in the journal")
	cmd.Flags().BoolVar(&a.park, "park", false, "stop with status 3 at a sleep, and in place of a no when there is nobody to ask")
	cmd.Flags().BoolVar(&a.Engine.Cache, "cache", false, "in a workflow, reuse the valid answers that earlier runs with --cache got to the same requests")
	cmd.Flags().BoolVar(&a.detach, "detach", false, "go on in the background, and park at any question")
	cmd.MarkFlagsMutuallyExclusive("json", "detach")
}

// do carries out a job. Stdin is what the command has read, for a process in the background to read again.
func (a *app) do(ctx context.Context, job *session.Job, stdin []byte) error {
	onWorkers := a.Cluster.HasWorkers()
	if id := detachedID(); id != "" {
		job.ID = id
	} else if a.detach && !onWorkers {
		return a.handOver(ctx, job, stdin)
	}
	defer job.Close()
	if err := job.Prepare(ctx); err != nil {
		return err
	}
	if a.Engine.Cache && job.Agent != nil {
		return errors.New("--cache is for a workflow, and this is a task: leave the flag out")
	}
	if a.cmd.Flags().Changed("model") && len(job.ModelKept) > 0 {
		steps := clip.Line(strings.Join(job.ModelKept, ","), 200)
		note("note: an agent that is under way keeps its model; to start it afresh on %s, stop and add --redo %s", a.Engine.Model, steps)
	}
	if !a.detach || !onWorkers {
		return a.watch(ctx, job)
	}
	if err := job.Submit(ctx); err != nil {
		return err
	}
	return a.leave(job, "Once a worker has begun, follow it with")
}

// detachedEnv gives the process in the background the id of its run.
const detachedEnv = "ASTRALIS_DETACHED"

// detachedID returns that id, if this is that process. Its children are not.
var detachedID = sync.OnceValue(func() string {
	defer os.Unsetenv(detachedEnv)
	return os.Getenv(detachedEnv)
})

// handOver has this same command do the job in the background.
func (a *app) handOver(ctx context.Context, job *session.Job, stdin []byte) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args, env := a.ownCommand()
	cmd := &exec.Cmd{Path: self, Args: args, Env: append(env, detachedEnv+"="+job.ID), Stdin: bytes.NewReader(stdin)}
	err = job.Detach(ctx, cmd, os.Stderr)
	if errors.Is(err, session.ErrNotBegun) {
		return exitStatus(cmd.ProcessState.ExitCode())
	}
	if err != nil {
		return err
	}
	return a.leave(job, "It goes on in the background. Follow it with")
}

// leave prints the id of a run that goes on without this process, and how to follow it.
func (a *app) leave(job *session.Job, how string) error {
	note("%s: %s", how, a.commandOn("attach", job.ID))
	defer note("journal: %s", job.Path())
	return say(job.ID)
}

// watch runs a job that is prepared, and concludes it.
func (a *app) watch(ctx context.Context, job *session.Job) error {
	a.park = a.park || a.detach || job.Options.Park
	job.Options.Park = a.park
	if job.Attempts != nil {
		return a.watchAttempts(ctx, job)
	}
	if job.Agent != nil || job.Program != nil && isTerminal(os.Stdin) {
		a.askOnTerminal(job)
	}
	end := ending{quiet: a.json, flags: a.again()}
	if job.Agent != nil {
		end.text = true
		end.unseen = a.json || job.Unchanged != nil
		end.flags = append(a.agentAgain(), end.flags...)
		end.more = job.WatchRefusals()
	}
	if a.json || job.Agent == nil { // the views of a task show these themselves
		job.Options.Observe(noteCaveats(a.Note))
	}
	if a.Engine.KeepReplies {
		job.Options.Observe(noteKeptReplies(a.Note))
	}
	switch {
	case a.json:
		job.Options.Observe(a.printEvent)
	case job.Agent != nil: // a task is shown as the chat would, or else as lines of a log
		note("astralis in %s, mode %s", job.Agent.Workspace(), job.Agent.Permissions().Name())
		if !a.showContext && ownsTerminal() {
			result, err := tui.Watch(ctx, job)
			note("")
			end.quiet = canRedraw(os.Stdout) && bytes.HasPrefix(result.Output, []byte(`"`)) // a reply has been shown there
			return a.conclude(result, err, end)
		}
		log := &activity.Log{Out: os.Stderr, Context: a.showContext, Expanded: job.Env.Settings.ExpandedToolCalls}
		job.Options.OnDelta = log.Delta
		job.Options.Observe(log.Event)
	case canRedraw(os.Stderr):
		progress := a.showProgress()
		job.Options.Observe(progress.Event)
		if job.Program != nil {
			job.Program.Stderr = progress
		}
	default:
		job.Options.Observe(func(e journal.Event) {
			if text := activity.Wait(&e); text != "" && (!a.park || e.Type == journal.TypeAnswerRefused) {
				note("note: %s", text)
			}
		})
	}
	result, err := job.Run(ctx)
	if a.json && job.Unchanged != nil {
		a.printEvent(*job.Unchanged) // no event was added, and this one has the result
	}
	return a.conclude(result, err, end)
}

// noteCaveats returns an observer that says each caveat about a model once, although every
// batch on a worker, and every run of an eval, has them again.
func noteCaveats(say func(line string)) func(journal.Event) {
	var told sync.Map
	return func(e journal.Event) {
		if e.Type != journal.TypeModelCaveat {
			return
		}
		caveat := feed.Gist(&e)
		if _, again := told.LoadOrStore(caveat, true); !again {
			say("note: " + caveat)
		}
	}
}

// askOnTerminal has a job's questions put there, if there is one.
func (a *app) askOnTerminal(job *session.Job) {
	if terminal := ask.Open(); terminal != nil {
		terminal.Dir = job.Session.Dir
		terminal.Agent = job.Agent
		if job.Agent != nil {
			job.Agent.PutServerQuestionsTo(terminal.AnswerServer)
		}
		job.Options.Approver = func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
			defer a.hideProgress()()
			return terminal.Approve(ctx, q)
		}
	}
}
