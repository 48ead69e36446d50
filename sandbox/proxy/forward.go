package proxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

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
		status, text := p.explain(p.life, host.String(), err)
		turnAway(client, status, text)
		return
	}
	splice.Join(p.life, client, server)
}

// turnAway answers in HTTP, which most clients speak. A package manager takes a connection
// that is only closed for a passing fault, and tries again for a minute.
func turnAway(client net.Conn, status int, text string) {
	_ = client.SetDeadline(time.Now().Add(time.Second)) // a client that has gone needs no answer
	request, err := http.ReadRequest(bufio.NewReader(client))
	if err != nil {
		return
	}
	_, _ = io.Copy(io.Discard, request.Body) // what is left unread would reset the connection
	fmt.Fprintf(client, "HTTP/1.0 %d %s\r\nContent-Type: text/plain\r\n\r\n%s\n", status, http.StatusText(status), text)
}
