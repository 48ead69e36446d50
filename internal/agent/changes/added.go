package changes

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// TrackAdded is [Track] for one of the Added folders. Its records name the folder,
// and go to [Summarize] and [Undo] together with those of the workspace.
func TrackAdded(opts Options, folder string) (*Tracker, error) {
	return track(opts, Path(folder))
}

// forFolder returns the options for an added folder, or for the workspace if it is "".
// Each skips the others that lie inside it, so that no change is recorded twice.
func (opts Options) forFolder(folder Path) Options {
	opts.Added = append([]string{opts.Workspace}, opts.Added...)
	opts.Skip = slices.Concat(opts.Skip, opts.Added)
	opts.Workspace = cmp.Or(string(folder), opts.Workspace)
	return opts
}

// permitFile is where the store notes that the user added a folder to a workspace.
// Anyone can write a journal, so its word is not enough for undo to write there.
func permitFile(opts Options, folder Path) string {
	return filepath.Join(opts.Store, "added", hashOf([]byte(realpath.Of(opts.Workspace)+"\x00"+string(folder))))
}

// checkPermit returns why undo may not write to an added folder that a record names, or nil.
func checkPermit(opts Options, folder Path) error {
	if !dirs.Exists(permitFile(opts, folder)) {
		return errors.New("the store has no note that you added this folder to this workspace")
	}
	if realpath.Of(string(folder)) != string(folder) {
		return errors.New("it has been replaced with a link")
	}
	return nil
}

// addedIn returns the added folders that records are about.
func addedIn(records []Record) (folders []string) {
	for _, r := range records {
		if r.Folder != "" && !slices.Contains(folders, string(r.Folder)) {
			folders = append(folders, string(r.Folder))
		}
	}
	return folders
}

// recordsOf returns the records of an added folder, or of the workspace if it is "".
func recordsOf(folder Path, records []Record) []Record {
	return slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return r.Folder != folder })
}
