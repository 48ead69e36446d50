package process

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// UntilSignal is for a main function. It returns a context that ends when this
// process is asked to stop, which under nohup a hang-up does not do.
func UntilSignal() (context.Context, context.CancelFunc) {
	// Output that nobody reads is then an error from a write, and not death in the middle of a step.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), signals...)
}
