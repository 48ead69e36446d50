package runs

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// elsewhere is the state folder's list of the other folders that have journals of tasks and chats.
const elsewhere = "runs-elsewhere"

// Register notes that the catalog has a task or a chat, so that [Catalog.All] finds
// it from any other. The usual folders need no note.
func (c Catalog) Register() error {
	if c.RunsDir == "" {
		return nil
	}
	dir, err := filepath.Abs(c.Workflows())
	if err != nil {
		return err
	}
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
