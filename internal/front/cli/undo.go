package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

// undoing has the flags of undo and redo.
type undoing struct {
	*app
	dryRun, force, yes bool
	paths              []string
	startedIn          string
}

func (u *undoing) register(cmd *cobra.Command) *cobra.Command {
	cmd.Args = needs(0, 1)
	u.startedIn = u.Dir
	cmd.ValidArgsFunction = u.completeRuns
	cmd.Flags().BoolVar(&u.dryRun, "dry-run", false, "show what would be done, and change nothing")
	cmd.Flags().StringArrayVar(&u.paths, "path", nil, "only this file or folder (`PATH`); can be repeated")
	cmd.Flags().BoolVar(&u.force, "force", false, "also put back files that something else has changed")
	return cmd
}

func (a *app) undoCommand() *cobra.Command {
	u := &undoing{app: a}
	cmd := u.register(&cobra.Command{
		Use:   "undo [RUN]",
		Short: "Put back the files that a task or a chat changed",
		Long: `Put back the files that a task or a chat changed, by tool or by shell. It leaves alone,
and lists, what something else has changed too. Redo reverses it.

With no RUN it takes back the newest task or turn in this folder, and each time one more.
With a RUN it takes back all of that run; last is the newest task or chat.
The status is 0 only if everything came back.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && args[0] != "last" {
				return u.takeBackRun(cmd.Context(), args[0])
			}
			folder, err := coder.FolderOf(a.Catalog)
			if err != nil {
				return err
			}
			if len(args) > 0 {
				id, err := folder.LastRun()
				if err != nil {
					return err
				}
				return u.takeBackRun(cmd.Context(), id)
			}
			return u.takeBackNext(cmd.Context(), folder, false, func() (*coder.Work, error) { return folder.NextToUndo(len(u.paths) == 0) })
		},
	})
	cmd.Flags().BoolVarP(&u.yes, "yes", "y", false, "don't ask about changes that may be your own")
	return cmd
}

func (a *app) redoCommand() *cobra.Command {
	u := &undoing{app: a}
	return u.register(&cobra.Command{
		Use:   "redo [RUN]",
		Short: "Reverse an undo",
		Long: `Reverse the newest undo in this folder, and each time one more. RUN is the undo to
reverse, or the task or chat whose newest undo is meant.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var runID string
			if len(args) > 0 && args[0] != "last" {
				work, err := u.named(args[0])
				if err != nil {
					return err
				}
				if work.IsUndo() {
					return u.takeBack(cmd.Context(), work)
				}
				runID = work.RunID
			}
			folder, err := coder.FolderOf(a.Catalog)
			if err != nil {
				return err
			}
			return u.takeBackNext(cmd.Context(), folder, true, func() (*coder.Work, error) { return folder.NextToRedo(runID) })
		},
	})
}

func (u *undoing) takeBackRun(ctx context.Context, ref string) error {
	work, err := u.named(ref)
	if err != nil {
		return err
	}
	return u.takeBack(ctx, work)
}

// takeBackNext takes back the work that next finds. But --force straight after a try that left something is for that.
func (u *undoing) takeBackNext(ctx context.Context, folder coder.Folder, redo bool, next func() (*coder.Work, error)) (err error) {
	var work *coder.Work
	if u.force {
		work, err = folder.JustTried(redo)
	}
	if work == nil && err == nil {
		work, err = next()
	}
	if err != nil {
		return err
	}
	return u.takeBackFound(ctx, work)
}

// named returns all the work of the run that ref names, and moves to its folder.
func (u *undoing) named(ref string) (*coder.Work, error) {
	run, place, err := u.Load(u.cmd.Context(), ref)
	path := place.Path
	if err != nil {
		return nil, err
	}
	if !coder.IsAgents(run.Start.Workflow) {
		return nil, fmt.Errorf("run %s is of the workflow %q, and only tasks and chats keep what undo needs: `astralis runs` lists them", run.ID, run.Start.Workflow)
	}
	if err := u.admit(journal.Summary{ID: run.ID, Path: path, Status: run.Status, Cwd: run.Start.Cwd}, ref); err != nil {
		return nil, err
	}
	return coder.WorkOf(run, path)
}

// admit makes sure that a run may be taken back, and moves to its folder.
func (u *undoing) admit(p journal.Summary, ref string) (err error) {
	if p.Status == journal.StatusRunning {
		return fmt.Errorf("run %s is still going: cancel it first, or name another run", p.ID)
	}
	u.Session, err = u.Enter(p, ref)
	return err
}

