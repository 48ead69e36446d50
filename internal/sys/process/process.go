// Package process starts children that leave nothing running behind them: not
// when they exit, not when they are cancelled, and not when this process dies.
//
// A child leads a session of its own and has a mark in its environment, and a
// descendant is found by either. One that sheds both is out of reach, as is,
// outside Linux, one that leaves the process group.
package process

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// grace is how long a child has to heed SIGTERM, and how long its descendants
// have to finish their output once it has exited.
const grace = 200 * time.Millisecond

// A Process is a started child, with all that it starts in turn.
type Process struct {
	cmd     *exec.Cmd
	mark    string
	started time.Time
	output  outputs

	done chan struct{}
	exit Exit
	err  error
}

// An Exit is how a child ended.
type Exit struct {
	// Code is the exit status, or 128 plus the signal's number, as in a shell.
	Code int
	// Strays is true if descendants outlived the child, and were killed.
	Strays bool
}

// Run starts cmd and waits for it.
func Run(ctx context.Context, cmd *exec.Cmd) (Exit, error) {
	p, err := Start(ctx, cmd)
	if err != nil {
		return Exit{}, err
	}
	return p.Wait()
}

// Start starts cmd, which comes from [exec.Command], and ends it when ctx is
// done. The child has no controlling terminal, so Ctrl-C does not reach it.
//
// If cmd.Stdout and cmd.Stderr are the same writer, the child gets one pipe for
// both, which keeps the order of its writes. No two writes are concurrent.
//
// The caller must not call cmd.Wait, nor use cmd.StdoutPipe or cmd.StderrPipe,
// which close at the exit with output unread: pass a writer or an [os.Pipe].
func Start(ctx context.Context, cmd *exec.Cmd) (*Process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := posix.Check(); err != nil {
		return nil, err
	}
	mark, err := watcher.newMark()
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Environ(), mark)
	cmd.SysProcAttr = posix.NewSession()
	cmd.WaitDelay = grace // for a descendant that holds stdin open

	p := &Process{cmd: cmd, mark: mark, started: time.Now(), done: make(chan struct{})}
	err = p.output.attach(cmd)
	if err == nil {
		err = cmd.Start()
	}
	p.output.release()
	if err != nil {
		watcher.forget(mark)
		return nil, errors.Join(err, p.output.finish())
	}
	watcher.follow(mark, cmd.Process.Pid)
	go p.supervise(ctx)
	return p, nil
}

// ID returns the child's process id.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Signal sends sig to the child alone.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// Done is closed once the child and its descendants are gone, and their output
// has been delivered.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait blocks until [Process.Done]. A status other than 0 is not an error. If
// the context ended the child, the error is the context's cause.
func (p *Process) Wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

// supervise waits for the child, or ends it when ctx does, and then kills its descendants.
func (p *Process) supervise(ctx context.Context) {
	defer close(p.done)
	exited := make(chan struct{})
	drained := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		if errors.As(context.Cause(ctx), new(gentleCause)) {
			p.drain()
		}
		p.signalGroup(syscall.SIGTERM)
		close(drained)
		if !await(exited) {
			p.signalGroup(syscall.SIGKILL)
		}
	})
	err := p.cmd.Wait()
	close(exited)
	cancelled := !disarm()
	if cancelled {
		<-drained
	}

	await(p.output.closed)
	p.exit.Strays = p.killStrays()
	watcher.forget(p.mark)
	p.err = p.output.finish()

	if p.cmd.ProcessState == nil {
		p.err = err
		return
	}
	p.exit.Code = p.cmd.ProcessState.ExitCode()
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		p.exit.Code = 128 + int(status.Signal())
	}
	if cancelled {
		p.err = context.Cause(ctx)
	}
}

// signalGroup signals the child's process group, and reports whether it had a member.
func (p *Process) signalGroup(sig syscall.Signal) bool {
	return posix.SignalGroup(p.cmd.Process.Pid, sig)
}

// await reports whether event came within the grace period.
func await(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	case <-time.After(grace):
		return false
	}
}
