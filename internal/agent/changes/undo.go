package changes

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"
)

// A Request says what to undo.
type Request struct {
	// Records are those of the calls to take back.
	Records []Record
	// Others is what else has been done since the first of those began.
	Others []Other
	// Paths, if there are any, are the absolute paths of the only files and folders to put back.
	Paths []string
	// Force puts back what something else has changed too. A file that is itself among
	// Paths then goes, each time, to another of the versions that the calls replaced.
	Force bool
	// Confirmed says that the user has been asked about the doubtful paths, or has waived
	// that. Without it, those that changed between the turns of a chat are left.
	Confirmed bool
	// SkipDoubtful leaves the paths that would be listed in [Outcome.Doubtful].
	SkipDoubtful bool
}

// Undo puts back what the recorded calls changed, except where something else
// has changed it too. Before it writes to a folder, it saves what it will replace
// and gives keep a record, which undoes the undo even if that is cut short. If there
// is nothing to write, keep is not called; if keep fails, nothing more is written.
func Undo(ctx context.Context, opts Options, req Request, keep func(Record) error) (Outcome, error) {
	return undoAll(ctx, opts, req, func(u *undoer) error { return u.carryOut(ctx, keep) })
}

// carryOut gives keep the record of the planned steps, if there are any, and then takes them.
func (u *undoer) carryOut(ctx context.Context, keep func(Record) error) error {
	if len(u.steps) == 0 {
		return nil
	}
	now := time.Now().UTC()
	r := Record{Call: u.id, Folder: u.folder, Started: now, Ended: now}
	if err := u.store.attach(&r, u.steps); err != nil {
		return err
	}
	if err := keep(r); err != nil {
		return err
	}
	u.apply(context.WithoutCancel(ctx)) // half an undo serves nobody
	return nil
}

// Preview returns what [Undo] would do, and changes no file.
func Preview(ctx context.Context, opts Options, req Request) (Outcome, error) {
	return undoAll(ctx, opts, req, func(u *undoer) error {
		u.dropStepsWithoutCopy(ctx)
		return ctx.Err()
	})
}

// undoAll makes a plan for the workspace and for each added folder, and has act carry it out.
func undoAll(ctx context.Context, opts Options, req Request, act func(*undoer) error) (Outcome, error) {
	opts.Added = addedIn(req.Records)
	var out Outcome
	if err := undoFolder(ctx, opts, "", req, act, &out); err != nil {
		return Outcome{}, err
	}
	for _, name := range opts.Added {
		folder := Path(name)
		err := checkPermit(opts, folder)
		if err == nil {
			err = undoFolder(ctx, opts, folder, req, act, &out)
		}
		if err != nil {
			out.Left = append(out.Left, Left{Path: folder, Reason: reason(err)})
			out.Unfinished = out.Unfinished || isTransient(err)
		}
	}
	return out, nil
}

// undoFolder is undoAll for an added folder, or for the workspace if it is "".
func undoFolder(ctx context.Context, opts Options, folder Path, req Request, act func(*undoer) error, out *Outcome) error {
	opts = opts.forFolder(folder)
	t, err := openTree(opts)
	if err != nil {
		return err
	}
	defer t.close()
	u := &undoer{
		tree:     t,
		folder:   folder,
		request:  req,
		others:   t.readOthers(req.Others),
		id:       rand.Text()[:16],
		contents: contents{store: t.store, repository: t.git},
		left:     map[Path]string{},
		skipped:  map[Path]string{},
		doubtful: map[Path]bool{},
	}
	defer u.contents.close()
	h := readHistory(t.store, recordsOf(folder, req.Records))
	if err := h.findCutShortChanges(ctx, opts, u.countsAsOurs); err != nil {
		return err
	}
	if err := u.plan(ctx, h); err != nil {
		return err
	}
	if err := act(u); err != nil {
		return err
	}
	out.add(u)
	out.Problems = append(out.Problems, h.problems...)
	return nil
}

// An undoer takes back the changes to one folder.
type undoer struct {
	*tree
	folder   Path // "" for the workspace
	request  Request
	others   others
	id       string
	contents contents

	// steps are the changes to make, from the present to the past, in path order.
	steps []Change
	// These become the fields of an [Outcome]. The strings are reasons.
	left, skipped map[Path]string
	doubtful      map[Path]bool
	aside         []SetAside
	contested     bool
	unfinished    bool
}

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

// SetAside is a file that undo moved out of the way, since it could make no copy.
type SetAside struct {
	Path   Path   `json:"path"`
	To     Path   `json:"to"`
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
	o.SetAside = append(o.SetAside, u.aside...)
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