// takeBackFound is takeBack for work that the user did not name.
func (u *undoing) takeBackFound(ctx context.Context, work *coder.Work) error {
	found, err := journal.Peek(work.Journal)
	if err != nil {
		return err
	}
	if err := u.admit(found, found.ID); err != nil {
		return err
	}
	if work.HasChanges() || u.dryRun {
		return u.takeBack(ctx, work)
	}
	// An undo that does nothing is on record too, so that the next goes further.
	undo, err := coder.NewUndo(u.Catalog, work)
	if err != nil {
		return err
	}
	if _, err := undo.Run(ctx); err != nil {
		return err
	}
	defer note("Undo again to take back what came before it.")
	return u.takeBack(ctx, work)
}

func (u *undoing) takeBack(ctx context.Context, work *coder.Work) error {
	if !work.HasChanges() {
		return say(fmt.Sprintf("Run %s changed no file.", work.RunID))
	}
	undo, err := u.prepare(work)
	if err != nil {
		return err
	}
	note("%s", activity.Undoing(work))
	mayAsk := !u.yes && term.IsTerminal(int(os.Stdin.Fd()))
	if u.dryRun || mayAsk || len(u.paths) > 0 {
		plan, err := undo.Preview(ctx)
		switch {
		case err != nil:
			return err
		case len(u.paths) > 0 && !plan.Changed() && len(plan.Left)+len(plan.Skipped) == 0:
			return fmt.Errorf("it has no change to take back at %s: --dry-run without --path lists its changes, and `astralis runs` the other runs", session.Quote(u.paths...))
		case u.dryRun:
			return conclude(activity.WouldUndo(plan), plan)
		case mayAsk && len(plan.Doubtful) > 0:
			if undo.Request.SkipDoubtful, err = askAboutDoubts(ctx, plan); err != nil {
				return err
			}
		}
	}

	result, err := undo.Run(ctx)
	if result.Journal == "" {
		return err
	}
	defer note("journal: %s", result.Journal)
	if err != nil {
		printError(err)
		return exitStatus(statusOf(err))
	}
	defer u.advise(work, result.RunID, result.Output)
	return conclude(activity.Undone(result.Output), result.Output)
}

func (u *undoing) prepare(work *coder.Work) (*coder.Undo, error) {
	undo, err := coder.NewUndo(u.Catalog, work)
	if err != nil {
		return nil, err
	}
	if u.force {
		undo.Force()
	}
	for _, path := range u.paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(u.startedIn, path)
		}
		// A link is meant itself, and so is what it leads to.
		path = filepath.Clean(path)
		link := filepath.Join(realpath.Of(filepath.Dir(path)), filepath.Base(path))
		undo.Request.Paths = append(undo.Request.Paths, link, realpath.Of(path))
	}
	return undo, nil
}

// conclude prints what an undo did or would do, and returns its status.
func conclude(text string, outcome changes.Outcome) error {
	if err := say(text); err != nil || outcome.Complete() {
		return err
	}
	return exitStatus(statusFailed)
}

// advise says what can be done after the undo with the given id.
func (u *undoing) advise(work *coder.Work, id string, outcome changes.Outcome) {
	verb, reverse := "undo", "redo"
	if work.IsUndo() {
		verb, reverse = reverse, verb
	}
	if outcome.Changed() {
		note("To take this back: %s", u.commandOn(reverse, id))
	}
	if len(outcome.Doubtful) > 0 {
		note("%s If one was yours, add --path FILE to that command.", activity.Doubts(outcome))
	}
	if outcome.Unfinished && len(u.paths) == 0 {
		note("Once the cause is mended, %s again for the rest; or name another run.", verb)
	}
	if outcome.Contested && !u.force {
		note("To put back even what something else has changed, give the same command with --force.")
	}
}

// askAboutDoubts shows the plan on the terminal, and asks whether to leave the changes that may be the user's.
func askAboutDoubts(ctx context.Context, plan changes.Outcome) (skip bool, _ error) {
	terminal := ask.Open()
	if terminal == nil {
		return false, nil
	}
	intro := sanitize.Text(activity.WouldUndo(plan)) + "\n"
	for ; ; intro = "" {
		answer, err := terminal.Line(ctx, intro+"Go ahead? yes, no, or skip to leave the marked ones: ")
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		switch answer = strings.ToLower(answer); {
		case answer == "y", answer == "yes":
			return false, nil
		case answer == "skip":
			return true, nil
		case answer == "n", answer == "no", err != nil:
			return false, errors.New("nothing was undone; --path takes only some files")
		}
	}
}
