package coder

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// A changeRecorder journals what one task or turn changes in the workspace and the
// added folders, so that it can be undone.
type changeRecorder struct {
	coder   *Coder
	opts    changes.Options
	folders []watchedFolder // the workspace first
	// recordGit journals the state of the repository, once. Later calls wait for that.
	recordGit func()

	mu      sync.Mutex
	records []changes.Record
	// unconfined says that a call has run outside the sandbox, and unlocked that
	// one has run in it with a lock taken off.
	unconfined, unlocked bool
}

// A baseline is what is known already when a task or a turn starts.
type baseline struct {
	// records are those of a run that is being resumed.
	records []changes.Record
	git     *changes.GitState
}

// startRecorder begins to save the folders' files, in the background.
func (c *Coder) startRecorder(ctx context.Context, before baseline) (*changeRecorder, error) {
	opts, err := TrackOptions(c.workspace, c.runsDir)
	if err != nil {
		return nil, err
	}
	opts.Origin = c.opts.Origin
	opts.Added = c.addedFolders()
	if before.git != nil {
		opts.Git = changes.Answered(*before.git)
	}
	opts.Watcher = &c.watcher
	opts.Run = astralis.CurrentStep(ctx).RunID
	opts.Lazy = c.Permissions().Shell == mode.Deny || c.inspects() // an edit saves only its own file
	folders, err := c.trackers.take(opts)
	if err != nil {
		return nil, err
	}
	r := &changeRecorder{coder: c, opts: opts, folders: folders, records: before.records}
	r.recordGit = sync.OnceFunc(func() {
		_ = astralis.Record(ctx, folders[0].Git(ctx)) // a journal that fails stops the run itself
	})
	go r.recordGit()
	return r, nil
}

// recording returns a tool that records what each call changes: the file that the
// call names or, if it names none, anything in the folders.
func (r *changeRecorder) recording(t tool.Tool) tool.Tool {
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		r.recordGit()
		var files []string
		if file, _ := call.Path(); file != "" {
			files = []string{file}
		} else {
			r.noteConfinement(t, call)
		}
		run := func() (tool.Result, error) { return t.Run(ctx, call) }
		for _, folder := range r.folders {
			if len(files) == 0 && !folder.filesOnly || folder.Covers(files...) {
				inner := run
				run = func() (tool.Result, error) { return r.around(ctx, folder, files, inner) }
			}
		}
		return run()
	}
	return wrapped
}

// goingFirst returns a tool whose calls put off the trackers' work in the background.
func (r *changeRecorder) goingFirst(t tool.Tool) tool.Tool {
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		for _, folder := range r.folders {
			defer folder.Pause()()
		}
		return t.Run(ctx, call)
	}
	return wrapped
}

// noteConfinement notes whether a call that names no file takes off a lock, or runs
// outside the sandbox, as all do that are not commands.
func (r *changeRecorder) noteConfinement(t tool.Tool, call tool.Call) {
	args, sandboxed := r.coder.sandboxedArgs(t.Name, call.Args)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unconfined = r.unconfined || !sandboxed
	r.unlocked = r.unlocked || len(args.Unlock) > 0
}

// around journals a record of one folder before a call, and another after it. Outside
// mode unbound, it refuses a call that names a file which could not be saved.
func (r *changeRecorder) around(ctx context.Context, folder watchedFolder, files []string, call func() (tool.Result, error)) (tool.Result, error) {
	opening, done, err := folder.Begin(ctx, files...)
	if err != nil {
		return tool.Result{}, err
	}
	if err := r.keep(ctx, opening); err != nil {
		done()
		return tool.Result{}, err
	}
	var result tool.Result
	if unsaved := folder.CheckSaved(opening); unsaved != nil && !r.coder.Permissions().Unbound {
		err = fmt.Errorf("the file was not changed, since undo could not bring it back: %w. "+
			"If the task needs it changed, use bash with its path in unlock. The user is asked", unsaved)
	} else {
		result, err = call()
	}
	closing := done()
	for _, change := range closing.Changes {
		r.coder.secrets.Read(filepath.Join(cmp.Or(string(closing.Folder), r.opts.Workspace), string(change.Path)))
	}
	if keepErr := r.keep(ctx, closing); keepErr != nil {
		return result, keepErr
	}
	return result, err
}

