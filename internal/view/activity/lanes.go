package activity

import (
	"bytes"
	"io"
	"sync"
)

// Lanes let several logs share one output. Each line is written whole, after the
// label of its lane. They are safe for concurrent use.
type Lanes struct {
	Out io.Writer

	mu    sync.Mutex
	holds int
	held  bytes.Buffer
}

// Lane returns a writer for text that comes in whole lines.
func (l *Lanes) Lane(label string) io.Writer { return lane{l, label} }

// Hold keeps back all lines until release is called, so that a question stays in sight.
func (l *Lanes) Hold() (release func()) {
	l.update(func() { l.holds++ })
	return func() { l.update(func() { l.holds-- }) }
}

// update makes a change, and then writes all that need not be kept back.
func (l *Lanes) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	if l.holds == 0 {
		_, _ = l.Out.Write(l.held.Bytes()) // a run goes on when nobody watches it
		l.held.Reset()
	}
}

type lane struct {
	*Lanes
	label string
}

func (l lane) Write(text []byte) (int, error) {
	l.update(func() {
		for line := range bytes.Lines(text) {
			l.held.WriteString(l.label)
			l.held.Write(line)
		}
	})
	return len(text), nil
}
