package coder

import (
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/sys/dirs"
)

type watchedFolder struct {
	*changes.Tracker
	// filesOnly is set for a folder, such as the home folder, that commands can't
	// change. Only the files that a call names are saved there.
	filesOnly bool
}

// trackers keeps what is known of the folders from one turn to the next.
type trackers struct {
	mu   sync.Mutex
	idle []watchedFolder // nil while a turn has them
	// lateGit is a query that was too slow for the prompt. Its answer still serves the record.
	lateGit atomic.Pointer[changes.GitQuery]
}

// awaitGit leaves a query to the next turn, and closes any that was left before.
func (t *trackers) awaitGit(query *changes.GitQuery) {
	if before := t.lateGit.Swap(query); before != nil {
		before.Close()
	}
}

// take returns a tracker for the workspace, and then one for each added folder.
// The caller must hand them to keep.
func (t *trackers) take(opts changes.Options) ([]watchedFolder, error) {
	if opts.Git == nil {
		opts.Git = t.lateGit.Swap(nil)
	}
	folders := t.swap(nil)
	if folders == nil {
		return trackFolders(opts)
	}
	for _, folder := range folders {
		folder.Continue(folder.adjust(opts))
	}
	return folders, nil
}

// keep holds trackers for the next turn, and closes any that it held before.
func (t *trackers) keep(folders []watchedFolder) { closeAll(t.swap(folders)) }

func (t *trackers) close() {
	t.keep(nil)
	t.awaitGit(nil)
}

func (t *trackers) swap(folders []watchedFolder) []watchedFolder {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.idle
	t.idle = folders
	return before
}

func trackFolders(opts changes.Options) ([]watchedFolder, error) {
	tracker, err := changes.Track(opts)
	if err != nil {
		return nil, err
	}
	folders := []watchedFolder{{Tracker: tracker}}
	for _, dir := range opts.Added {
		folder := watchedFolder{filesOnly: dirs.CheckAdded(dir) != nil}
		if folder.Tracker, err = changes.TrackAdded(folder.adjust(opts), dir); err != nil {
			closeAll(folders)
			return nil, err
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

func (f watchedFolder) adjust(opts changes.Options) changes.Options {
	opts.Lazy = opts.Lazy || f.filesOnly
	return opts
}

func closeAll(folders []watchedFolder) {
	for _, folder := range folders {
		folder.Close()
	}
}