// locks returns what the command that is about to run must not change.
func (r *changeRecorder) locks() (locks []sandbox.Lock) {
	for _, folder := range r.folders {
		if !folder.filesOnly {
			locks = append(locks, folder.Locks()...)
		}
	}
	return locks
}

// holdsNoRepository returns what is known of nested repositories, for the command that is about to run.
func (r *changeRecorder) holdsNoRepository() func(dir string) bool {
	var tests []func(string) bool
	for _, folder := range r.folders {
		tests = append(tests, folder.HoldsNoRepository())
	}
	return func(dir string) bool {
		return slices.ContainsFunc(tests, func(holdsNone func(string) bool) bool { return holdsNone(dir) })
	}
}

// keep journals a record, and holds it for the summary at the end.
func (r *changeRecorder) keep(ctx context.Context, record changes.Record) error {
	r.mu.Lock()
	r.records = append(r.records, record)
	r.mu.Unlock()
	return astralis.Record(ctx, record)
}

// close records the net effect, even of a run that was interrupted.
func (r *changeRecorder) close(ctx context.Context) error {
	r.recordGit()
	defer r.coder.trackers.keep(r.folders)
	if err := r.coder.git.record(ctx); err != nil { // a job may have ended since the last command
		return err
	}
	for _, folder := range r.folders {
		if record, ok := folder.Finish(ctx, r.unlocked || r.unconfined); ok {
			if err := r.keep(ctx, record); err != nil {
				return err
			}
		}
	}
	if len(r.records) == 0 {
		return nil
	}
	summary := changes.Summarize(ctx, r.opts, slices.Clip(r.records))
	summary.Unconfined = r.unconfined
	return astralis.Record(ctx, summary)
}

// TrackOptions say how a workspace's files are saved and put back. RunsDir is the
// absolute path of the folder for journals, which is left alone.
func TrackOptions(workspace, runsDir string) (changes.Options, error) {
	store, err := dirs.State("undo")
	return changes.Options{Workspace: workspace, Store: store, Skip: append(dirs.Own(), runsDir), Private: tool.IsSecret}, err
}

// RecordsIn returns the records of what the steps changed, in order.
func RecordsIn(steps ...*journal.Step) (records []changes.Record, err error) {
	for _, step := range steps {
		for _, e := range recordEventsOf(step) {
			record, err := journal.Decode[changes.Record](e)
			if err != nil {
				return nil, err
			}
			records = append(records, record)
		}
	}
	return records, nil
}

// eventsOf returns the events of a step at the top of a run, with those of its sub-agents,
// and those that the workflow wrote after it and before the next step.
func eventsOf(step *journal.Step) []*journal.Event {
	if len(step.Events) == 0 {
		return nil
	}
	root := step.Parent
	firstAfter := func(s *journal.Step) int {
		return sort.Search(len(root.Events), func(i int) bool { return root.Events[i].Seq > s.Events[0].Seq })
	}
	end := len(root.Events)
	next := sort.Search(len(root.Children), func(i int) bool { return journal.CompareIDs(root.Children[i].ID, step.ID) > 0 })
	if next < len(root.Children) && len(root.Children[next].Events) > 0 {
		end = firstAfter(root.Children[next])
	}
	events := slices.Concat(step.Events, root.Events[min(firstAfter(step), end):end])
	for below := range step.Descendants() {
		events = append(events, below.Events...)
	}
	slices.SortFunc(events, func(a, b *journal.Event) int { return a.Seq - b.Seq })
	return events
}

// Changes returns the net effect of the turns in the chat's thread, with secrets redacted.
func (c *Chat) Changes(ctx context.Context) (changes.Summary, error) {
	var steps []*journal.Step
	for _, turn := range c.Thread() {
		steps = append(steps, turn.Step)
	}
	records, err := RecordsIn(steps...)
	if err != nil {
		return changes.Summary{}, err
	}
	opts, err := TrackOptions(c.coder.workspace, c.coder.runsDir)
	if err != nil {
		return changes.Summary{}, err
	}
	// What changes between turns may well be the user's own work.
	records = slices.DeleteFunc(records, func(r changes.Record) bool { return r.AfterTurn != "" })
	summary := changes.Summarize(ctx, opts, records)
	for i, file := range summary.Files {
		summary.Files[i].Diff = c.coder.secrets.Set().Text(file.Diff)
	}
	return summary, nil
}
