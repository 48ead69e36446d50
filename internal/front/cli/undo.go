package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/sanitize"
)

// undoing has the flags of undo and redo.
type undoing struct {
	*app
	session.UndoRequest
	dryRun, yes bool
}

func (u *undoing) register(cmd *cobra.Command) {
	cmd.Args = needs(0, 1)
	cmd.ValidArgsFunction = u.completeRuns
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		u.Ref = strings.Join(args, "")
		if len(args) > 0 && u.Ref == "" { // it must not stand for the newest work
			return errors.New(`there is no journal at ""`)
		}
		return u.run(cmd.Context())
	}
	cmd.Flags().BoolVar(&u.dryRun, "dry-run", false, "show what would be done, and change nothing")
	cmd.Flags().StringArrayVar(&u.Paths, "path", nil, "only this file or folder (`PATH`); can be repeated")
	cmd.Flags().BoolVar(&u.Force, "force", false, "also put back files that something else has changed")
}

func (a *app) undoCommand(cmd *cobra.Command) {
	u := &undoing{app: a}
	cmd.Long = `Put back the files that a task or a chat changed, by tool or by shell. It leaves alone,
and lists, what something else has changed too. Redo reverses it.

With no RUN it takes back the newest task or turn in this folder, and each time one more.
With a RUN it takes back all of that run; last is the newest task or chat.
The status is 0 only if everything came back.`
	u.register(cmd)
	cmd.Flags().BoolVarP(&u.yes, "yes", "y", false, "don't ask about changes that may be your own")
}

func (a *app) redoCommand(cmd *cobra.Command) {
	u := &undoing{app: a, UndoRequest: session.UndoRequest{Redo: true}}
	cmd.Long = `Reverse the newest undo in this folder, and each time one more. RUN is the undo to
reverse, or the task or chat whose newest undo is meant.`
	u.register(cmd)
}

func (u *undoing) run(ctx context.Context) error {
	found, err := u.FindUndo(ctx, u.UndoRequest)
	if err != nil {
		return err
	}
	work := found.Work
	if !work.HasChanges() {
		if !found.Named && !u.dryRun {
			// An undo that does nothing is on record too, so that the next goes further.
			if _, err := found.Run(ctx); err != nil {
				return err
			}
			defer note("Undo again to take back what came before it.")
		}
		return say(work.WithGit(fmt.Sprintf("Run %s changed no file.", work.RunID)))
	}

	note("%s", work.Describe())
	if u.yes || u.dryRun && isTerminal(os.Stdin) {
		found.Confirm()
	}
	var askUser undo.Asker
	if !u.yes && !u.dryRun && isTerminal(os.Stdin) {
		askUser = askAboutDoubts
	}
	if u.dryRun || askUser != nil || len(u.Paths) > 0 {
		plan, err := found.Review(ctx, askUser)
		switch {
		case errors.Is(err, undo.ErrNothingAtPath):
			return fmt.Errorf("%w at %s: --dry-run without --path lists its changes, and `astralis runs` the other runs", err, session.Quote(u.Paths...))
		case errors.Is(err, undo.ErrDeclined):
			return fmt.Errorf("%w; --path takes only some files", err)
		case err != nil:
			return err
		case u.dryRun:
			return concludeUndo(work.WithGit(undo.ReportPlan(plan)), plan)
		}
	}

	result, err := found.Run(ctx)
	if result.Journal == "" {
		return err
	}
	defer note("journal: %s", result.Journal)
	if err != nil {
		printError(err)
		return exitStatus(statusOf(err))
	}
	defer u.advise(work, result.RunID, result.Output)
	return concludeUndo(work.WithGit(undo.Report(result.Output)), result.Output)
}

// concludeUndo prints what an undo did or would do, and returns its status.
func concludeUndo(text string, outcome changes.Outcome) error {
	if err := say(text); err != nil || outcome.Complete() {
		return err
	}
	return exitStatus(statusFailed)
}

// advise says what can be done after the undo with the given id.
func (u *undoing) advise(work *undo.Work, id string, outcome changes.Outcome) {
	verb, reverse := "undo", "redo"
	if work.IsUndo() {
		verb, reverse = reverse, verb
	}
	if outcome.Changed() {
		note("To take this back: %s", u.commandOn(reverse, id))
	}
	if len(outcome.Doubtful) > 0 {
		note("%s If one was yours, add --path FILE to that command.", undo.Doubts(outcome))
	}
	if outcome.Unfinished && len(u.Paths) == 0 {
		note("Once the cause is mended, %s again for the rest; or name another run.", verb)
	}
	if outcome.Contested && !u.Force {
		note("To put back even what something else has changed, give the same command with --force.")
	}
}

// askAboutDoubts shows the plan on the terminal, and asks about the changes that may be the user's.
func askAboutDoubts(ctx context.Context, plan string) (undo.Answer, error) {
	terminal := ask.Open()
	if terminal == nil {
		return undo.Yes, nil
	}
	answers := map[string]undo.Answer{"y": undo.Yes, "yes": undo.Yes, "skip": undo.Skip, "n": undo.No, "no": undo.No}
	for intro := sanitize.Text(plan) + "\n"; ; intro = "" {
		line, err := terminal.Line(ctx, intro+"Go ahead? yes, no, or skip to leave the marked ones: ")
		if err != nil && !errors.Is(err, io.EOF) {
			return undo.No, err
		}
		if answer, ok := answers[strings.ToLower(line)]; ok || err != nil { // the end of input is a no
			return answer, nil
		}
	}
}
