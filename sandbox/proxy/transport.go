package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"
)

type routeKey struct{}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// RoundTrip makes a Gate the Transport of an [http.Client], all of whose requests
// and redirects are then decided. If a host is not allowed, the error is a [*RefusedError].
func (g *Gate) RoundTrip(request *http.Request) (*http.Response, error) {
	r, err := g.routeRequest(request)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	response, err := g.pool().RoundTrip(request.WithContext(context.WithValue(request.Context(), routeKey{}, r)))
	if err == nil && r.upstream != nil && response.StatusCode == http.StatusProxyAuthRequired {
		response.Body.Close() // such a page may quote the password
		return nil, upstreamRefusal(r.upstream, response.StatusCode)
	}
	return response, err
}

func (g *Gate) routeRequest(request *http.Request) (route, error) {
	to := request.URL
	if request.Method == http.MethodTrace {
		return route{}, errors.New("TRACE is not sent, since it would echo the password of a proxy")
	}
	return g.route(request.Context(), to.Scheme, net.JoinHostPort(to.Hostname(), cmp.Or(to.Port(), defaultPorts[to.Scheme])))
}

// CloseIdleConnections closes those that [Gate.RoundTrip] has kept for later requests.
func (g *Gate) CloseIdleConnections() { g.pool().CloseIdleConnections() }

// pool returns the transport, which follows the route in each request's context.
func (g *Gate) pool() *http.Transport {
	g.once.Do(func() {
		g.transport = &http.Transport{
			Proxy:               func(request *http.Request) (*url.URL, error) { return routeOf(request.Context()).upstream, nil },
			DialContext:         g.dialRoute,
			DisableCompression:  true, // a download must keep its checksum
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     time.Minute,
			TLSHandshakeTimeout: stepTimeout,
		}
	})
	return g.transport
}

func routeOf(ctx context.Context) route {
	r, _ := ctx.Value(routeKey{}).(route)
	return r
}

// dialRoute connects to the upstream proxy, which is then the address given, or else to the host.
func (g *Gate) dialRoute(ctx context.Context, _, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	r := routeOf(ctx)
	if r.upstream != nil {
		return g.dial(ctx, address)
	}
	return g.dialAny(ctx, r.addresses, r.host.Port)
}
