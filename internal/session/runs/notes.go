package runs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// A journal names code to run and a folder to change, and anyone can write one
// into a repository. So each run that this user starts leaves a mark in their
// state folder, and only a journal with a mark is taken at its word.

// MarkOwn marks a new run as the user's. Source is the workflow's, or empty for the coding
// agent. It reports no error: with no mark, they only have to name the workflow again.
func MarkOwn(runsDir, id, source string) {
	if mark, err := markOf(store.Dir(runsDir).Path(id)); err == nil {
		_ = writeNote(mark, source)
	}
}

// IsOwn reports whether this user started the run, on the given source.
func IsOwn(path, source string) bool {
	mark, err := markOf(path)
	if err != nil {
		return false
	}
	marked, err := os.ReadFile(mark)
	return err == nil && string(marked) == source
}

func unmark(path string) {
	if mark, err := markOf(path); err == nil {
		_ = os.Remove(mark) // there may be none
	}
}

func markOf(path string) (string, error) {
	return dirs.State("started", dirs.Key(realpath.Of(filepath.Dir(path))))
}

// writeNote writes a private file in the state folder.
func writeNote(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// LogName is the file, beside the journal, that takes what a detached run prints.
const LogName = "output.log"

// Remove deletes a run's journal and what belongs with it. It fails with
// [journal.ErrLocked] if the run is going, or can't be shown not to be.
func (r Run) Remove(ctx context.Context) error {
	path := r.Path
	if db, ok := r.home().remote().(database); ok {
		return db.remove(ctx, idOf(path))
	}
	if now, err := journal.Peek(path); err != nil || now.Status == journal.StatusRunning {
		return errors.Join(err, journal.ErrLocked)
	}
	unmark(path)
	dir := filepath.Dir(path)
	others := []string{LogName, store.Blobs, store.Attempts, shared.Segments, shared.Batches, shared.Orders, shared.Answers, shared.Queue}
	for _, name := range slices.Concat(runfile.Entries(journal.FileName), others) {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	_ = os.Remove(dir) // unless the user has put something there
	return nil
}

// elsewhere is the state folder's list of the other folders that have journals of tasks and chats.
const elsewhere = "runs-elsewhere"

// Register notes that the catalog has a task or a chat, so that [Catalog.All] finds
// it from any other. The usual folders need no note.
func (c Catalog) Register() error {
	if c.RunsDir == "" {
		return nil
	}
	dir := filepath.Clean(c.Abs(c.RunsDir))
	note, err := dirs.State(elsewhere, dirs.Key(dir))
	if err != nil {
		return err
	}
	return writeNote(note, dir)
}

// registered returns the folders that [Catalog.Register] has noted.
func registered() (folders []store.Dir) {
	notes, err := dirs.State(elsewhere)
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(notes) // there may be none
	for _, entry := range entries {
		if dir, err := os.ReadFile(filepath.Join(notes, entry.Name())); err == nil {
			folders = append(folders, store.Dir(dir))
		}
	}
	return folders
}

// All lists the runs of this catalog, and the tasks and chats of all others, in no
// order. It leaves out the journals that it can't read.
func (c Catalog) All(ctx context.Context) []journal.Summary {
	folders := slices.Concat(c.folders(false), Catalog{Dir: c.Dir}.folders(true), registered())
	for i, folder := range folders {
		folders[i] = store.Dir(realpath.Of(string(folder)))
	}
	slices.Sort(folders)
	list, _ := c.list(ctx, slices.Compact(folders))
	return list
}
