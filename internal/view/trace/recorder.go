package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/journal"
)

const (
	maxQueue      = 1 << 15
	maxRunBytes   = 8 << 20
	maxStoreBytes = 256 << 20
	maxStoreFiles = 4096
	closeTimeout  = 250 * time.Millisecond
)

// A Recorder writes the traces of the runs whose events it is given. It never
// holds a run up: at a limit or an error it stops recording, and Close says so.
type Recorder struct {
	store Store
	queue chan *queued // nil ends it
	done  chan struct{}

	// problem is the first thing that went wrong.
	problem atomic.Pointer[error]

	// These belong to the goroutine that writes. A run that it gave up on has a nil file.
	open         map[string]*traceFile
	measured     bool
	files, bytes int64
}

type queued struct {
	runID string
	record
}

type traceFile struct {
	*os.File
	size int64
}

// Record returns a recorder that writes to the store.
func (s Store) Record() *Recorder {
	r := &Recorder{store: s, queue: make(chan *queued, maxQueue), done: make(chan struct{}), open: map[string]*traceFile{}}
	go r.drain()
	return r
}

// Event takes the next event of a run. It is safe for runs to share a recorder.
func (r *Recorder) Event(e journal.Event) {
	select {
	case r.queue <- &queued{e.RunID, recordOf(&e)}:
	default:
		r.fail(errors.New("events came faster than they could be written"))
	}
}

// Close waits a moment for what is still to be written, and later events are not. Its
// error says why a trace is incomplete or missing.
func (r *Recorder) Close() error {
	go func() { r.queue <- nil }() // the queue may be full
	select {
	case <-r.done:
	case <-time.After(closeTimeout):
		r.fail(fmt.Errorf("it was not written within %s", closeTimeout))
	}
	if problem := r.problem.Load(); problem != nil {
		return *problem
	}
	return nil
}

func (r *Recorder) fail(err error) { r.problem.CompareAndSwap(nil, &err) }

func (r *Recorder) drain() {
	defer close(r.done)
	for next := <-r.queue; next != nil; next = <-r.queue {
		if err := r.write(next); err != nil {
			r.giveUp(next.runID)
			r.fail(err)
		}
	}
	for id := range r.open {
		r.giveUp(id)
	}
}

// giveUp leaves a run's trace partial.
func (r *Recorder) giveUp(runID string) {
	if f := r.open[runID]; f != nil {
		_ = f.Close() // its name already says that it may lack something
	}
	r.open[runID] = nil
}

// write adds a record to its run's trace, which gets the name of a whole one when the run stops.
func (r *Recorder) write(next *queued) (err error) {
	var text []byte
	f, seen := r.open[next.runID]
	if !seen {
		if f, err = r.create(next.runID); err != nil {
			return err
		}
		r.open[next.runID] = f
		if f.size > 0 {
			text = []byte("\n") // in case a crash tore the last line
		}
		text = append(text, record{Type: typeStart, RunID: next.runID, FormatVersion: formatVersion}.line()...)
	}
	if f == nil { // it was given up on
		return nil
	}
	text = append(text, next.line()...)
	stops := next.Type.RunStatus() != journal.StatusRunning
	if stops {
		text = append(text, record{Type: typeEnd}.line()...)
	}
	f.size += int64(len(text))
	r.bytes += int64(len(text))
	switch {
	case f.size > maxRunBytes:
		return fmt.Errorf("it reached the limit of %d MiB for a run", maxRunBytes>>20)
	case r.bytes > maxStoreBytes:
		return r.full()
	}
	if _, err := f.Write(text); err != nil || !stops {
		return err
	}
	delete(r.open, next.runID)
	return errors.Join(f.Close(), os.Rename(f.Name(), r.store.path(next.runID, wholeSuffix)))
}

// create opens a run's trace, under the name of a partial one. That of a resumed run is added to.
func (r *Recorder) create(runID string) (*traceFile, error) {
	if !filepath.IsLocal(runID) || filepath.Base(runID) != runID {
		return nil, fmt.Errorf("the run's id, %q, can't name a file", runID)
	}
	if err := r.measure(); err != nil {
		return nil, err
	}
	partial := r.store.path(runID, partialSuffix)
	if err := os.Rename(r.store.path(runID, wholeSuffix), partial); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var size int64
	if info, err := os.Stat(partial); err == nil {
		size = info.Size()
	} else {
		r.files++
		if r.files > maxStoreFiles || r.bytes >= maxStoreBytes {
			return nil, r.full()
		}
	}
	f, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return &traceFile{f, size}, err
}

// measure makes the store's folder and counts what it holds, once.
func (r *Recorder) measure() error {
	if r.measured {
		return nil
	}
	if err := os.MkdirAll(string(r.store), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(r.store))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			r.files++
			r.bytes += info.Size()
		}
	}
	r.measured = true
	return err
}

func (r *Recorder) full() error {
	return fmt.Errorf("%s is full, at %d files or %d MiB: move or delete the traces that you no longer need", r.store, maxStoreFiles, maxStoreBytes>>20)
}
