package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/front/tui/screen"
)

// Run shows the console for as long as work runs. The work's context ends when the
// user exits or the process is told to.
func (c *Console) Run(ctx context.Context, work func(context.Context) error) error {
	ctx, c.stop = signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer c.stop()
	defer c.pasted.remove()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	show := c.readLines
	refresh := func() { c.locked(func() {}) }
	if !c.isPlain() {
		program := tea.NewProgram(teaModel{c}, tea.WithInput(terminalInput{os.Stdin, c.stop}), tea.WithOutput(c.opts.Out), tea.WithFPS(screen.FramesPerSecond),
			tea.WithColorProfile(c.profile), tea.WithoutSignalHandler(), tea.WithFilter(c.filter))
		refresh = func() { program.Send(staleMsg{}) }
		show = func(<-chan struct{}) error {
			c.write(pushTitle)
			defer c.write(popTitle)
			_, err := program.Run()
			return err
		}
	}
	c.screen.Begin()
	var workErr error
	worked, shown := make(chan struct{}), make(chan struct{})
	defer close(shown)
	go func() {
		defer close(worked)
		defer c.change(func() { c.ended = true })
		defer func() {
			if fault := recover(); fault != nil { // dying here would leave the terminal raw
				workErr = fmt.Errorf("a fault in astralis: %v\n%s", fault, debug.Stack())
			}
		}()
		workErr = work(ctx)
		if ctx.Err() == nil { // it has ended by itself, as a task does
			// A notification may begin with a query, whose answer would reach the shell.
			c.locked(func() { c.ring() })
		}
	}()
	go each(interrupts, shown, func() { c.change(c.signalled) })
	nudge(c.branchStale)
	go each(c.branchStale, shown, c.readBranch)
	go each(c.stale, shown, func() {
		refresh()
		time.Sleep(time.Second / screen.FramesPerSecond)
	})
	showErr := show(worked)
	c.stop()
	<-worked
	if workErr != nil || errors.Is(showErr, syscall.EIO) { // the terminal has been closed
		return workErr
	}
	return showErr
}

// A terminalInput tells of the end of a terminal that sent no signal, which Bubble Tea would wait out for ever.
type terminalInput struct {
	*os.File
	ended func()
}

func (in terminalInput) Read(p []byte) (int, error) {
	n, err := in.File.Read(p)
	if errors.Is(err, io.EOF) {
		in.ended()
	}
	return n, err
}

// each calls f for every value that comes, until done is closed.
func each[T any](values <-chan T, done <-chan struct{}, f func()) {
	for {
		select {
		case <-values:
			f()
		case <-done:
			return
		}
	}
}

// Exit ends the work.
func (c *Console) Exit() { c.stop() }
