package session

import (
	"context"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/deploy"
	"github.com/astralis-go/astralis/journal"
)

// Rehearse tries the workflow at source on each of its runs that has not ended, and returns
// its name too. The user has named the code, so it does not matter whose the runs are.
func (s Session) Rehearse(ctx context.Context, source string) (workflow string, _ deploy.Report, _ error) {
	program, err := s.Build(ctx, source, nil)
	if err != nil {
		return "", deploy.Report{}, err
	}
	child, err := s.placed(program).StartRehearsals(ctx, s.Store())
	if err != nil {
		return "", deploy.Report{}, err
	}
	defer child.Stop()
	workflow = child.Hello.Workflow
	list, err := s.RunsWith(ctx, false, deploy.Unended(), 0)
	if err != nil {
		return workflow, deploy.Report{}, err
	}
	list = slices.DeleteFunc(list, func(run journal.Summary) bool { return run.Workflow != workflow })
	report, err := deploy.Check(ctx, s.Store(), list, func(ctx context.Context, run *journal.Run) error {
		return child.Rehearse(ctx, run, astralis.Options{KeepReplies: s.Engine.KeepReplies})
	})
	return workflow, report, err
}
