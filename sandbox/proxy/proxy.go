// Package proxy gives sandboxed commands the network, one host at a time.
//
// A [Gate] decides each host and connects to it, and can be used by itself as a dialer or an
// HTTP transport. A [Proxy] serves a gate to the commands of a [sandbox.World], which have no
// other way out. It sees where a connection goes, and does not look inside TLS.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/splice"
	"github.com/astralis-go/astralis/sandbox"
)

// A Proxy serves CONNECT and plain HTTP on the loopback of a world. It is safe for concurrent use.
type Proxy struct {
	world   *sandbox.World
	gate    *Gate
	report  func(error)
	address string
	server  *http.Server
	// life ends when the proxy is closed, and every connection with it.
	life context.Context
	end  context.CancelFunc

	mu        sync.Mutex
	forwarded map[Host]bool
}

// ownLoopback names the hosts that a command reaches without the proxy, since they are its world's.
const ownLoopback = "localhost,.localhost,127.0.0.1,::1,0.0.0.0"

// Start serves a gate to the commands of a world, whose sandbox should be [sandbox.Config.Proxied].
// Close the proxy before the world.
//
// Report, unless it is nil, is told of each connection that was not made, before its client
// is. The error is a [*RefusedError], or says why the host could not be reached.
func Start(world *sandbox.World, gate *Gate, report func(error)) (*Proxy, error) {
	p := &Proxy{world: world, gate: gate, report: report, forwarded: map[Host]bool{}}
	p.life, p.end = context.WithCancel(context.Background())
	listener, err := p.listen("tcp4", "127.0.0.1:0")
	if err != nil {
		p.end()
		return nil, fmt.Errorf("the sandbox's proxy cannot listen: %w", err)
	}
	p.address = listener.Addr().String()
	p.server = &http.Server{
		Handler:           http.HandlerFunc(p.serve),
		BaseContext:       func(net.Listener) context.Context { return p.life },
		ReadHeaderTimeout: stepTimeout,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go p.server.Serve(listener) //nolint:errcheck // it ends when the proxy is closed
	return p, nil
}

func (p *Proxy) listen(network, address string) (net.Listener, error) {
	config := net.ListenConfig{Control: p.world.Control}
	return config.Listen(p.life, network, address)
}

// Env returns the variables that send a command through the proxy, for [sandbox.Command.Env].
func (p *Proxy) Env() []string {
	address := "http://" + p.address
	return []string{
		"http_proxy=" + address, "HTTP_PROXY=" + address,
		"https_proxy=" + address, "HTTPS_PROXY=" + address,
		"YARN_HTTP_PROXY=" + address, "YARN_HTTPS_PROXY=" + address,
		"no_proxy=" + ownLoopback, "NO_PROXY=" + ownLoopback,
	}
}

// Close stops listening, and ends every connection.
func (p *Proxy) Close() {
	p.end()
	p.server.Close()
	p.gate.CloseIdleConnections()
}

func (p *Proxy) serve(w http.ResponseWriter, request *http.Request) {
	switch {
	case request.Method == http.MethodConnect:
		p.serveTunnel(w, request)
	case request.URL.Host != "" && defaultPorts[request.URL.Scheme] != "":
		p.serveRequest(w, request)
	default:
		http.Error(w, "This is the sandbox's proxy. It takes CONNECT, and requests for a whole http or https address.", http.StatusBadRequest)
	}
}

func (p *Proxy) serveRequest(w http.ResponseWriter, request *http.Request) {
	relay := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery }, // even one that Go can't parse
		Transport:     p.gate,
		FlushInterval: -1,
		ErrorLog:      p.server.ErrorLog,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, request, err) },
	}
	relay.ServeHTTP(w, request)
}

func (p *Proxy) serveTunnel(w http.ResponseWriter, request *http.Request) {
	server, err := p.gate.DialContext(request.Context(), "tcp", request.Host)
	if err != nil {
		p.fail(w, request, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		splice.Join(p.life, bufferedConn{client, buffered.Reader}, server)
	}
}

func (p *Proxy) fail(w http.ResponseWriter, request *http.Request, err error) {
	status, text := p.explain(request.Context(), request.Host, err)
	http.Error(w, text, status)
}

// explain reports why a connection was not made, unless that is only that its client left.
// It returns what to tell the client.
func (p *Proxy) explain(ctx context.Context, host string, err error) (status int, text string) {
	status = http.StatusForbidden
	_, refused := errors.AsType[*RefusedError](err)
	if !refused {
		status = http.StatusBadGateway
		err = unreachable(host, err)
	}
	if p.report != nil && (refused || ctx.Err() == nil) {
		p.report(err)
	}
	return status, "The sandbox's proxy: " + err.Error()
}

// unreachable adds a client's address to an error, unless it is no host, and so could be any text.
func unreachable(address string, err error) error {
	host, parseErr := ParseHost(address)
	if parseErr != nil {
		return parseErr
	}
	return fmt.Errorf("%s could not be reached: %w", host, err)
}
