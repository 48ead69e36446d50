package astralis

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/astralis-go/astralis/journal"
)

// guard calls f, and turns a panic into its error.
func guard(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: fmt.Sprint(value), Stack: userFrames()}
		}
	}()
	if err = f(); err != nil {
		_ = err.Error() // a nil pointer as an error panics here, and not while it is being recorded
	}
	return err
}

// guardObserver returns a callback whose panic stops the run. The step that it
// was called from is not at fault, and may have had its outcome written already.
func guardObserver[T any](r *run, name string, observe func(T)) func(T) {
	if observe == nil {
		return nil
	}
	return func(value T) {
		if r.observerPanic.Load() != nil {
			return
		}
		if err := guard(func() error { observe(value); return nil }); err != nil {
			stop := &InterruptedError{Reason: journal.Crashed, Message: fmt.Sprintf("in Options.%s: %v", name, err), Err: err}
			r.observerPanic.Store(stop)
			_ = r.interrupt(stop) // seen when a step next starts
		}
	}
}

// userFrames returns the calling goroutine's stack, less the frames of the runtime and the engine.
func userFrames() []string {
	var stack []string
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, "github.com/astralis-go/astralis.") {
			stack = append(stack, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Function))
		}
	}
	return stack
}
