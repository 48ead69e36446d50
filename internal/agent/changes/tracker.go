package changes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// grace is how long recording changes may go on after an interruption.
const grace = 250 * time.Millisecond

// A Tracker watches the workspace, or one added folder. It is safe for concurrent use; what changes
// while several calls overlap goes into the record of the first to end.
type Tracker struct {
	folder Path   // "" for the workspace
	permit string // the file that lets undo write to an added folder

	commands atomic.Bool // a call has begun that named no files

	cancel     func()
	background sync.WaitGroup
	idle       *time.Timer // fires when there may be work for the background
	pauses     atomic.Int32

	git *GitQuery

	busy    chan struct{} // a lock on the rest, which a waiter can give up on
	tree    *tree
	open    map[string]openCall
	holds   int      // see [Tracker.Hold]
	ours    []Change // not yet in a record
	outside []Path   // likewise
	checked []string // likewise
	// unchecked has the closing records of the commands since lookedAt, the last look at everything.
	unchecked []Record
	lookedAt  time.Time
	own       *ownWrites
	surveys   *surveys
	tooLarge  bool
	failure   error // why the state before the latest command could not be saved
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
		idle:    time.NewTimer(idleDelay),
		open:    map[string]openCall{},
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
	switch {
	case t.folder != "": // only the workspace's is recorded
		t.git = Answered(GitState{})
	case opts.Git != nil:
		t.git = opts.Git
	default:
		t.git = AskGit(opts)
	}
	t.awaitIdle()
	t.background.Go(func() { t.useIdleTime(ctx, opts.Lazy) })
}

// stop ends what start began.
func (t *Tracker) stop() {
	t.cancel()
	t.background.Wait()
	t.git.Close()
}

// Finish returns a last record, of what the calls changed unnoticed or in folders that are not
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
	if len(t.unchecked) > 0 {
		_, _ = t.catchUp(ctx, scope{}) // undo checks the calls that are left
		t.unchecked = nil
	}
	surveyed, err := t.surveys.changes(ctx)
	now := time.Now().UTC()
	r := Record{Call: t.surveys.id, Folder: t.folder, Started: now, Ended: now}
	t.ours = append(t.ours, surveyed...)
	t.handOver(&r)
	crowded := t.tree.crowdedFolders()
	switch {
	case r.Problem != "":
	case err != nil:
		r.Problem = "packages and build output were not compared: " + err.Error()
	case unlocked && len(crowded) > 0:
		r.Problem = "a call was free to change what is too large to watch: " + Some(crowded, 5)
	}
	promised := t.surveys.promised
	t.surveys.restart()
	return r, len(r.Changes) > 0 || len(r.Checked) > 0 || r.Problem != "" || promised
}

// handOver moves to a record what is not yet in one, and reports whether all of it could be saved.
func (t *Tracker) handOver(r *Record) (saved bool) {
	err := t.tree.store.attach(r, t.ours)
	if err == nil {
		r.Checked = t.checked
	} else {
		r.Problem = "the list of a call's changes could not be saved: " + err.Error()
	}
	t.ours = nil
	t.checked = nil
	return err == nil
}

// Continue starts the next turn, after [Tracker.Finish]. Of the options, only Git, Run and Lazy may differ.
func (t *Tracker) Continue(opts Options) {
	t.stop()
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
	t.stop()
	t.tree.close()
}

// Git returns git's view of the workspace from before the first call. It waits
// for git only if no call has begun.
func (t *Tracker) Git(ctx context.Context) GitState {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	if state, ok := t.git.Wait(ctx); ok {
		return state
	}
	return GitState{Problem: "interrupted before git had answered"}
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
	return t.begin(ctx, scope{paths: paths, notified: true})
}

// begin is Begin for a call whose changes are to be found within a scope.
func (t *Tracker) begin(ctx context.Context, after scope) (opening Record, done func() Record, err error) {
	paths := after.paths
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
	t.git.Wait(ctx)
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
	call := openCall{paths, time.Now()}
	opening.Started = call.started.UTC()
	t.open[opening.Call] = call
	stop := t.tree.store.keepAlive(opening.Call)
	return opening, sync.OnceValue(func() Record {
		defer stop()
		return t.end(ctx, opening, after)
	}), nil
}

// Hold is [Tracker.Begin] for a command that goes on in the background, even past the end of ctx
// and of the turn. Until done is called, a change that no other call could have made counts as
// that command's. It goes into the next closing record, marked [Change.Background].
func (t *Tracker) Hold(ctx context.Context) (opening Record, done func() Record, err error) {
	opening, end, err := t.begin(context.WithoutCancel(ctx), scope{})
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
		if t.holds > 0 || len(t.unchecked) > 0 {
			_, _ = t.catchUp(ctx, scope{}) // a failure recurs below
		}
		t.tree.forget()
	}
	t.surveys.suspend(ctx, paths)
	if _, err := t.catchUp(ctx, scope{paths: paths, notified: true}); err != nil {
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
func (t *Tracker) end(ctx context.Context, opening Record, scope scope) Record {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	t.lock()
	defer t.unlock()
	defer t.awaitIdle()
	defer delete(t.open, opening.Call)

	r := Record{Call: opening.Call, Folder: t.folder, Started: opening.Started, Ended: time.Now().UTC()}
	complete, err := t.catchUp(ctx, scope)
	t.own.noteCall(ctx, t.ours)
	saved := t.handOver(&r)
	switch {
	case !opening.Open:
	case err != nil || !saved: // undo can finish the comparison
		r.Open = true
		r.Snapshot, r.Files = opening.Snapshot, opening.Files
	case scope.paths == nil && !complete:
		r.Unchecked = true
		r.Snapshot = opening.Snapshot
		t.unchecked = append(t.unchecked, r)
	}
	return r
}

// catchUp updates the tree, and sorts what has changed into ours and not ours. It reports
// whether it looked at everything.
func (t *Tracker) catchUp(ctx context.Context, scope scope) (complete bool, _ error) {
	if t.tooLarge && scope.paths == nil {
		return false, errTooMany
	}
	scope.onlyChanges = len(t.open) == 0
	differences, complete, err := t.tree.updateIn(ctx, scope)
	t.tooLarge = t.tooLarge || errors.Is(err, errTooMany)
	for _, d := range differences {
		t.blame(d)
	}
	if complete {
		for _, r := range t.unchecked {
			t.checked = append(t.checked, r.Call)
		}
		t.unchecked = nil
		t.lookedAt = time.Now()
	}
	return complete, err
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
