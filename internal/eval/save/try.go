package save

import (
	"context"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/tempdir"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A trial finds out whether a case can tell work from none.
type trial struct {
	task    *task
	files   *files
	sandbox settings.Sandbox
}

// try runs the check as eval would, on the starting files and then with the task's changes.
// It returns what is wrong with the outcomes.
func (t trial) try(ctx context.Context, folder string, entry line) (warnings []string) {
	const untried = "the case could not be tried: "
	input, _ := jsonx.Marshal(map[string]string{"task": entry.Task}) // plain data
	c, err := eval.TaskCase(folder, input, entry.Check, entry.Restore)
	if err != nil {
		return []string{untried + err.Error()}
	}
	failure, err := t.check(ctx, c, func(context.Context, string) error { return nil })
	switch {
	case err != nil:
		return []string{untried + err.Error()}
	case failure == "":
		return []string{"the check passes on the starting files, so a model that does nothing passes this case"}
	case t.task.failed:
		return []string{"the task did not pass its check, so nothing shows that this case can be passed"}
	}
	failure, err = t.check(ctx, c, t.files.writeChanges)
	switch {
	case err != nil:
		return []string{untried + err.Error()}
	case failure != "":
		return []string{"the task's own changes do not pass this case: " + failure + "\n" +
			"If the check needs something that was left out, copy that into the case's folder. " +
			`If the task has to change tests or the check's own files, replace "` + eval.AllTests + `" in the case's "restore" with the paths that must stay.`}
	}
	return nil
}

// check judges a copy of the case's folder that work has changed.
func (t trial) check(ctx context.Context, c *eval.Case, work func(ctx context.Context, dir string) error) (failure string, _ error) {
	dir, remove, err := newScratch()
	if err != nil {
		return "", err
	}
	defer remove()
	return c.Try(ctx, coder.SandboxConfig(dir, t.sandbox), eval.DefaultCheckTimeout, func() error { return work(ctx, dir) })
}

// newScratch makes an empty, private folder that no kill leaves behind.
func newScratch() (dir string, remove func(), _ error) {
	parent, err := dirs.State("scratch")
	if err != nil {
		return "", nil, err
	}
	if dir, remove, err = tempdir.New(parent); err != nil {
		return "", nil, err
	}
	dir = filepath.Join(dir, "files")
	if err := os.Mkdir(dir, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	return dir, remove, nil
}
