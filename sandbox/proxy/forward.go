package proxy

import (
	"context"
	"fmt"
	"net"

	"github.com/astralis-go/astralis/internal/sys/splice"
)

// Forward lets commands reach a port of the host's loopback, such as a local registry's, under
// its own address. They could not through the proxy, since they take that address for their
// world's. The gate decides each connection, and no command can listen on that port.
//
// It does nothing for a host that is not on the loopback, has no port or is forwarded
// already, nor in a world that shares the host's loopback.
func (p *Proxy) Forward(host Host) error {
	if host.Name == "localhost" {
		host.Name = "127.0.0.1"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !host.Addr().IsLoopback() || host.Port == 0 || p.forwarded[host] || !p.world.HasOwnLoopback() {
		return nil
	}
	listener, err := p.listen("tcp", host.String())
	if err != nil {
		return fmt.Errorf("%s can't be opened in the sandbox: %w", host, err)
	}
	p.forwarded[host] = true
	context.AfterFunc(p.life, func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(client, host)
		}
	}()
	return nil
}

// forward joins a client to the host, if the gate allows.
func (p *Proxy) forward(client net.Conn, host Host) {
	defer client.Close()
	server, err := p.gate.DialContext(p.life, "tcp", host.String())
	if err != nil {
		_ = p.note(p.life, host.String(), err) // the client's protocol is not known, so it is told nothing
		return
	}
	splice.Join(p.life, client, server)
}
