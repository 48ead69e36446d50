// Package watch tells which folders need no second look, from the kernel's change
// notifications. Where it can't tell, as on any system but Linux, every folder needs one.
//
// Notifications miss a write through a hard link that lies in another folder, and one to
// a mapped file until that is closed. They miss no entry that comes or goes.
package watch

import (
	"sync"
	"sync/atomic"
)

// A Watcher watches folders for any number of users, who share one watch for each. It
// gives up for good if it runs out of watches, or meets a file system that another machine
// can change. The zero Watcher is ready, and holds nothing until its first mark. A nil
// one never watches. It is safe for concurrent use.
type Watcher struct {
	mu      sync.Mutex
	queue   *queue
	folders map[int]*folder // by the ids of their watches
	closed  bool
}

type folder struct{ changes atomic.Uint64 }

// A Mark is a folder at one moment. The zero Mark never holds.
type Mark struct {
	folder  *folder
	changes uint64
}

// Holds reports whether the folder, its entries and its files were unchanged from the mark to the
// last [Watcher.Poll]. A mark stays with its folder if one above that is moved.
func (m Mark) Holds() bool { return m.folder != nil && m.folder.changes.Load() == m.changes }

// IsWatched reports whether the mark could ever hold.
func (m Mark) IsWatched() bool { return m.folder != nil }

// Mark returns a mark of a folder, which the caller should look at afterwards.
func (w *Watcher) Mark(dir string) Mark {
	if w == nil {
		return Mark{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.open() {
		return Mark{}
	}
	id, err := w.queue.add(dir)
	switch {
	case isExhausted(err):
		w.giveUp()
		return Mark{}
	case err != nil:
		return Mark{}
	case w.folders[id] != nil:
	case len(w.folders) >= w.queue.room || !isLocal(dir):
		w.giveUp()
		return Mark{}
	default:
		w.folders[id] = new(folder)
	}
	return Mark{w.folders[id], w.folders[id].changes.Load()}
}

// MarkIfRoom is [Watcher.Mark] for a folder that matters less. It leaves half of the watches to the others.
func (w *Watcher) MarkIfRoom(dir string) Mark {
	if w == nil || w.isHalfFull() {
		return Mark{}
	}
	return w.Mark(dir)
}

func (w *Watcher) isHalfFull() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.queue != nil && len(w.folders) >= w.queue.room/2
}

// open reports whether there is a queue, and makes one the first time.
func (w *Watcher) open() bool {
	if w.queue == nil && !w.closed {
		w.queue = openQueue()
		w.closed = w.queue == nil
		w.folders = map[int]*folder{}
	}
	return !w.closed
}

// Poll takes in the changes up to the present. It does not wait for any.
func (w *Watcher) Poll() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue != nil && !w.queue.drain(w.note) {
		w.voidMarks()
	}
}

func (w *Watcher) note(id int, ended bool) {
	if f := w.folders[id]; f != nil {
		f.changes.Add(1)
	}
	if ended {
		delete(w.folders, id)
	}
}

func (w *Watcher) voidMarks() {
	for _, f := range w.folders {
		f.changes.Add(1)
	}
}

// Close gives back the watches. No mark holds after it.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.giveUp()
}

func (w *Watcher) giveUp() {
	w.voidMarks()
	if w.queue != nil {
		w.queue.close()
	}
	w.queue = nil
	w.folders = nil
	w.closed = true
}
