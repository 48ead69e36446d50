// Package cli is the astralis command line: its flags, and what it prints. Package session
// does the work. Results go to stdout, and all else to stderr.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
)

// version is set when a release is built.
var version string

// Main runs the command line, and returns its exit status.
func Main(args []string) int { return MainWith(args, nil) }

// MainWith is Main for a program that can reach other machines itself.
func MainWith(args []string, driver *cluster.Driver) int {
	ctx, stop := process.UntilSignal()
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := newApp(driver)
	defer a.closeDatabase()
	defer a.StopObservers()
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if status, reported := errors.AsType[exitStatus](err); reported {
		return int(status)
	}
	if err != nil && ctx.Err() != nil {
		return statusInterrupted
	}
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		printError(err)
	}
	return statusOf(err)
}

// Commands returns the tree of commands.
func Commands() *cobra.Command { return newApp(nil).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           `astralis ["FIRST MESSAGE"]`,
		Short:         "Run language models in typed Go programs, or as a coding agent, with a record of all they do",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		a.cmd = cmd
		err := a.reachOut(args)
		if err == nil {
			err = a.checkFlags()
		}
		if cmd.Name() == "diff" || cmd.Flags().Changed("waiting") { // for these, 1 is a finding
			return notCompared(err)
		}
		return err
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; `%s --help` lists the flags", err, cmd.CommandPath())
	})
	a.opensChat(root, false)
	root.PersistentFlags().StringVar(&a.ConfigPath, "config", "", "config `file`, in place of the project's astralis.config.json")
	root.PersistentFlags().StringVar(&a.RunsDir, "runs-dir", "", "`folder` for journals, in place of the usual ones, or a database as postgres://USER@HOST/NAME; for Temporal, also s3://BUCKET/PREFIX")
	addCommands(root, "Work:", []command{
		{`run WORKFLOW | "TASK" [-] | -`, "Run a workflow, or have the coding agent do a task", a.runCommand},
		{`tui ["FIRST MESSAGE"]`, "Chat read-only (astralis with no command chats, and may edit)", a.tuiCommand},
		{"demo", "Watch the agent repair a small project; needs no key", a.demoCommand},
		{"eval [WORKFLOW] CASES | --bundled", "Score a workflow, or the coding agent, on a file of cases", a.evalCommand},
		{"submit WORKFLOW", "Queue a run for a worker", a.submitCommand},
		{"worker WORKFLOW", "Work on the runs in a folder, in a database or on Temporal, until stopped", a.workerCommand},
	})
	addCommands(root, "Set up:", []command{
		{"init TEMPLATE [DIR]", "Start a project from a template", a.initCommand},
		{"templates", "List the starter projects", a.templatesCommand},
		{"doctor", "Check the config, keys, servers and sandbox, with a fix for each problem", a.doctorCommand},
		{"models", "List the models that you can use now", a.modelsCommand},
		{"login", "Sign in with ChatGPT, to use the models of your plan", a.loginCommand},
		{"logout", "Sign out of ChatGPT, and delete the tokens", a.logoutCommand},
		{"settings", "Show or change your own settings", a.settingsCommand},
		{"trust", "Let this project's config send keys, reach hosts and start programs", a.trustCommand},
	})
	addCommands(root, "Look back:", []command{
		{"runs", "List this folder's runs, newest first", a.runsCommand},
		{"show RUN", "Print what a task or an attempt did, or the table of a run's attempts", a.showCommand},
		{"journal RUN", "Print a line for each event of a run", a.journalCommand},
		{"report RUN", "Write a run as one self-contained HTML page", a.reportCommand},
		{"diff RUN-A RUN-B", "Show where two runs first differ", a.diffCommand},
		{"why FILE[:LINE]", "Show the prompt and the call that wrote a line", a.whyCommand},
		{"trace [RUN]", "List traces, or print a run's times and usage as JSON with no content", a.traceCommand},
		{"stats", "Add up tokens, cache hits and cost, by model and by day", a.statsCommand},
	})
	addCommands(root, "Act on a run (RUN is a journal's path, an id, the start of one, or \"last\"):", []command{
		{"replay RUN | --waiting WORKFLOW", "Run today's code on a run's recorded answers, offline", a.replayCommand},
		{"resume RUN", "Continue a run that was killed, stopped or failed", a.resumeCommand},
		{"undo [RUN]", "Put back the files that a task or a chat changed", a.undoCommand},
		{"redo [RUN]", "Reverse an undo", a.redoCommand},
		{"apply RUN.N", "Make the changes of one of a run's attempts, and check them", a.applyCommand},
		{"attach RUN", "Follow a run to its end; Ctrl-C leaves it going", a.attachCommand},
		{"cancel RUN", "Stop a run that is going or parked; it can be resumed", a.cancelCommand},
		{"answer RUN JSON", "Give a run the value that it waits for, and continue it", a.answerCommand},
		{"approve RUN", "Answer yes to a parked run, and continue it", a.approveCommand},
		{"reject RUN", "Answer no to a parked run, and continue it", a.rejectCommand},
	})
	addCommands(root, "Serve other programs:", []command{
		{"mcp WORKFLOW...", "Serve workflows as MCP tools, or add, list and remove the agent's MCP servers", a.mcpCommand},
		{"acp", "Serve the coding agent to an editor, over the Agent Client Protocol", a.acpCommand},
	})
	return root
}

// A command is one line of the help, and the function that gives it its flags and its work.
type command struct {
	use, short string
	define     func(*cobra.Command)
}

// addCommands adds commands under a heading, which may be empty. Each takes no argument unless it says so.
func addCommands(parent *cobra.Command, heading string, commands []command) {
	if heading != "" {
		parent.AddGroup(&cobra.Group{ID: heading, Title: heading})
	}
	for _, c := range commands {
		cmd := &cobra.Command{Use: c.use, Short: c.short, GroupID: heading, Args: needs(0, 0)}
		c.define(cmd)
		parent.AddCommand(cmd)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	return cmp.Or(version, "(devel)")
}

// An app is one use of the command line. Its flags fill in the session.
type app struct {
	session.Session
	// cmd is the command that is running.
	cmd *cobra.Command
	// These are the flags that several commands take, and that the session has no use for.
	json, park, detach, showContext, everywhere bool
	// The session gets these only once they are checked.
	retries, repairs int
	temperature      float64
	// target and choices are for a run that has begun.
	target  session.Target
	choices astralis.Choices
	// storeURL is that of the runs, if they are on S3 or in a database. It has no password.
	storeURL string
	database *database
	// progress is nil unless a workflow's steps are being drawn.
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
	a.Cluster = &client.Client{Driver: driver, Note: a.Note, Command: a.commandLine}
	return a
}

// showProgress draws a workflow's steps on stderr. It lasts until the run is concluded.
func (a *app) showProgress() *activity.Progress {
	a.progress.Store(activity.NewProgress(os.Stderr))
	return a.progress.Load()
}

// hideProgress takes away what is drawn, if anything, until show is called.
func (a *app) hideProgress() (show func()) {
	if progress := a.progress.Load(); progress != nil {
		return progress.Hide()
	}
	return func() {}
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
