// Package runs finds past runs, and knows which of them are the user's own.
package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// A Catalog finds the runs of one folder, in the stores that they are kept in.
type Catalog struct {
	// Dir is the absolute path of that folder. Relative paths are taken from it.
	Dir string
	// RunsDir, if set, holds all the runs, in place of the usual folders.
	RunsDir string
	// Relative says that Dir is the caller's working folder, and leaves relative paths as they are.
	Relative bool
	// OpenBucket opens the bucket at a URL. It is nil in a program that can't reach S3.
	OpenBucket func(ctx context.Context, url string) (shared.Bucket, error)
	// Bucket is set by [Catalog.Connect]. RunsDir then holds copies of its runs.
	Bucket shared.Bucket
	// Database is set by [Catalog.Use], likewise.
	Database Database
}

// Abs takes a relative path from the catalog's folder. An empty one stays empty.
func (c Catalog) Abs(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// Resolve returns the path by which the caller can reach one that was given to the catalog.
func (c Catalog) Resolve(path string) string {
	if c.Relative {
		return path
	}
	return c.Abs(path)
}

// Workflows returns the folder for the journals of workflows.
func (c Catalog) Workflows() string {
	return c.Resolve(cmp.Or(c.RunsDir, astralis.DefaultRunsDir))
}

// Tasks returns the folder for the journals of tasks and chats, which is outside the repository.
func (c Catalog) Tasks() (string, error) {
	if c.Database != nil {
		return "", ErrOnlyWorkflows
	}
	if c.RunsDir != "" {
		return c.Workflows(), nil
	}
	dir, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return "", err
	}
	return dirs.State("runs", dirs.Key(dir))
}

// folders returns those that hold the catalog's runs. With everywhere, it adds those
// that hold the tasks and chats of other folders.
func (c Catalog) folders(everywhere bool) []store.Dir {
	folders := []store.Dir{store.Dir(c.Workflows())}
	tasks, err := c.Tasks()
	switch {
	case err != nil || c.RunsDir != "":
		return folders
	case everywhere:
		return append(folders, subfolders(filepath.Dir(tasks))...)
	}
	return append(folders, store.Dir(tasks))
}

func subfolders(dir string) (folders []store.Dir) {
	names, _ := store.Dir(dir).IDs() // one that can't be read offers no runs
	for _, name := range names {
		folders = append(folders, store.Dir(filepath.Join(dir, name)))
	}
	return folders
}

// list summarises the runs in the given folders, as [store.Store.List] does.
func (c Catalog) list(ctx context.Context, folders []store.Dir) (all []journal.Summary, problems error) {
	for _, folder := range folders {
		var s store.Store = folder
		if remote := c.remote(); remote != nil && folder == store.Dir(c.RunsDir) {
			s = remote
		}
		some, err := s.List(ctx)
		all = append(all, some...)
		problems = errors.Join(problems, err)
	}
	return all, problems
}

// Summaries returns the runs, newest first. With everywhere, it adds the tasks and
// chats of other folders. The error names the journals that it could not read, or is
// [shared.ErrFetch].
func (c Catalog) Summaries(ctx context.Context, everywhere bool) ([]journal.Summary, error) {
	list, err := c.list(ctx, c.folders(everywhere))
	slices.SortStableFunc(list, func(a, b journal.Summary) int {
		return cmp.Or(dateOf(b).Compare(dateOf(a)), strings.Compare(b.ID, a.ID))
	})
	return list, err
}

// dateOf has a chat be as new as its last turn, since one goes on from launch to launch.
func dateOf(run journal.Summary) time.Time {
	if run.Workflow == coder.ChatWorkflow {
		return run.Updated
	}
	return run.Began
}

