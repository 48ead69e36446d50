package launcher

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// grace is how long a child has to stop before it is killed.
const grace = 700 * time.Millisecond

// A Child is a running program.
type Child struct {
	*pipe.Conn
	Hello pipe.Hello

	process *process.Process
	kill    context.CancelFunc
	toChild io.Closer
	served  chan struct{} // closed when the pipe is, and its handlers have returned
}

// Start starts the program and waits for it to introduce itself. Handlers sets up
// this end of the pipe. The child lasts until Stop, or until this process dies.
func (p *Program) Start(ctx context.Context, handlers func(*pipe.Conn)) (*Child, error) {
	touch(filepath.Dir(p.binary))
	childIn, toChild, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	fromChild, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(p.binary)
	cmd.Dir = p.Dir
	cmd.ExtraFiles = []*os.File{childIn, childOut}
	cmd.Env = append(cmd.Environ(), pipe.Env+"=1")
	cmd.Stderr = cmp.Or[io.Writer](p.Stderr, os.Stderr)
	cmd.Stdout = cmd.Stderr

	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	c := &Child{Conn: pipe.New(fromChild, toChild), kill: kill, toChild: toChild, served: make(chan struct{})}
	c.process, err = process.Start(life, cmd)
	_, _ = childIn.Close(), childOut.Close() // the child has its own
	if err != nil {
		kill()
		_, _ = toChild.Close(), fromChild.Close()
		return nil, fmt.Errorf("%s can't be started: %w; is it package main?", p.Source, err)
	}
	hello := make(chan pipe.Hello, 1)
	pipe.Listen(c.Conn, pipe.OpHello, func(h pipe.Hello) {
		if len(hello) == 0 {
			hello <- h
		}
	})
	servePace(c.Conn)
	handlers(c.Conn)
	go func() {
		defer close(c.served)
		if c.Serve(life) != nil {
			kill()
		}
		_ = fromChild.Close()
	}()
	select {
	case c.Hello = <-hello:
	case <-c.served:
		return nil, fmt.Errorf("%s ended with status %d before it began: its main function must call astralis.Main, or mod.Main in a mod", p.Source, c.Stop())
	case <-ctx.Done():
		c.Stop()
		return nil, ctx.Err()
	}
	if c.Hello.Version == pipe.Version {
		return c, nil
	}
	c.Stop()
	fix := "run `astralis init --update` in its project"
	if c.Hello.Version > pipe.Version {
		fix = "install a newer astralis, or go back to this one's library: " + fix
	}
	return nil, fmt.Errorf("%s was built on a library that speaks version %d, and this astralis speaks %d: %s", p.Source, c.Hello.Version, pipe.Version, fix)
}

// Done is closed once the child has gone.
func (c *Child) Done() <-chan struct{} { return c.served }

// Stop closes the pipe, kills the child if it lingers, and returns its exit status.
func (c *Child) Stop() int {
	_ = c.toChild.Close() // perhaps again
	defer c.kill()
	defer time.AfterFunc(grace, c.kill).Stop()
	exit, _ := c.process.Wait() // being killed shows in the status
	<-c.served
	return exit.Code
}
