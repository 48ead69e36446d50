package sandbox

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/netns"
)

// A World is what a series of commands share besides the workspace: a /tmp, which is kept
// on disk, and a loopback. So a command can use the files and servers of those before it.
// It is safe for concurrent use.
type World struct {
	box *Sandbox

	// Each of the rest is made when it is first needed.
	mu      sync.Mutex
	closed  bool
	scratch *scratchSpace
	network *netns.Namespace
}

var errWorldClosed = errors.New("the sandbox's world has been closed")

// NewWorld returns a world for commands in box, and starts nothing yet. It must be closed.
// With a nil box, as where there can be no sandbox, it has a [World.Tmp] and runs no command.
func NewWorld(box *Sandbox) *World { return &World{box: box} }

// Run is [Sandbox.Run] in the world.
func (w *World) Run(ctx context.Context, command Command) (Exit, error) {
	p, err := w.plan()
	if err != nil {
		return Exit{}, err
	}
	return w.box.runGuarded(ctx, p, command)
}

// plan returns the sandbox's plan, with the world's folders and network in place of
// those that last for one command.
func (w *World) plan() (*plan, error) {
	if w.box == nil {
		return nil, errors.New("there is no sandbox here")
	}
	base, err := w.box.ready()
	if err != nil {
		return nil, err
	}
	space, err := w.scratchSpace()
	if err != nil {
		return nil, err
	}
	p := space.addTo(*base)
	if w.HasOwnLoopback() {
		network, err := w.namespace()
		if err != nil {
			return nil, err
		}
		p.enter = network.Enter()
	}
	return &p, nil
}

// HasOwnLoopback reports whether the world's loopback is apart from the host's. It
// is not on macOS, nor with [Config.Network].
func (w *World) HasOwnLoopback() bool {
	return runtime.GOOS == "linux" && w.box != nil && !w.box.config.Network
}

// Control puts a TCP socket on the world's loopback. Set it as the Control of a
// net.ListenConfig to serve the world's commands, or of a net.Dialer to reach their servers.
func (w *World) Control(_, _ string, socket syscall.RawConn) error {
	if !w.HasOwnLoopback() {
		return nil
	}
	network, err := w.namespace()
	if err != nil {
		return err
	}
	ctx, cancel := withStartLimit()
	defer cancel()
	controlErr := socket.Control(func(fd uintptr) { err = network.Move(ctx, int(fd)) })
	return errors.Join(controlErr, err)
}

// namespace returns the world's network. Its error is an [*UnavailableError], unless the world is closed.
func (w *World) namespace() (*netns.Namespace, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.closed:
		return nil, errWorldClosed
	case w.network != nil:
		return w.network, nil
	}
	p, err := w.box.ready()
	if err != nil {
		return nil, err
	}
	nsenter := w.box.lookPath("nsenter")
	if nsenter == "" {
		return nil, &UnavailableError{Cause: "nsenter is not on PATH", Fix: "install the package util-linux"}
	}
	ctx, cancel := withStartLimit()
	defer cancel()
	if w.network, err = netns.New(ctx, p.program, nsenter); err != nil {
		return nil, &UnavailableError{Cause: err.Error(), Fix: remedy(err.Error())}
	}
	return w.network, nil
}

// Close deletes the world's /tmp, and lets go of its loopback. No command may be running.
func (w *World) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.closed = true
	if w.network != nil {
		w.network.Close()
	}
	if w.scratch != nil {
		w.scratch.remove()
	}
}
