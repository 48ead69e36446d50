package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"
)

// A Gate makes connections to the hosts that are allowed, and to no other. The zero Gate
// allows none. It is safe for concurrent use, and its fields must not change once it is used.
//
// A name is looked up only after it has been allowed, since a lookup can carry data out. The
// connection is made to an address from that one lookup. One for which [IsPrivate] is true must
// itself be allowed.
type Gate struct {
	// Allowed returns the hosts that need no decision. It is called for each connection.
	Allowed func() []Host
	// Decide is asked about any other, and may take as long as a person does. An error refuses
	// it, and says why. Its context ends if the client leaves. Nil refuses all.
	Decide func(context.Context, Request) error

	// Upstream names the proxy to go through, if any. The default is [http.ProxyFromEnvironment].
	Upstream func(*http.Request) (*url.URL, error)
	// Resolve and Dial take the place of the system's resolver and dialer.
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address string) (net.Conn, error)

	once      sync.Once
	transport *http.Transport
}

// A Request is a host that a client wants to reach.
type Request struct {
	Host Host
	// Of, if set, is an allowed name, and Host the private address that it has resolved to.
	Of string
}

func (r Request) String() string {
	if r.Of == "" {
		return r.Host.String()
	}
	return fmt.Sprintf("%s at the private address %s", r.Of, r.Host)
}

// A RefusedError is a request that a [Gate] did not allow.
type RefusedError struct {
	Request Request
	Reason  error
}

func (e *RefusedError) Error() string { return fmt.Sprintf("%s was refused: %v", e.Request, e.Reason) }

func (e *RefusedError) Unwrap() error { return e.Reason }

var errNotAllowed = errors.New("it is not among the allowed hosts")

const (
	// stepTimeout bounds a lookup, and the making of a connection.
	stepTimeout = 30 * time.Second
	// optionalLookupTimeout bounds a lookup that can be done without.
	optionalLookupTimeout = 2 * time.Second
	// headStart is how long one address of a name is tried alone.
	headStart = 300 * time.Millisecond
)

// A route is the way to a host that has been allowed: through a proxy, or else to one of its addresses.
type route struct {
	host      Host
	upstream  *url.URL
	addresses []netip.Addr
}

// DialContext connects to HOST:PORT over TCP, whatever the network. If the host is not allowed,
// the error is a [*RefusedError].
func (g *Gate) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	r, err := g.route(ctx, "https", address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if r.upstream != nil {
		return g.tunnel(ctx, r)
	}
	return g.dialAny(ctx, r.addresses, r.host.Port)
}

// route decides a host, and finds the way to it. The scheme chooses the upstream proxy.
func (g *Gate) route(ctx context.Context, scheme, address string) (r route, err error) {
	if r.host, err = ParseHost(address); err != nil {
		return r, err
	}
	if r.host.Port == 0 {
		return r, fmt.Errorf("%s has no port", r.host)
	}
	if err := g.admit(ctx, Request{Host: r.host}); err != nil {
		return r, err
	}
	if r.upstream, err = g.upstream(scheme, r.host); err != nil {
		return r, err
	}
	if literal := r.host.Addr(); literal.IsValid() {
		r.addresses = []netip.Addr{literal}
		return r, nil
	}
	limit := stepTimeout
	if r.upstream != nil {
		limit = optionalLookupTimeout
	}
	found, err := g.resolve(ctx, r.host.Name, limit)
	switch {
	case err == nil:
		r.addresses, err = g.admitAddresses(ctx, r.host, found)
	case r.upstream != nil: // on many networks, only the proxy can resolve outside names
		err = nil
	}
	return r, err
}

func (g *Gate) allows(host Host) bool { return g.Allowed != nil && host.In(g.Allowed()...) }

func (g *Gate) admit(ctx context.Context, request Request) error {
	if g.allows(request.Host) {
		return nil
	}
	reason := errNotAllowed
	if g.Decide != nil {
		reason = g.Decide(ctx, request)
	}
	if reason != nil {
		return &RefusedError{Request: request, Reason: reason}
	}
	return nil
}

// admitAddresses returns those of a name's addresses that may be used, after a decision if that is needed.
func (g *Gate) admitAddresses(ctx context.Context, host Host, found []netip.Addr) ([]netip.Addr, error) {
	usable, wanted := g.sift(found, host.Port)
	if len(usable) > 0 {
		return usable, nil
	}
	return []netip.Addr{wanted.Addr()}, g.admit(ctx, Request{Host: wanted, Of: host.Name})
}

// sift returns the addresses that are public or allowed, and the one to ask for if none is.
// That is the lowest, and so the same in whatever order they were found.
func (g *Gate) sift(found []netip.Addr, port uint16) (usable []netip.Addr, wanted Host) {
	at := func(address netip.Addr) Host { return Host{Name: address.String(), Port: port} }
	usable = slices.DeleteFunc(slices.Clone(found), func(address netip.Addr) bool {
		return IsPrivate(address) && !g.allows(at(address))
	})
	return usable, at(slices.MinFunc(found, netip.Addr.Compare))
}

// PrivateAddress returns the one that would have to be allowed besides a name, if any, so that a
// person can be asked about both at once. It looks the name up whether or not that is allowed, so
// give it only one that no client can have made up.
func (g *Gate) PrivateAddress(ctx context.Context, host Host) (address Host, needed bool) {
	found, err := g.resolve(ctx, host.Name, optionalLookupTimeout)
	if err != nil {
		return Host{}, false
	}
	usable, wanted := g.sift(found, host.Port)
	return wanted, len(usable) == 0
}

// resolve returns at least one address, each in the form that a [Host] has.
func (g *Gate) resolve(ctx context.Context, name string, limit time.Duration) (addresses []netip.Addr, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var found []netip.Addr
	if g.Resolve != nil {
		found, err = g.Resolve(ctx, name)
	} else {
		found, err = net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	}
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s has no address", name)
	}
	for _, address := range found {
		addresses = append(addresses, address.Unmap().WithZone(""))
	}
	return addresses, err
}

func (g *Gate) dial(ctx context.Context, address string) (net.Conn, error) {
	if g.Dial != nil {
		return g.Dial(ctx, address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// dialAny returns the first connection that it can make. An address that does not
// answer, as on a network with broken IPv6, delays the next only by its head start.
func (g *Gate) dialAny(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	winner := make(chan net.Conn, 1)
	errs := make([]error, len(addresses))
	var dials sync.WaitGroup
	for i, address := range addresses {
		if ctx.Err() != nil && i > 0 {
			break
		}
		turn, endTurn := context.WithTimeout(ctx, headStart)
		dials.Go(func() {
			defer endTurn()
			conn, err := g.dial(ctx, netip.AddrPortFrom(address, port).String())
			if err != nil {
				errs[i] = err
				return
			}
			select {
			case winner <- conn:
				cancel()
			default:
				conn.Close()
			}
		})
		<-turn.Done()
	}
	dials.Wait()
	if len(winner) == 0 {
		return nil, errs[0]
	}
	return <-winner, nil
}
