package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/attempts"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

// attemptFlags say how to make several attempts at a task.
type attemptFlags struct {
	count      int
	waitForAll bool
	models     []string
}

// register adds them to a command that has --model, which then keeps every value that it is given.
func (f *attemptFlags) register(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.count, "attempts", 0, "try a task `N` times at once, each in a copy of the folder, and apply the first that passes --check")
	cmd.Flags().BoolVar(&f.waitForAll, "wait-all", false, "let every attempt finish, and apply the smallest diff that passes")
	model := cmd.Flags().Lookup("model")
	model.Value = everyValue{model.Value, &f.models}
	model.Usage += "; with --attempts, it may be repeated"
}

// everyValue is a flag that also lists all that it has been set to.
type everyValue struct {
	pflag.Value
	all *[]string
}

func (v everyValue) Set(text string) error {
	*v.all = append(*v.all, text)
	return v.Value.Set(text)
}

func (a *app) applyCommand(cmd *cobra.Command) {
	cmd.Long = `Make the changes of one attempt in the folder of its run, as one change that undo takes back,
and then run the check there. It changes nothing if a file that the attempt changed is no
longer as the attempt found it. RUN.2 is the second attempt of a run, and last.2 that of the
last run that made any.`
	a.jsonFlag(cmd, "write the run's events to stdout, as they are in the journal")
	cmd.Flags().StringVar(&a.Agent.Check.Command, "check", "", "the attempt's check again, if a secret was redacted from that `command`")
	a.takesRuns(cmd, 1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job, err := a.NewApply(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return a.do(cmd.Context(), job, nil)
	}
}

// watchAttempts is watch for a job that makes attempts, or applies one.
func (a *app) watchAttempts(ctx context.Context, job *session.Job) error {
	lanes := &activity.Lanes{Out: os.Stderr}
	terminal := ask.Open()
	if terminal != nil {
		terminal.Dir = job.Session.Dir
		job.Options.Approver = terminal.Approve // for a question that an attempt had parked at
	}
	var reports []func()
	var reportsMu sync.Mutex
	job.Attempts.Watch = func(number int, agent *coder.Coder, opts *astralis.Options) {
		agent.WarnTo(func(err error) { tell(lanes, number, "warning: "+err.Error()) })
		if !a.json {
			log := &activity.Log{Out: laneOf(lanes, number), Context: a.showContext}
			opts.Observe(func(e journal.Event) {
				if !isAboutWorkspace(e) {
					log.Event(e)
				}
			})
		}
		if terminal != nil {
			opts.Approver = askForAttempt(*terminal, lanes, number, agent, opts.Model)
		}
		reportsMu.Lock()
		defer reportsMu.Unlock()
		reports = append(reports, job.Session.WatchRefusalsOf(agent, opts, fmt.Sprintf(" in attempt %d", number)))
	}
	if a.json {
		job.Options.Observe(a.printEvent)
	} else {
		note("astralis in %s, mode %s", job.Agent.Workspace(), job.Agent.Permissions().Name())
		job.Options.Observe(logOfAttempts(lanes))
		job.Attempts.Note = func(number int, text string) { tell(lanes, number, text) }
	}
	result, err := job.Run(ctx)
	if a.json && job.Unchanged != nil {
		a.printEvent(*job.Unchanged)
	}
	a.noteTable(result.Journal)
	end := ending{text: true, quiet: a.json, flags: append(a.agentAgain(), a.again()...)}
	end.more = func() {
		for _, report := range reports {
			report()
		}
	}
	return a.conclude(result, err, end)
}

// attachToAttempts follows a run of attempts, whose own progress is in their journals.
func (a *app) attachToAttempts(ctx context.Context, place runs.Run) error {
	result, err := session.Follow(ctx, place, logOfAttempts(&activity.Lanes{Out: os.Stderr}))
	a.noteTable(result.Journal)
	var outcome attempts.Outcome
	if jsonx.Unmarshal(result.Output, &outcome) == nil && outcome.Reply != nil {
		result.Output = outcome.Reply
	}
	return a.conclude(result, err, ending{text: true})
}

// noteTable shows the attempts of the run at path, if it has any, and what can be done with one.
func (a *app) noteTable(path string) {
	run, err := journal.Load(path)
	if err != nil || len(attempts.Rows(run)) == 0 {
		return
	}
	note("\n%s", attemptsTable(run))
	note("to read one:  %s", a.commandLine("show", run.ID+".N"))
	note("to apply one: %s\n", a.commandLine("apply", run.ID+".N"))
}

// askForAttempt returns an approver that says whose each question is, and keeps the other attempts' lines from burying it.
func askForAttempt(terminal ask.Terminal, lanes *activity.Lanes, number int, agent *coder.Coder, model string) astralis.Approver {
	terminal.Agent = agent
	terminal.Asker = fmt.Sprintf("Attempt %d (%s), in its own copy, asks:", number, model)
	return func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		defer lanes.Hold()()
		return terminal.Approve(ctx, q)
	}
}

