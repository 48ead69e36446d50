package tool

import (
	"context"
	"sync"

	"github.com/astralis-go/astralis/sandbox"
)

// A Launch is a command that [AgentBash] is about to run in the sandbox. The option
// Prepare may change Command and Run, and keep the Launch to call its methods later,
// from any goroutine.
type Launch struct {
	// Args are those of the call.
	Args BashArgs
	// Command is what will run, less any of its Locks that the call unlocks.
	Command sandbox.Command
	// Run runs the command, and is at first the sandbox's own. It is called once, on a
	// goroutine of its own, and may outlast the call. So it must not start steps.
	Run func(context.Context, sandbox.Command) (sandbox.Exit, error)

	errands chan<- func(context.Context)

	mu    sync.Mutex
	notes []string
}

// Note adds a note to the command's next result.
func (l *Launch) Note(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notes = append(l.notes, text)
}

// takeNotes returns the notes that no result has had yet.
func (l *Launch) takeNotes() (notes []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	notes, l.notes = l.notes, nil
	return notes
}

// InCall has f run on the goroutine of a tool call that is waiting for a command, and with that
// call's context, so that f can ask the user. Calls of f come one at a time, and their time does
// not count towards the call's timeout. If ctx ends before any call has begun f, the error is its cause.
func (l *Launch) InCall(ctx context.Context, f func(context.Context)) error {
	done := make(chan struct{})
	errand := func(ctx context.Context) {
		defer close(done)
		f(ctx)
	}
	select {
	case l.errands <- errand:
		<-done
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
