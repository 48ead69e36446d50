package runfile

import (
	"io"
	"sync"
)

// A Sink is where a journal's lines go, such as an [os.File].
type Sink interface {
	// Write is given whole lines, which a store must keep together if it can.
	io.WriteCloser
	// Sync returns when all lines would survive a crash of the machine.
	Sync() error
}

// An Appender counts the lines that go to a sink. It is what a journal.Writer is
// made of, so that only this module can put one on a sink of its own. It is safe for
// concurrent use, and writes nothing more after the sink has failed once.
type Appender struct {
	sink        Sink
	blobs       Blobs
	runID, path string

	mu     sync.Mutex
	lines  int
	buffer []byte
	err    error
}

// NewAppender returns an appender to a sink that already holds so many lines.
func NewAppender(sink Sink, blobs Blobs, path, runID string, lines int) *Appender {
	return &Appender{sink: sink, blobs: blobs, path: path, runID: runID, lines: lines}
}

// RunID returns the id of the run.
func (a *Appender) RunID() string { return a.runID }

// Blobs returns where the files go that the lines refer to.
func (a *Appender) Blobs() Blobs { return a.blobs }

// Path returns where the journal is.
func (a *Appender) Path() string { return a.path }

// Len returns how many lines the sink holds.
func (a *Appender) Len() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.lines
}

// Append adds n lines in one write. Encode appends them to an empty buffer, given
// the number of the first, and its error leaves the journal as it was.
func (a *Appender) Append(n int, encode func(buffer []byte, first int) ([]byte, error)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err != nil {
		return a.err
	}
	lines, err := encode(a.buffer[:0], a.lines+1)
	if err != nil {
		return err
	}
	if n == 1 { // the memory of a whole batch is too much to keep
		a.buffer = lines
	}
	_, a.err = a.sink.Write(lines)
	if a.err == nil {
		a.lines += n
	}
	return a.err
}

// Sync syncs the sink, and returns its first failure.
func (a *Appender) Sync() error {
	err := a.sink.Sync() // outside the lock, so that other steps go on meanwhile
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err == nil {
		a.err = err
	}
	return a.err
}

// Close syncs the sink, and closes it whether or not that worked.
func (a *Appender) Close() error {
	if err := a.Sync(); err != nil {
		_ = a.sink.Close()
		return err
	}
	return a.sink.Close()
}
