package coder

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// evidence watches the workspace and the added folders during one task or turn.
type evidence struct {
	opts    changes.Options
	folders []watchedFolder // the workspace first
	touched func(path string)
	unbound func() bool
	noteGit func()

	mu      sync.Mutex
	records []changes.Record
	// A call has run outside the sandbox, or in it with a lock taken off.
	unconfined, unlocked bool
}

type watchedFolder struct {
	*changes.Tracker
	// filesOnly is set for a folder, such as the home folder, that commands can't
	// change. Only the files that a call names are saved there.
	filesOnly bool
}

// known is what need not be found out again when a task or a turn starts.
type known struct {
	// records are those of a run that is being resumed.
	records []changes.Record
	git     *changes.GitState
}

// watch starts on the baseline.
func (c *Coder) watch(ctx context.Context, before known) (*evidence, error) {
	e := &evidence{records: before.records, touched: c.secrets.Read}
	e.unbound = func() bool { return c.Permissions().Unbound }
	_ = c.opts.Shelf.Register() // then the store can't be written either, which each call reports
	var err error
	if e.opts, err = trackOptions(c.workspace, c.runsDir); err != nil {
		return nil, err
	}
	e.opts.Added = c.addedFolders()
	e.opts.Git = before.git
	e.opts.Run = astralis.CurrentStep(ctx).RunID
	e.opts.Lazy = c.Permissions().Shell == mode.Deny // an edit saves only its own file
	if err := e.track(); err != nil {
		e.stop()
		return nil, err
	}
	e.noteGit = sync.OnceFunc(func() {
		_ = astralis.Record(ctx, GitState{e.folders[0].Git(ctx)}) // a journal that fails stops the run itself
	})
	go e.noteGit()
	return e, nil
}

func (e *evidence) track() error {
	tracker, err := changes.Track(e.opts)
	if err != nil {
		return err
	}
	e.folders = []watchedFolder{{Tracker: tracker}}
	for _, dir := range e.opts.Added {
		filesOnly := sandbox.CheckAdded(dir) != nil
		opts := e.opts
		opts.Lazy = opts.Lazy || filesOnly
		tracker, err := changes.TrackAdded(opts, dir)
		if err != nil {
			return err
		}
		e.folders = append(e.folders, watchedFolder{tracker, filesOnly})
	}
	return nil
}

func (e *evidence) stop() {
	for _, folder := range e.folders {
		folder.Close()
	}
}

// around records what a call changes: the files named or, with none, anything.
// Outside mode unbound, it refuses a call that names a file which could not be saved.
func (e *evidence) around(ctx context.Context, files []string, call func() (tool.Result, error)) (tool.Result, error) {
	e.noteGit()
	for _, folder := range e.folders {
		if len(files) == 0 && !folder.filesOnly || folder.Covers(files...) {
			inner := call
			call = func() (tool.Result, error) { return e.aroundIn(ctx, folder, files, inner) }
		}
	}
	return call()
}

// noteFreedom notes a call that is free to change what has a lock, or what is not watched at all.
func (e *evidence) noteFreedom(unlocked, unconfined bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.unconfined = e.unconfined || unconfined
	e.unlocked = e.unlocked || unlocked || unconfined
}

func (e *evidence) aroundIn(ctx context.Context, folder watchedFolder, files []string, call func() (tool.Result, error)) (tool.Result, error) {
	opening, done, err := folder.Begin(ctx, files...)
	if err != nil {
		return tool.Result{}, err
	}
	if err := e.keep(ctx, opening); err != nil {
		done()
		return tool.Result{}, err
	}
	var result tool.Result
	if unsaved := folder.CheckSaved(opening); unsaved != nil && !e.unbound() {
		err = fmt.Errorf("the file was not changed, since undo could not bring it back: %w. "+
			"If the task needs it changed, use bash with its path in unlock. The user is asked", unsaved)
	} else {
		result, err = call()
	}
	closing := done()
	for _, change := range closing.Changes {
		e.touched(filepath.Join(cmp.Or(string(closing.Folder), e.opts.Workspace), string(change.Path)))
	}
	if keepErr := e.keep(ctx, closing); keepErr != nil {
		return result, keepErr
	}
	return result, err
}

// locks returns what the command that is about to run must not change.
func (e *evidence) locks() (locks []sandbox.Lock) {
	for _, folder := range e.folders {
		if folder.filesOnly {
			continue
		}
		for _, lock := range folder.Locks() {
			locks = append(locks, sandbox.Lock(lock))
		}
	}
	return locks
}

func (e *evidence) keep(ctx context.Context, record changes.Record) error {
	e.mu.Lock()
	e.records = append(e.records, record)
	e.mu.Unlock()
	return astralis.Record(ctx, FileChanges{record})
}

// close records the net effect, even of a run that was interrupted.
func (e *evidence) close(ctx context.Context) error {
	e.noteGit()
	defer e.stop()
	for _, folder := range e.folders {
		if record, ok := folder.Finish(ctx, e.unlocked); ok {
			if err := e.keep(ctx, record); err != nil {
				return err
			}
		}
	}
	if len(e.records) == 0 {
		return nil
	}
	summary := changes.Summarize(ctx, e.opts, slices.Clip(e.records))
	summary.Unconfined = e.unconfined
	return astralis.Record(ctx, WorkspaceChanges{summary})
}
