package changes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// warmUpDelay keeps the baseline out of the way of a run's first calls, and spares a
	// short run that changes nothing the whole cost. In Go's source, a grep that shares
	// two cores with it takes twice as long.
	warmUpDelay = time.Second
	// grace is how long recording changes may go on after an interruption.
	grace = 250 * time.Millisecond
)

// A Tracker watches the workspace, or one added folder. It is safe for concurrent use; what changes
// while several calls overlap goes into the record of the first to end.
type Tracker struct {
	folder Path   // "" for the workspace
	permit string // the file that lets undo write to an added folder

	commands atomic.Bool // a call has begun that named no files

	cancel     func()
	background sync.WaitGroup

	gitKnown chan struct{} // closed once git is set
	git      GitState

	busy     chan struct{} // a lock on the rest, which a waiter can give up on
	tree     *tree
	open     map[string][]Path // the paths of each running call; nil for any path
	holds    int               // see [Tracker.Hold]
	ours     []Change          // not yet in a record
	outside  []Path            // likewise
	own      *ownWrites
	surveys  *surveys
	tooLarge bool
	failure  error // why the state before the latest command could not be saved
}

// Track starts to watch the workspace. It returns at once, and asks git and takes the
// baseline in the background. The tracker must be closed.
func Track(opts Options) (*Tracker, error) { return track(opts, "") }

func track(opts Options, folder Path) (*Tracker, error) {
	tree, err := openTree(opts.forFolder(folder))
	if err != nil {
		return nil, err
	}
	t := &Tracker{
		folder:  folder,
		busy:    make(chan struct{}, 1),
		tree:    tree,
		open:    map[string][]Path{},
		surveys: newSurveys(tree),
	}
	if folder != "" {
		t.permit = permitFile(opts, folder)
	}
	t.start(opts)
	return t, nil
}

// start begins a task or a turn.
func (t *Tracker) start(opts Options) {
	ctx, cancel := context.WithCancel(context.Background())
	t.cancel = cancel
	t.own = loadOwnWrites(t.tree, opts.Run)
	t.gitKnown = make(chan struct{})
	t.background.Go(func() {
		defer close(t.gitKnown)
		switch {
		case t.folder != "": // only the workspace's is recorded
		case opts.Git != nil:
			t.git = *opts.Git
		default:
			t.git = ReadGitState(ctx, opts)
		}
	})
	if !opts.Lazy {
		t.background.Go(func() { t.warmUp(ctx) })
	}
}

// warmUp takes the baseline once no call is running, so that the first command need not wait for it.
func (t *Tracker) warmUp(ctx context.Context) {
	for wait := warmUpDelay; ; wait = 10 * time.Millisecond {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if t.takeBaseline(ctx) {
			return
		}
	}
}

// takeBaseline saves the whole tree, unless that means copying much. It returns false,
// and does nothing, if a call is running.
func (t *Tracker) takeBaseline(ctx context.Context) (finished bool) {
	t.lock()
	defer t.unlock()
	if t.tree.top.reach == listed || t.tooLarge {
		return true
	}
	if len(t.open) > 0 {
		return false
	}
	t.tree.speculative = true
	defer func() { t.tree.speculative = false }()
	if t.catchUp(ctx, nil) == nil {
		_, _ = t.tree.save(ctx) // the first call tries again, and reports a failure
		_ = t.surveys.refresh(ctx)
	}
	return true
}

// Finish returns a last record, of what the calls changed in folders that are not
// watched, or false if there is nothing to say. Unlocked says that a call was free to
// change what has a [sandbox.Lock]. No call may be running, but for holds.
func (t *Tracker) Finish(ctx context.Context, unlocked bool) (Record, bool) {
	if !t.commands.Load() {
		return Record{}, false
	}
	t.lock()
	defer t.unlock()
	ctx, cancel := withGrace(ctx)
	defer cancel()
	changes, err := t.surveys.changes(ctx)
	now := time.Now().UTC()
	r := Record{Call: t.surveys.id, Folder: t.folder, Started: now, Ended: now}
	if err == nil {
		err = t.tree.store.attach(&r, changes)
	}
	crowded := t.tree.crowdedFolders()
	switch {
	case err != nil:
		r.Problem = "packages and build output were not compared: " + err.Error()
	case unlocked && len(crowded) > 0:
		r.Problem = "a call was free to change what is too large to watch: " + Some(crowded, 5)
	}
	promised := t.surveys.promised
	t.surveys.restart()
	return r, len(r.Changes) > 0 || r.Problem != "" || promised
}

// Continue starts the next turn, after [Tracker.Finish]. Of the options, only Git, Run and Lazy may differ.
func (t *Tracker) Continue(opts Options) {
	t.cancel()
	t.background.Wait()
	t.lock()
	defer t.unlock()
	if t.holds == 0 {
		t.tree.forget()
		t.tree.index = nil
		t.surveys = newSurveys(t.tree)
		t.commands.Store(false)
		t.outside = nil
		t.tooLarge = false
	}
	t.start(opts)
}

// Close stops the work in the background. No call may be running.
func (t *Tracker) Close() {
	t.cancel()
	t.background.Wait()
	t.tree.close()
}

// Git returns git's view of the workspace from before the first call. It waits
// for git only if no call has begun.
func (t *Tracker) Git(ctx context.Context) GitState {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	select {
	case <-t.gitKnown:
		return t.git
	case <-ctx.Done():
		return GitState{Problem: "interrupted before git had answered"}
	}
}

