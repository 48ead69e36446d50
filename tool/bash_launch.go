package tool

import (
	"context"
	"sync"

	"github.com/astralis-go/astralis/sandbox"
)

// A Launch is a command that [AgentBash] is about to run in the sandbox. The option
// Prepare may change Command, Run and Publish, and keep the Launch to call its methods later,
// from any goroutine.
type Launch struct {
	// Args are those of the call.
	Args BashArgs
	// Command is what will run, less any of its Locks that the call unlocks.
	Command sandbox.Command
	// Run runs the command, and is at first the sandbox's own. It is called once, on a
	// goroutine of its own, and may outlast the call. So it must not start steps.
	Run func(context.Context, sandbox.Command) (sandbox.Exit, error)
	// Publish opens the TCP ports that a job listens on to the user, and returns their URLs.
	// It is called as they change, and lastly with none. At first it opens nothing.
	Publish func(ports []int) (urls []string)

	errands chan<- errand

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

// An errand is work for a call that is waiting for a command. Its error ends that call.
type errand func(context.Context) error

// InCall has f run on the goroutine of a tool call that is waiting for this command or for one
// with the same [Jobs], and with that call's context, so that f can ask the user. The time that f takes
// does not count towards the call's timeout. An error of f ends the call, and its command unless that
// is a job. InCall returns f's error or, if ctx ends before any call has begun f, the cause.
func (l *Launch) InCall(ctx context.Context, f func(context.Context) error) (err error) {
	done := make(chan struct{})
	run := func(ctx context.Context) error {
		defer close(done)
		err = f(ctx)
		return err
	}
	select {
	case l.errands <- run:
		<-done
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
