package changes

import (
	"maps"
	"slices"
)

// An Outcome says what [Undo] did, or would do.
type Outcome struct {
	Restored []Path `json:"restored"` // put back as they were
	Removed  []Path `json:"removed"`  // the calls had created them
	// Doubtful are those of the restored and removed that changed during a command,
	// or during a call that was cut short. Somebody else may have changed them then.
	Doubtful []Path `json:"doubtful,omitempty"`
	// SetAside says where those of the restored and removed files are that had no copy.
	SetAside []SetAside `json:"setAside,omitempty"`
	// Left are the changes that were not taken back.
	Left []Left `json:"left"`
	// Skipped are those that need not be: other people's, and writes to caches and build output.
	Skipped  []Left   `json:"skipped,omitempty"`
	Problems []string `json:"problems,omitempty"` // gaps in the records
	// Contested says that some of those left would be put back with [Request.Force].
	Contested bool `json:"contested,omitzero"`
	// Unfinished says that another undo may take back more, since this one was for
	// only some paths, or met with trouble such as a full disk.
	Unfinished bool `json:"unfinished,omitzero"`
}

// Left is a path that was not put back.
type Left struct {
	Path   Path   `json:"path"`
	Reason string `json:"reason"`
}

// Complete reports whether all that was asked for came back.
func (o Outcome) Complete() bool { return len(o.Left) == 0 && len(o.Problems) == 0 }

// Changed reports whether any file was put back or removed.
func (o Outcome) Changed() bool { return len(o.Restored)+len(o.Removed) > 0 }

// add takes in what was done in one folder.
func (o *Outcome) add(u *undoer) {
	for _, step := range u.steps {
		path := step.Path.in(u.folder)
		if step.After.Kind == Absent {
			o.Removed = append(o.Removed, path)
		} else {
			o.Restored = append(o.Restored, path)
		}
		if u.doubtful[step.Path] {
			o.Doubtful = append(o.Doubtful, path)
		}
	}
	for _, aside := range u.aside {
		aside.Path = aside.Path.in(u.folder)
		aside.To = aside.To.in(u.folder)
		o.SetAside = append(o.SetAside, aside)
	}
	o.Left = append(o.Left, sortedLeft(u.left, u.folder)...)
	o.Skipped = append(o.Skipped, sortedLeft(u.skipped, u.folder)...)
	o.Contested = o.Contested || u.contested
	o.Unfinished = o.Unfinished || u.unfinished
}

func sortedLeft(reasons map[Path]string, folder Path) (list []Left) {
	for _, path := range slices.Sorted(maps.Keys(reasons)) {
		list = append(list, Left{Path: path.in(folder), Reason: reasons[path]})
	}
	return list
}
