package activity

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/journal"
)

// SpinEvery is how long each frame of a [Spinner] lasts.
const SpinEvery = 100 * time.Millisecond

// Spinner returns the frame to show for work that has gone on this long.
func Spinner(elapsed time.Duration) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[int(elapsed/SpinEvery)%len(frames)])
}

// Progress shows a workflow on a terminal: a line for each step at the top of
// the tree that has ended, above one that is redrawn.
type Progress struct {
	out    *os.File
	closed atomic.Bool

	mu      sync.Mutex
	tally   Tally
	drawn   bool   // whether the status is on the terminal
	hidden  int    // how many callers of Hide have yet to show it again
	partial []byte // what the workflow has printed since its last newline
}

// NewProgress starts drawing on a terminal, until Close.
func NewProgress(terminal *os.File) *Progress {
	p := &Progress{out: terminal}
	go func() {
		began := time.Now()
		for !p.closed.Load() {
			time.Sleep(SpinEvery)
			p.draw(time.Since(began))
		}
	}()
	return p
}

func (p *Progress) draw(elapsed time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hidden == 0 {
		// Wrapping is off meanwhile, so that a long line stays one line.
		_, _ = fmt.Fprintf(p.out, "\r\x1b[?7l%s %s · %s\x1b[K\x1b[?7h", Spinner(elapsed), p.tally.Status(), elapsed.Round(time.Second))
		p.drawn = true
	}
}

// print puts whole lines above the status.
func (p *Progress) print(lines string) {
	if p.drawn {
		lines = "\r\x1b[K" + lines
		p.drawn = false
	}
	_, _ = p.out.WriteString(lines) // the run goes on unwatched
}

// Event takes the run's next event.
func (p *Progress) Event(e journal.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if line := cmp.Or(p.tally.Add(&e), sanitize.Line(Wait(&e))); line != "" {
		p.print(line + "\n")
	}
}

// Write shows what the workflow prints.
func (p *Progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.partial = append(p.partial, text...)
	if end := bytes.LastIndexByte(p.partial, '\n') + 1; end > 0 {
		p.print(sanitize.Text(string(p.partial[:end])))
		p.partial = p.partial[end:]
	}
	return len(text), nil
}

// Hide takes the status away until show is called, as for a question.
func (p *Progress) Hide() (show func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hidden++
	p.print("")
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.hidden--
	}
}

// Close takes the status away for good.
func (p *Progress) Close() {
	p.closed.Store(true)
	p.Hide()
	if len(p.partial) > 0 {
		_, _ = p.Write([]byte("\n"))
	}
}
