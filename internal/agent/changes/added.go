package changes

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// TrackAdded is [Track] for one of the Added folders. Its records name the folder,
// and go to [Summarize] and [Undo] together with those of the workspace.
func TrackAdded(opts Options, folder string) (*Tracker, error) {
	t, err := track(opts.in(Path(folder)))
	if err != nil {
		return nil, err
	}
	t.folder = Path(folder)
	t.permit = permitFile(opts, t.folder)
	return t, nil
}

// in returns the options for an added folder, or for the workspace if it is "".
// Each skips the others that lie inside it, so that no change is recorded twice.
func (opts Options) in(folder Path) Options {
	all := append([]string{opts.Workspace}, opts.Added...)
	if folder != "" {
		opts.Workspace = string(folder)
	}
	opts.Added = all
	opts.Skip = slices.Concat(opts.Skip, all)
	return opts
}

// permitFile is where the store notes that the user added a folder to a workspace.
// Anyone can write a journal, so its word is not enough for undo to write there.
func permitFile(opts Options, folder Path) string {
	return filepath.Join(opts.Store, "added", hashOf([]byte(realPath(opts.Workspace)+"\x00"+string(folder))))
}

func checkPermit(opts Options, folder Path) error {
	if _, err := os.Stat(permitFile(opts, folder)); err != nil {
		return errors.New("the store has no note that you added this folder to this workspace")
	}
	if realPath(string(folder)) != string(folder) {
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
