package cli

import (
	"cmp"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
)

// An app is one use of the command line. Its flags fill in the session.
type app struct {
	session.Session
	// cmd is the command that is running.
	cmd *cobra.Command
	// These are the flags that several commands take, and that the session has no use for.
	json, park, detach, showContext bool
	// target and choices are for a run that has begun.
	target  session.Target
	choices astralis.Choices
	// storeURL is that of the runs, if they are on S3.
	storeURL string
	// source is the workflow whose code the workers are asked for, if it is here.
	source string
	// progress is drawn on stderr, while it is not nil.
	progress atomic.Pointer[activity.Progress]
	// afterSuccess, if set, has more to say about a task that succeeds.
	afterSuccess func(runID string)
	// unprinted is why a run's events, or its result, did not reach stdout.
	unprinted error
}

func newApp(driver *cluster.Driver) *app {
	a := new(app)
	a.Dir, _ = os.Getwd() // if it has gone, so has all that is looked for there
	a.Relative = true
	a.Observers = new(session.Observers)
	a.Note = func(line string) {
		defer a.hideProgress()()
		note("%s", line)
	}
	a.Cluster = &client.Client{Driver: driver, Note: a.Note, Explain: a.explainUnserved}
	return a
}

// showProgress draws a workflow's steps on stderr, until endProgress.
func (a *app) showProgress() *activity.Progress {
	progress := activity.NewProgress(os.Stderr)
	a.progress.Store(progress)
	return progress
}

// hideProgress takes away what is drawn, if anything, until show is called.
func (a *app) hideProgress() (show func()) {
	if progress := a.progress.Load(); progress != nil {
		return progress.Hide()
	}
	return func() {}
}

func (a *app) endProgress() {
	if progress := a.progress.Swap(nil); progress != nil {
		progress.Close()
	}
}

// completeRuns offers the ids of runs to a shell.
func (a *app) completeRuns(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	choices := []cobra.Completion{"last"}
	list, _ := a.Summaries(cmd.Context(), false) // offer those that can be read
	for _, run := range list[:min(50, len(list))] {
		choices = append(choices, cobra.CompletionWithDesc(sanitize.Line(run.ID), sanitize.Line(cmp.Or(run.Title, run.Workflow))))
	}
	return choices, cobra.ShellCompDirectiveKeepOrder
}
