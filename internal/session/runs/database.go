package runs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// ErrOnlyWorkflows is why the coding agent does not work on a database.
var ErrOnlyWorkflows = errors.New("tasks and chats are not kept in a database, since their files and undo copies are on this machine: leave --runs-dir out, or give it a folder")

// A Database is a store that a server keeps.
type Database interface {
	store.Served
	// Delete removes a run that has ended or stopped. For any other, the error is [journal.ErrLocked].
	Delete(ctx context.Context, runID string) error
	// String says where it is, without a password.
	String() string
}

// Use makes this the catalog of the runs in a database.
func (c *Catalog) Use(db Database) (err error) {
	c.Database = db
	c.RunsDir, err = shared.CopiesDir(db.String())
	return err
}

// A database is the remote on a [Database]. Only a run that is read whole is copied.
type database struct {
	Database
	copies store.Dir
}

func (d database) IDs(ctx context.Context, prefix string, limit int) (ids []string, _ error) {
	found, err := d.Find(ctx, store.Query{Prefix: prefix, Limit: limit})
	for _, run := range found {
		ids = append(ids, run.ID)
	}
	if err != nil || limit == 0 || len(ids) < limit || slices.Contains(ids, prefix) {
		return ids, err
	}
	if _, err := d.Database.Summary(ctx, prefix); err == nil { // it is older than those
		ids[0] = prefix
	}
	return ids, nil
}

func (d database) Find(ctx context.Context, q store.Query) ([]journal.Summary, error) {
	found, err := d.Database.Find(ctx, q)
	for i := range found {
		found[i].Path = d.copies.Path(found[i].ID)
	}
	return found, err
}

func (d database) List(ctx context.Context) ([]journal.Summary, error) {
	return d.Find(ctx, store.Query{})
}

func (d database) Summary(ctx context.Context, runID string) (journal.Summary, error) {
	summary, err := d.Database.Summary(ctx, runID)
	summary.Path = d.copies.Path(runID)
	return summary, err
}

// Fetch copies the whole of a run that has changed. To add to the copy would be wrong
// for an id that has been used again, or a database that has been restored.
func (d database) Fetch(ctx context.Context, runID string) error {
	if err := runfile.CheckID(runID); err != nil {
		return err
	}
	now, err := d.Summary(ctx, runID)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(now.Path)
	}
	if err != nil {
		return err
	}
	if was, err := journal.Peek(now.Path); err == nil && was.Events == now.Events && was.Updated.Equal(now.Updated) {
		return nil
	}
	return runfile.ReplaceCopy(now.Path, func(copied io.Writer) error { return store.CopyLines(ctx, copied, d, runID) })
}

// remove deletes a run, and its copy.
func (d database) remove(ctx context.Context, runID string) error {
	if err := d.Delete(ctx, runID); err != nil {
		return err
	}
	path := d.copies.Path(runID)
	unmark(path)
	return os.RemoveAll(filepath.Dir(path))
}
