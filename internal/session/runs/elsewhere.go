package runs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
)

// elsewhere is the state folder's list of the other folders that have journals of tasks and chats.
const elsewhere = "runs-elsewhere"

// Register notes that the shelf has a task or a chat, so that [Shelf.Everyones] finds
// it from any other. The usual folders need no note.
func (s Shelf) Register() error {
	if s.RunsDir == "" {
		return nil
	}
	dir, err := filepath.Abs(s.RunsDir)
	if err != nil {
		return err
	}
	note, err := dirs.State(elsewhere, dirs.Key(dir))
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(note), 0o700), os.WriteFile(note, []byte(dir), 0o600))
}

// Everyones lists the runs of this shelf, and the tasks and chats of all others, in no
// order. It leaves out the journals that it can't read.
func (s Shelf) Everyones() []journal.Summary {
	folders := slices.Concat(s.folders(false), Shelf{Dir: s.Dir}.folders(true))
	if notes, err := dirs.State(elsewhere); err == nil {
		entries, _ := os.ReadDir(notes) // there may be none
		for _, entry := range entries {
			if dir, err := os.ReadFile(filepath.Join(notes, entry.Name())); err == nil {
				folders = append(folders, string(dir))
			}
		}
	}
	for i, folder := range folders {
		folder, _ = filepath.Abs(folder) // if the working folder has gone, so has this
		folders[i] = dirs.Real(folder)
	}
	slices.Sort(folders)
	list, _ := peekAll(journalsIn(slices.Compact(folders)))
	return list
}
