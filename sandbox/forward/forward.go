// Package forward opens the ports of a sandboxed server on the host's loopback, so that
// the user's browser can reach it. Nothing is opened to other machines.
package forward

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/splice"
	"github.com/astralis-go/astralis/sandbox"
)

// MaxPorts is how many ports one [Forwarder] opens. It leaves out the highest of any more.
const MaxPorts = 32

// A Port is one on which a command listens.
type Port struct {
	// Inside is its number in the world, and Host its number on the host. They differ
	// only if the first was not to be had there.
	Inside, Host int
}

// URL returns the address to open in a browser.
func (p Port) URL() string { return fmt.Sprintf("http://127.0.0.1:%d", p.Host) }

// A Forwarder keeps some ports of a world open. It is safe for concurrent use.
type Forwarder struct {
	world *sandbox.World

	mu      sync.Mutex
	tunnels map[int]*tunnel // by the port inside
}

// New returns a forwarder with no port open.
func New(world *sandbox.World) *Forwarder {
	return &Forwarder{world: world, tunnels: map[int]*tunnel{}}
}

// Set opens the given ports and closes all others, so that with none it frees everything.
// It suits [sandbox.Command.Listening]. It returns those that are open, in order.
func (f *Forwarder) Set(ports []int) (open []Port) {
	ports = slices.Compact(slices.Sorted(slices.Values(ports)))
	ports = ports[:min(len(ports), MaxPorts)]
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.tunnels, func(port int, t *tunnel) bool {
		unwanted := !slices.Contains(ports, port)
		if unwanted {
			t.close()
		}
		return unwanted
	})
	for _, port := range ports {
		if host, err := f.open(port); err == nil {
			open = append(open, Port{Inside: port, Host: host})
		}
	}
	return open
}

// open returns the host's port that leads to one inside.
func (f *Forwarder) open(port int) (host int, _ error) {
	if !f.world.HasOwnLoopback() {
		return port, nil
	}
	if f.tunnels[port] == nil {
		t, err := newTunnel(f.world, port)
		if err != nil {
			return 0, err
		}
		f.tunnels[port] = t
	}
	return f.tunnels[port].listener.Addr().(*net.TCPAddr).Port, nil
}

// A tunnel passes the connections to one port of the host on to one of a world.
type tunnel struct {
	listener net.Listener
	dialer   net.Dialer
	port     string
	cancel   func()
	running  sync.WaitGroup
}

func newTunnel(world *sandbox.World, port int) (*tunnel, error) {
	t := &tunnel{dialer: net.Dialer{Control: world.Control}, port: strconv.Itoa(port)}
	var err error
	if t.listener, err = net.Listen("tcp4", "127.0.0.1:"+t.port); err != nil {
		t.listener, err = net.Listen("tcp4", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	t.cancel = cancel
	t.running.Go(func() {
		for {
			outside, err := t.listener.Accept()
			if err != nil {
				return
			}
			t.running.Go(func() { t.pass(ctx, outside) })
		}
	})
	return t, nil
}

// pass joins a connection to the server, which may listen on either of the loopback's addresses.
func (t *tunnel) pass(ctx context.Context, outside net.Conn) {
	defer outside.Close()
	for _, address := range []string{"127.0.0.1", "::1"} {
		if inside, err := t.dialer.DialContext(ctx, "tcp", net.JoinHostPort(address, t.port)); err == nil {
			splice.Join(ctx, outside, inside)
			return
		}
	}
}

func (t *tunnel) close() {
	t.listener.Close()
	t.cancel()
	t.running.Wait()
}
