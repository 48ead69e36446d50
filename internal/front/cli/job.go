package cli

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/front/tui"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/view/activity"
)

// A job is a command's turn at a run: its start, or its continuation. Whichever
// it is, it is watched, asked about and concluded in the same way.
type job struct {
	*app
	engine engineFlags
	agent  agentFlags
	json   bool
	park   bool
	detach bool
	// workflow is the absolute path of the code that the user has named for a run that has begun.
	workflow string
	// workerSeconds is how long a worker may be silent.
	workerSeconds float64

	// was is the budget that the run had, and choices what the user has settled about it.
	was     astralis.Budget
	choices astralis.Choices
	// afterwards, if set, has more to say about a task that succeeds.
	afterwards func(runID string)
}

func (j *job) register(cmd *cobra.Command) {
	j.engine.register(cmd)
	j.agent.register(cmd)
	set := cmd.Flags()
	set.BoolVar(&j.json, "json", false, "write the run's events to stdout, as they are in the journal")
	set.BoolVar(&j.park, "park", false, "with nobody to ask, stop with status 3 until approve or reject, in place of a no")
	set.BoolVar(&j.detach, "detach", false, "go on in the background, and park at any question")
	cmd.MarkFlagsMutuallyExclusive("json", "detach")
}

// complete adds what the job's own flags ask for to the engine's options.
func (j *job) complete(opts astralis.Options) astralis.Options {
	opts.Park, opts.Choices = j.park || j.detach, j.choices
	if j.json {
		opts.Observe(j.printEvent)
	}
	return opts
}

// again returns the flags that a later command on the run would need.
func (j *job) again() []string {
	flags := j.engine.again()
	if j.workflow != "" {
		flags = append(flags, "--workflow", j.workflow)
	}
	if j.park || j.detach {
		flags = append(flags, "--park")
	}
	return flags
}

// workflowEnv loads the set-up for running the workflow at source. A config in the
// working folder comes first, and then one beside the workflow.
func (a *app) workflowEnv(source string) (*setup.Env, error) {
	dir := a.shelf().Dir
	beside := source
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		beside = filepath.Dir(source)
	}
	if !exists(filepath.Join(dir, config.FileName)) && exists(filepath.Join(beside, config.FileName)) {
		dir = beside
	}
	// Running a project's own code is consent to what its config says.
	env, err := a.env(setup.Options{Dir: dir, Consent: strings.HasPrefix(source+"/", strings.TrimSuffix(dir, "/")+"/")})
	if err != nil {
		return nil, err
	}
	return env, env.Router.CheckKeys()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// build compiles a workflow, and says so if that takes a while.
func build(ctx context.Context, source string) (*launcher.Program, error) {
	var slow *time.Timer
	program, err := launcher.Build(ctx, source, func() {
		slow = time.AfterFunc(3*time.Second, func() { note("compiling %s; only the first build takes this long", filepath.Base(source)) })
	})
	if slow != nil {
		slow.Stop()
	}
	return program, err
}

// showProgress draws a workflow's steps on a terminal. Elsewhere, and under --json,
// progress is nil and the two functions do nothing.
func (j *job) showProgress(opts *astralis.Options) (progress *activity.Progress, hide func() (show func()), finish func()) {
	if !canRedraw(os.Stderr) || j.json {
		return nil, func() func() { return func() {} }, func() {}
	}
	progress = activity.NewProgress(os.Stderr)
	opts.Observe(progress.Event)
	return progress, progress.Hide, progress.Close
}

// onWorkflow builds the workflow at an absolute path, and has do run or resume it.
func (j *job) onWorkflow(ctx context.Context, source string, do func(*launcher.Program, astralis.Options) (launcher.Result, error)) error {
	env, err := j.workflowEnv(source)
	if err != nil {
		return err
	}
	program, err := build(ctx, source)
	if err != nil {
		return err
	}
	opts := j.complete(j.engine.options(env, j.was))
	progress, hide, finish := j.showProgress(&opts)
	if progress != nil {
		program.Stderr = progress
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		if terminal := ask.Open(); terminal != nil {
			opts.Approver = func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
				defer hide()()
				return terminal.Approve(ctx, q)
			}
		}
	}
	result, err := do(program, opts)
	finish()
	return j.conclude(result, err, ending{quiet: j.json, flags: j.again()})
}

// onTask prepares the coding agent in the working folder, and has do run or resume a task.
func (j *job) onTask(ctx context.Context, env *setup.Env, do tui.Task) error {
	options := j.agent.options(env, j.shelf())
	options.OneTask = true
	agent, err := coder.Open(ctx, options)
	if err != nil {
		return err
	}
	defer agent.Close()
	opts := j.complete(j.engine.agentOptions(env, j.was))
	if terminal := ask.Open(); terminal != nil {
		opts.Approver = terminal.Approve
	}
	unasked := &unasked{agent: agent}
	opts.Observe(unasked.event)
	end := ending{text: true, quiet: j.json, flags: append(j.agent.again(), j.again()...), afterwards: j.afterwards, unasked: unasked}
	if !j.json {
		note("astralis in %s, mode %s", agent.Workspace(), agent.Permissions().Name())
	}
	if !j.json && !j.agent.showContext && ownsTerminal() {
		result, err := tui.Watch(ctx, env, agent, opts, do)
		note("")
		end.quiet = canRedraw(os.Stdout) && bytes.HasPrefix(result.Output, []byte(`"`)) // a reply has been shown there
		return j.conclude(result, err, end)
	}
	if !j.json {
		log := &activity.Log{Out: os.Stderr, Context: j.agent.showContext, Expanded: env.Settings.ExpandedToolCalls}
		opts.OnDelta = log.Delta
		opts.Observe(log.Event)
	}
	result, err := do(ctx, agent, opts)
	return j.conclude(result, err, end)
}
