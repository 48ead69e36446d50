package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
)

// This file goes through the user's own proxy. No error here may hold its password.

// upstream returns the proxy for a host, or nil if it is reached directly.
func (g *Gate) upstream(scheme string, host Host) (*url.URL, error) {
	choose := g.Upstream
	if choose == nil {
		choose = http.ProxyFromEnvironment
	}
	upstream, err := choose(&http.Request{URL: &url.URL{Scheme: scheme, Host: host.String()}})
	switch {
	case err == nil && upstream == nil:
		return nil, nil
	case err != nil, defaultPorts[upstream.Scheme] == "", upstream.Path != "" && upstream.Path != "/", upstream.RawQuery+upstream.Fragment != "":
		// A password that is not escaped can end up in any part of the address.
		return nil, errors.New("the user's proxy must be given as http://HOST:PORT or https://HOST:PORT, with any password percent-encoded")
	}
	return upstream, nil
}

// tunnel has the upstream proxy connect to the host.
func (g *Gate) tunnel(ctx context.Context, r route) (net.Conn, error) {
	upstream := r.upstream
	conn, err := g.dial(ctx, net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), defaultPorts[upstream.Scheme])))
	if err != nil {
		return nil, fmt.Errorf("the user's proxy does not answer: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	tunnel, err := askToConnect(conn, r)
	if !stop() {
		return nil, fmt.Errorf("the user's proxy does not answer: %w", ctx.Err())
	}
	if err != nil {
		conn.Close()
	}
	return tunnel, err
}

// askToConnect sends a CONNECT to the upstream proxy, and reads its answer.
func askToConnect(conn net.Conn, r route) (net.Conn, error) {
	if r.upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: r.upstream.Hostname()})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.host.String()}, Host: r.host.String(), Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, fmt.Errorf("the user's proxy does not answer: %w", err)
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, fmt.Errorf("the user's proxy at %s does not answer in HTTP", r.upstream.Host)
	}
	if response.StatusCode != http.StatusOK {
		return nil, upstreamRefusal(r.upstream, response.StatusCode)
	}
	return bufferedConn{conn, reader}, nil
}

func upstreamRefusal(upstream *url.URL, status int) error {
	return fmt.Errorf("the user's proxy at %s answered %d %s", upstream.Host, status, http.StatusText(status))
}
