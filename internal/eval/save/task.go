package save

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/agent/attempts"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// A task is what a case needs of a journal.
type task struct {
	id, text, check string
	workspace       string
	began           time.Time
	protected       []string
	records         []changes.Record
	// failed says that its own check did not pass.
	failed bool
}

// findTask reads the task that a request names, and refuses one that could not stand alone.
func findTask(ctx context.Context, s session.Session, req Request) (*task, error) {
	run, err := loadTask(ctx, s, req.Ref)
	if err != nil {
		return nil, err
	}
	var brief coder.Brief
	if err := jsonx.Unmarshal(run.Start.Input, &brief); err != nil {
		return nil, fmt.Errorf("the task of run %s is damaged: %w", run.ID, err)
	}
	t := &task{id: run.ID, text: brief.Task, workspace: realpath.Of(run.Start.Cwd), began: run.Events[0].Time, protected: brief.Protected}
	if t.records, err = coder.RecordsIn(run.Root.Children...); err != nil {
		return nil, err
	}
	if brief.Check != nil {
		report, ended := check.ReportIn(run)
		t.check = brief.Check.Command
		t.failed = req.Check == "" && (!ended || report.Verdict == check.Failed)
	}
	t.check = cmp.Or(req.Check, t.check)

	switch {
	case t.check == "":
		return nil, fmt.Errorf("run %s had no check, so nothing could judge its case: give one with --check COMMAND", run.ID)
	case brief.Earlier != nil:
		return nil, fmt.Errorf("run %s follows up an earlier task, and a case starts with no conversation: save the first task", run.ID)
	case len(brief.Files) > 0:
		return nil, fmt.Errorf("run %s came with an image or a PDF, and a case's task is only text", run.ID)
	case slices.ContainsFunc(t.records, func(r changes.Record) bool { return r.Folder != "" && len(r.Changes) > 0 }):
		return nil, fmt.Errorf("run %s changed a folder of --add-dir, and a case has only one folder", run.ID)
	}
	return t, check.Validate(t.check)
}

// loadTask reads the journal of a task. For a run of several attempts, it is that of the one which
// was applied, or else of the first.
func loadTask(ctx context.Context, s session.Session, ref string) (*journal.Run, error) {
	if ref == "last" {
		here, err := s.StartedHere(ctx)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(here, func(run journal.Summary) bool {
			return run.Workflow == coder.TaskWorkflow || run.Workflow == coder.AttemptsWorkflow
		})
		if i < 0 {
			return nil, errors.New(`no task has been run in this folder: start one with astralis run "TASK" --check COMMAND`)
		}
		ref = here[i].Path
	}
	run, place, err := s.Load(ctx, ref)
	switch {
	case err != nil:
		return nil, err
	case run.Start.Workflow != coder.TaskWorkflow && run.Start.Workflow != coder.AttemptsWorkflow:
		return nil, fmt.Errorf(`run %s is no task, and only a task can be saved: start one with astralis run "TASK" --check COMMAND`, run.ID)
	case run.Status == journal.StatusRunning:
		return nil, fmt.Errorf("run %s is still going: save it once it has ended", run.ID)
	case !runs.IsOwn(place.Path, ""):
		return nil, fmt.Errorf("run %s was not started by you, so its starting files are not here", run.ID)
	case run.Start.Workflow == coder.TaskWorkflow:
		return run, nil
	}
	attempt := store.AttemptsOf(place.Path).Path(store.AttemptID(run.ID, 1))
	if applied, ok := attempts.AppliedIn(run); ok {
		attempt = applied.Journal
	}
	return journal.Load(attempt)
}

// repository returns the folder whose git has the files that were not copied. If the workspace has gone, it may have moved to here.
func (t *task) repository(here string) string {
	if dirs.IsFolder(t.workspace) {
		return t.workspace
	}
	return here
}

// pathsOf checks paths that are relative to the workspace.
func (t *task) pathsOf(names []string) (paths []string, _ error) {
	for _, name := range names {
		if filepath.IsAbs(name) {
			name, _ = filepath.Rel(t.workspace, realpath.Of(name)) // both are absolute
		}
		if !filepath.IsLocal(name) || filepath.Clean(name) == "." {
			return nil, fmt.Errorf("--without %s: name a file or a folder inside %s", name, t.workspace)
		}
		paths = append(paths, filepath.Clean(name))
	}
	return paths, nil
}

// within returns those of some absolute paths that are in the workspace, relative to it.
func (t *task) within(names []string) (paths []string) {
	for _, name := range names {
		if inside, err := t.pathsOf([]string{name}); err == nil {
			paths = append(paths, inside...)
		}
	}
	return paths
}