// Begin saves what a call might change: the files that it names or, if it names
// none, the whole workspace. The caller must keep the opening record before it
// makes the call, and the one that done returns after it, even if the call failed
// or was interrupted. The only error is the context's; a record says what could
// not be saved.
func (t *Tracker) Begin(ctx context.Context, files ...string) (opening Record, done func() Record, err error) {
	var paths []Path // nil stands for all, and so differs from an empty list
	if len(files) > 0 {
		paths = append([]Path{}, t.tree.resolve(files)...)
	}
	select {
	case t.busy <- struct{}{}:
	case <-ctx.Done():
		return Record{}, nil, ctx.Err()
	}
	defer t.unlock()

	if len(t.open) == 0 {
		t.own.dropChanged(ctx)
	}
	opening = Record{Call: rand.Text()[:16], Folder: t.folder, Open: true}
	opening.Snapshot, err = t.saveBefore(ctx, paths)
	if paths == nil {
		t.failure = err
		t.commands.Store(true)
		opening.Survey = t.surveys.promise()
	}
	select {
	case <-t.gitKnown:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return Record{}, nil, ctx.Err()
	}
	if err != nil {
		opening.Open = false
		opening.Problem = cmp.Or(string(t.folder), "the workspace") + " could not be saved before a call: " + err.Error()
	}
	for _, path := range paths {
		opening.Files = append(opening.Files, File{path, t.tree.version(path)})
	}
	opening.Outside, opening.MoreOutside = firstN(t.outside, maxInline)
	t.outside = nil
	opening.Started = time.Now().UTC()
	t.open[opening.Call] = paths
	stop := t.tree.store.keepAlive(opening.Call)
	return opening, sync.OnceValue(func() Record {
		defer stop()
		return t.end(ctx, opening, paths)
	}), nil
}

// Hold is [Tracker.Begin] for a command that goes on in the background, even past the end of ctx
// and of the turn. Until done is called, a change that no other call could have made counts as
// that command's. It goes into the next closing record, marked [Change.Background].
func (t *Tracker) Hold(ctx context.Context) (opening Record, done func() Record, err error) {
	opening, end, err := t.Begin(context.WithoutCancel(ctx))
	if err != nil {
		return Record{}, nil, err
	}
	t.lock()
	defer t.unlock()
	delete(t.open, opening.Call)
	t.holds++
	return opening, sync.OnceValue(func() Record {
		closing := end()
		t.lock()
		defer t.unlock()
		t.holds--
		return closing
	}), nil
}

// Covers reports whether writing to one of the files could change what t watches.
func (t *Tracker) Covers(files ...string) bool { return len(t.tree.resolve(files)) > 0 }

// saveBefore saves the paths or, if they are nil, everything. In that case it returns the hash
// of a snapshot.
func (t *Tracker) saveBefore(ctx context.Context, paths []Path) (snapshot string, _ error) {
	if len(t.open) == 0 && t.tree.lostCopies() {
		if t.holds > 0 {
			_ = t.catchUp(ctx, nil) // a failure recurs below
		}
		t.tree.forget()
	}
	t.surveys.suspend(ctx, paths)
	if err := t.catchUp(ctx, paths); err != nil {
		return "", err
	}
	if t.permit != "" {
		if err := writePrivate(t.permit, nil); err != nil {
			return "", err
		}
	}
	if paths != nil {
		return "", nil
	}
	if err := t.surveys.refresh(ctx); err != nil {
		return "", err
	}
	return t.tree.save(ctx)
}

// end returns the closing record of a call. If the comparison fails, the record stays open.
func (t *Tracker) end(ctx context.Context, opening Record, paths []Path) Record {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	t.lock()
	defer t.unlock()
	defer delete(t.open, opening.Call)

	r := Record{Call: opening.Call, Folder: t.folder, Started: opening.Started, Ended: time.Now().UTC()}
	scanErr := t.catchUp(ctx, paths)
	attachErr := t.tree.store.attach(&r, t.ours)
	if attachErr != nil {
		r.Problem = "the list of a call's changes could not be saved: " + attachErr.Error()
	}
	if opening.Open && (scanErr != nil || attachErr != nil) {
		// Undo can finish the comparison.
		r.Open = true
		r.Snapshot, r.Files = opening.Snapshot, opening.Files
	}
	t.own.noteCall(ctx, t.ours)
	t.ours = nil
	return r
}

// catchUp updates the tree, and sorts what has changed into ours and not ours.
func (t *Tracker) catchUp(ctx context.Context, paths []Path) error {
	if t.tooLarge && paths == nil {
		return errTooMany
	}
	differences, err := t.tree.update(ctx, paths)
	t.tooLarge = t.tooLarge || errors.Is(err, errTooMany)
	for _, d := range differences {
		switch {
		case t.mayHaveMade(d):
			t.ours = append(t.ours, d.Change)
		case d.firstSight:
		case t.holds > 0:
			d.Background = true
			t.ours = append(t.ours, d.Change)
		case !d.Ignored:
			t.outside = append(t.outside, d.Path)
		}
	}
	return err
}

// mayHaveMade reports whether a call that is running could have made a change.
func (t *Tracker) mayHaveMade(d difference) bool {
	for _, paths := range t.open {
		if paths == nil && !d.firstSight || slices.Contains(paths, d.Path) {
			return true
		}
	}
	return false
}

func (t *Tracker) lock() { t.busy <- struct{}{} }

func (t *Tracker) unlock() { <-t.busy }

// withGrace returns a context that ends a moment after ctx does.
func withGrace(ctx context.Context) (context.Context, func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