func isAboutWorkspace(e journal.Event) bool {
	return e.Type == changes.TypeGitState || e.Type == changes.TypeWorkspaceChanges
}

func laneOf(lanes *activity.Lanes, number int) io.Writer {
	return lanes.Lane(fmt.Sprintf("[%d] ", number))
}

// tell writes a line about an attempt.
func tell(lanes *activity.Lanes, number int, text string) {
	_, _ = fmt.Fprintln(laneOf(lanes, number), sanitize.Text(text))
}

// logOfAttempts returns the view of a run's own events: the verdicts, what it applies, and the last check.
func logOfAttempts(lanes *activity.Lanes) func(journal.Event) {
	out := lanes.Lane("")
	log := &activity.Log{Out: out}
	var applying string // the id of that step
	return func(e journal.Event) {
		switch {
		case e.Type == attempts.TypeRow:
			row, _ := journal.Decode[attempts.Row](&e) // it has just been encoded
			tell(lanes, row.Number, strings.TrimSuffix(string(row.Verdict)+": "+clip.Line(row.Reason, 300), ": "))
		case e.Type == coder.TypeAttemptApplied:
			applied, _ := journal.Decode[coder.AttemptApplied](&e)
			applying = e.StepID
			_, _ = fmt.Fprintf(out, "Applying attempt %s.\n", sanitize.Line(applied.RunID))
		case !isAboutWorkspace(e) || e.StepID == applying:
			log.Event(e)
		}
	}
}

// attemptsTable lays out how each of a run's attempts went.
func attemptsTable(run *journal.Run) string {
	applied, _ := attempts.AppliedIn(run)
	table := [][]string{{"N", "MODEL", "VERDICT", "DIFF", "TIME", "CALLS", "COST"}}
	var notes []string
	for _, row := range attempts.Rows(run) {
		verdict := string(row.Verdict)
		if row.RunID == applied.RunID {
			verdict += ", applied"
		}
		diff := fmt.Sprintf("+%d -%d in %d files", row.Added, row.Removed, row.Files)
		switch row.Files {
		case 0:
			diff = "none"
		case 1:
			diff = strings.TrimSuffix(diff, "s")
		}
		cost := "unknown"
		if row.Spend.Priced > 0 || row.Spend.Calls == 0 {
			cost = fmt.Sprintf("$%.4f", row.Spend.USD())
		}
		table = append(table, []string{strconv.Itoa(row.Number), row.Model, verdict, diff, fmt.Sprintf("%.1fs", row.Seconds), strconv.Itoa(row.Spend.Calls), cost})
		if row.Reason != "" {
			notes = append(notes, fmt.Sprintf("%d: %s\n", row.Number, sanitize.Line(clip.Line(row.Reason, 300))))
		}
	}
	return layOut(table) + strings.Join(notes, "")
}
