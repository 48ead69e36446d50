package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/session"
)

// maxAnswerBytes is a little more than a mailbox takes, so that the refusal is the mailbox's.
const maxAnswerBytes = 1<<20 + 1

func (a *app) approveCommand(cmd *cobra.Command) { a.saysYesOrNo(cmd, true) }
func (a *app) rejectCommand(cmd *cobra.Command)  { a.saysYesOrNo(cmd, false) }

func (a *app) saysYesOrNo(cmd *cobra.Command, approved bool) {
	decision := &astralis.Decision{Approved: approved}
	a.answers(cmd, decision)
	cmd.Flags().StringVar(&decision.Note, "note", "", "a `reason` to go with the answer")
}

func (a *app) answerCommand(cmd *cobra.Command) {
	cmd.Long = `Give a run the value that an Await asks for, or true or false for an approval. With -
in place of the JSON, it is read from standard input. A parked run is then continued. One
that is going, or that belongs to a worker, takes the answer from its mailbox.

An answer may come before its question. The same answer again changes nothing, and
another one is refused.`
	cmd.Example = `  astralis answer last '{"cents": 500}'
  astralis answer last --step address '"12 High Street"'`
	decision := new(astralis.Decision)
	a.answers(cmd, decision)
	a.takesRuns(cmd, 2, 2)
	answer := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		value := []byte(args[1])
		if args[1] == "-" {
			if a.detach {
				return errors.New("with --detach, give the answer as an argument")
			}
			if value, err = io.ReadAll(io.LimitReader(os.Stdin, maxAnswerBytes)); err != nil {
				return err
			}
		}
		decision.Value = astralis.JSON(strings.TrimPrefix(string(value), "\ufeff"))
		if decision.Value == "" { // which would be a no
			return errors.New("the answer is empty: give a JSON value")
		}
		return answer(cmd, args)
	}
}

// answers has a command give a run the decision, and continue it.
func (a *app) answers(cmd *cobra.Command, decision *astralis.Decision) {
	var steps []string
	decision.Approver = "command line"
	a.continuesRun(cmd, func(ctx context.Context) (*session.Job, error) {
		job, err := a.Answer(ctx, a.target, a.choices, *decision, steps)
		if several, ok := errors.AsType[*astralis.AmbiguousAnswerError](err); ok {
			for _, q := range several.Waiting {
				note("%s", ask.Show(q))
			}
			return nil, fmt.Errorf("%d steps are waiting: choose with --step ID", len(several.Waiting))
		}
		if _, misfits := errors.AsType[*astralis.InvalidAnswerError](err); misfits && decision.Approved {
			return nil, fmt.Errorf("%w; give it with: %s", err, a.commandOn("answer", a.target.Ref, "JSON"))
		}
		return job, err
	})
	a.workersFlags(cmd)
	cmd.Flags().StringSliceVar(&steps, "step", nil, "the id or the name of the `step` to answer, where several wait")
}