// Find is Summaries for the runs that have one of the statuses, if any are given, and for
// at most limit of them, unless that is 0. A database sends no others.
func (c Catalog) Find(ctx context.Context, everywhere bool, statuses []journal.Status, limit int) ([]journal.Summary, error) {
	if db, ok := c.remote().(database); ok {
		return db.Find(ctx, store.Query{Statuses: statuses, Limit: limit})
	}
	list, err := c.Summaries(ctx, everywhere)
	list = slices.DeleteFunc(list, func(run journal.Summary) bool { return len(statuses) > 0 && !slices.Contains(statuses, run.Status) })
	return list[:min(len(list), cmp.Or(limit, len(list)))], err
}

// summariesHere returns those of the runs that were started in the catalog's folder. Of a
// database, which may hold a great many, it looks no further than it must to find one.
func (c Catalog) summariesHere(ctx context.Context) ([]journal.Summary, error) {
	if c.RunsDir == "" {
		return c.Summaries(ctx, false)
	}
	isHere := map[string]bool{}
	elsewhere := func(run journal.Summary) bool { // several folders may share the store
		if _, known := isHere[run.Cwd]; !known {
			isHere[run.Cwd] = realpath.Same(run.Cwd, c.Dir)
		}
		return !isHere[run.Cwd]
	}
	if c.Database != nil {
		newest, err := c.Find(ctx, false, nil, maxMatches)
		if newest = slices.DeleteFunc(newest, elsewhere); len(newest) > 0 || err != nil {
			return newest, err
		}
	}
	list, err := c.Summaries(ctx, false)
	return slices.DeleteFunc(list, elsewhere), err
}

// StartedHere returns the runs that were started in the catalog's folder, newest first.
// It fails if there is none, or if a newer one than those can't be read.
func (c Catalog) StartedHere(ctx context.Context) ([]journal.Summary, error) {
	list, problems := c.summariesHere(ctx)
	switch {
	case len(list) == 0 && problems != nil:
		return nil, problems
	case len(list) == 0:
		return nil, fmt.Errorf("no run has been started in %s; `astralis runs --all` lists the tasks of other folders, and of one that has moved", c.Dir)
	case problems != nil && c.RunsDir == "":
		return list, c.unreadableAfter(list[0])
	}
	return list, nil
}

// unreadableAfter keeps a run from passing as the last when a newer one can't be read.
func (c Catalog) unreadableAfter(run journal.Summary) error {
	for _, path := range journalsIn(c.folders(false), "") {
		folder, err := os.Stat(filepath.Dir(path))
		if err != nil || !folder.ModTime().After(dateOf(run)) {
			continue
		}
		if file, err := os.Stat(path); err == nil && file.Size() == 0 { // it never began
			continue
		}
		if _, err := journal.Peek(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("a newer run than %s can't be read, so name the one that you mean: %w", run.ID, err)
		}
	}
	return nil
}

// Journals returns the paths of all the journals that statistics count: those of
// [Catalog.Summaries] everywhere, and then those of attempts and evaluations. Some may not exist.
func (c Catalog) Journals(ctx context.Context) ([]string, error) {
	if remote := c.remote(); remote != nil {
		return c.fetchAll(ctx, remote)
	}
	folders := c.folders(true)
	paths := journalsIn(folders, "")
	for _, path := range slices.Clone(paths) {
		paths = append(paths, store.AttemptJournals(path)...)
	}
	for _, folder := range folders {
		paths = append(paths, journalsIn(subfolders(filepath.Join(string(folder), store.Evals)), "")...)
	}
	return paths, nil
}

// journalsIn returns the paths of the journals whose ids start with prefix, by falling id.
func journalsIn(folders []store.Dir, prefix string) (paths []string) {
	for _, folder := range folders {
		ids, _ := folder.IDs() // one that can't be read offers no runs
		for _, id := range ids {
			if strings.HasPrefix(id, prefix) {
				paths = append(paths, folder.Path(id))
			}
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(idOf(b), idOf(a)) })
	return paths
}

// idOf returns the name of a journal's folder.
func idOf(path string) string { return filepath.Base(filepath.Dir(path)) }
