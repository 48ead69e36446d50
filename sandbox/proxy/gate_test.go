package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/sandbox/proxy"
)

func TestMain(m *testing.M) {
	// Package http reads these once. Every gate here has a dialer that leads to a server of the test's.
	for name, value := range map[string]string{"HTTP_PROXY": "plain.test:8080", "HTTPS_PROXY": "http://secure.test:8443", "NO_PROXY": ".inside.test"} {
		os.Setenv(name, value)
		os.Setenv(strings.ToLower(name), value)
	}
	m.Run()
}

// An internet has made-up names and addresses, all of which lead to one server on the loopback.
type internet struct {
	server *httptest.Server
	names  map[string]string // the addresses of each

	mu  sync.Mutex
	log []string
}

func newInternet(t testing.TB, handler http.HandlerFunc, names map[string]string) *internet {
	if handler == nil {
		handler = func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello from ", r.Host) }
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &internet{server: server, names: names}
}

func (n *internet) note(what ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.log = append(n.log, fmt.Sprint(what...))
}

// took returns what has been done since the last call.
func (n *internet) took() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	log := strings.Join(n.log, "; ")
	n.log = nil
	return log
}

// gate returns one that allows the given hosts, and refuses any that it is asked about.
func (n *internet) gate(allowed ...string) *proxy.Gate {
	return &proxy.Gate{
		Allowed: func() (hosts []proxy.Host) {
			for _, text := range allowed {
				host, _ := proxy.ParseHost(text)
				hosts = append(hosts, host)
			}
			return hosts
		},
		Decide: func(_ context.Context, request proxy.Request) error {
			n.note("ask ", request)
			return errors.New("no")
		},
		Upstream: func(*http.Request) (*url.URL, error) { return nil, nil },
		Resolve: func(_ context.Context, name string) (addresses []netip.Addr, _ error) {
			n.note("look up ", name)
			for text := range strings.FieldsSeq(n.names[name]) {
				addresses = append(addresses, netip.MustParseAddr(text))
			}
			return addresses, nil
		},
		Dial: func(ctx context.Context, address string) (net.Conn, error) {
			n.note("dial ", address)
			return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
		},
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// get returns the body at an address, or the error's text.
func get(transport http.RoundTripper, address string) string {
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestWhatAGateLooksUpAsksAndDials(t *testing.T) {
	world := newInternet(t, nil, map[string]string{
		"public.test": "192.0.2.1",
		"mirror.test": "10.0.0.6 10.0.0.5",
		"mixed.test":  "127.0.0.1 192.0.2.1",
		"mapped.test": "::ffff:192.168.1.1",
	})
	for _, c := range []struct {
		allowed, address, want string
		refused                bool
	}{
		{"", "public.test:443", "ask public.test:443", true},
		{"test", "public.test:443", "ask public.test:443", true},
		{"public.test:80", "public.test:443", "ask public.test:443", true},
		{"public.test", "PUBLIC.test.:443", "look up public.test; dial 192.0.2.1:443", false},
		{"public.test", "192.0.2.1:443", "ask 192.0.2.1:443", true},
		{"mixed.test", "mixed.test:443", "look up mixed.test; dial 192.0.2.1:443", false},
		{"mirror.test", "mirror.test:443", "look up mirror.test; ask mirror.test at the private address 10.0.0.5:443", true},
		{"mirror.test 10.0.0.6:80", "mirror.test:443", "look up mirror.test; ask mirror.test at the private address 10.0.0.5:443", true},
		{"mirror.test 10.0.0.6", "mirror.test:443", "look up mirror.test; dial 10.0.0.6:443", false},
		{"10.0.0.6", "mirror.test:443", "ask mirror.test:443", true},
		{"mapped.test", "mapped.test:443", "look up mapped.test; ask mapped.test at the private address 192.168.1.1:443", true},
		{"127.0.0.1:81", "[::ffff:127.0.0.1]:81", "dial 127.0.0.1:81", false},
	} {
		t.Run(c.allowed+" "+c.address, func(t *testing.T) {
			gate := world.gate(strings.Fields(c.allowed)...)
			defer gate.CloseIdleConnections()
			conn, err := gate.DialContext(t.Context(), "tcp", c.address)
			if err == nil {
				conn.Close()
			}
			_, refused := errors.AsType[*proxy.RefusedError](err)
			equal(t, refused, c.refused)
			equal(t, world.took(), c.want)

			equal(t, strings.Contains(get(gate, "http://"+c.address), "was refused: no"), c.refused)
			equal(t, world.took(), c.want)
		})
	}
}

func TestAYesToAPrivateAddressCoversOnlyThatOne(t *testing.T) {
	world := newInternet(t, nil, map[string]string{"mirror.test": "10.0.0.6 10.0.0.5"})
	gate := world.gate()
	gate.Decide = func(context.Context, proxy.Request) error { return nil }
	equal(t, get(gate, "http://mirror.test"), "hello from mirror.test")
	equal(t, world.took(), "look up mirror.test; dial 10.0.0.5:80")
}

func TestAPrivateAddressCanBeLearnedAhead(t *testing.T) {
	world := newInternet(t, nil, map[string]string{"mirror.test": "10.0.0.6 10.0.0.5", "allowed.test": "10.0.0.7", "public.test": "192.0.2.1"})
	for name, want := range map[string]bool{"mirror.test": true, "allowed.test": false, "public.test": false, "gone.test": false} {
		address, needed := world.gate("10.0.0.7").PrivateAddress(t.Context(), proxy.Host{Name: name, Port: 443})
		equal(t, needed, want)
		equal(t, address.String() == "10.0.0.5:443", want)
	}
}

func TestARedirectIsDecidedToo(t *testing.T) {
	redirect := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://other.test/", http.StatusFound)
	}
	world := newInternet(t, redirect, map[string]string{"public.test": "192.0.2.1"})
	get(world.gate("public.test"), "http://public.test")
	equal(t, world.took(), "look up public.test; dial 192.0.2.1:80; ask other.test:80")
}

func TestAnAddressThatDoesNotAnswerGivesWayToTheNext(t *testing.T) {
	world := newInternet(t, nil, map[string]string{"public.test": "2001:db8::1 192.0.2.1 192.0.2.2"})
	gate := world.gate("public.test")
	dial := gate.Dial
	gate.Dial = func(ctx context.Context, address string) (net.Conn, error) {
		switch address {
		case "[2001:db8::1]:80":
			<-ctx.Done()
			return nil, ctx.Err()
		case "192.0.2.1:80":
			return nil, errors.New("connection refused")
		}
		return dial(ctx, address)
	}
	equal(t, get(gate, "http://public.test"), "hello from public.test")
}

func TestNoFormOfAPrivateAddressIsDialed(t *testing.T) {
	world := newInternet(t, nil, map[string]string{})
	ranges := strings.Fields("0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 224.0.0.0/3 ::/127 fc00::/7 fe80::/10 ff00::/8")
	forms := []string{"::ffff:%s", "::%s", "::ffff:0:%s", "64:ff9b::%s", "2002:%s::1"}
	rapid.Check(t, func(rt *rapid.T) {
		prefix := netip.MustParsePrefix(rapid.SampledFrom(ranges).Draw(rt, "range"))
		b := prefix.Addr().AsSlice()
		for bit := prefix.Bits(); bit < 8*len(b); bit++ {
			b[bit/8] |= rapid.ByteRange(0, 1).Draw(rt, "bit") << (7 - bit%8)
		}
		address, _ := netip.AddrFromSlice(b)
		text := address.String()
		if address.Is4() && rapid.Bool().Draw(rt, "carried") {
			text = fmt.Sprintf(rapid.SampledFrom(forms).Draw(rt, "form"), fmt.Sprintf("%x:%x", b[:2], b[2:]))
		}
		world.names["name.test"] = text
		gate := world.gate("name.test")
		gate.Dial = func(context.Context, string) (net.Conn, error) { return nil, errors.New("it was dialed") }
		_, err := gate.DialContext(t.Context(), "tcp", "name.test:80")
		if _, refused := errors.AsType[*proxy.RefusedError](err); !refused {
			rt.Fatalf("%s: %v", text, err)
		}
	})
	for text := range strings.FieldsSeq("192.0.2.1 100.128.0.1 172.32.0.1 2001:db8::1 64:ff9b::192.0.2.1 ::ffff:192.0.2.1") {
		equal(t, proxy.IsPrivate(netip.MustParseAddr(text)), false)
	}
}

func TestParseHost(t *testing.T) {
	for text, want := range map[string]string{
		"Example.COM.": "example.com", "a_b.c-d:8080": "a_b.c-d:8080", "::1": "::1", "[::1]": "::1", "[0::1]:80": "[::1]:80", "::ffff:10.0.0.1": "10.0.0.1",
	} {
		host, err := proxy.ParseHost(text)
		equal(t, err, nil)
		equal(t, host.String(), want)
	}
	for _, text := range []string{
		"", "*", "*.a.test", "https://a.test", "a.test/x", "u@a.test", "a..test", "a.test:", "a.test:0", "a.test:65536", "a.test:http", "a b", "a\x1b[2J", "é.test",
		"\u212a.test", "2130706433", "0x7f.1", "127.1", "0177.0.0.1", "fe80::1%eth0", strings.Repeat("a", 300),
	} {
		if host, err := proxy.ParseHost(text); err == nil {
			t.Errorf("%q was read as %v", text, host)
		}
	}
}

// upstream plays the user's proxy, which wants a password and quotes a wrong one.
func upstream(w http.ResponseWriter, r *http.Request) {
	switch given := r.Header.Get("Proxy-Authorization"); {
	case given != "Basic bWU6c2VzYW1l":
		http.Error(w, given, http.StatusProxyAuthRequired)
	case r.Method != http.MethodConnect:
		fmt.Fprint(w, "relayed ", r.RequestURI)
	default:
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\ntunnel to ", r.Host)
	}
}

// greeting returns what the server at an address sends, or the error's text.
func greeting(t testing.TB, gate *proxy.Gate, address string) string {
	conn, err := gate.DialContext(t.Context(), "tcp", address)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	text, _ := io.ReadAll(conn)
	return string(text)
}

func TestThroughTheUsersProxy(t *testing.T) {
	world := newInternet(t, upstream, map[string]string{"mirror.test": "10.0.0.5"})
	through := func(address string) *proxy.Gate {
		gate := world.gate("far.test", "mirror.test")
		gate.Upstream = func(*http.Request) (*url.URL, error) { return url.Parse(address) }
		return gate
	}
	gate := through("http://me:sesame@proxy.test:3128")
	equal(t, greeting(t, gate, "far.test:443"), "tunnel to far.test:443")
	equal(t, world.took(), "look up far.test; dial proxy.test:3128")
	equal(t, get(gate, "http://far.test/a?b"), "relayed http://far.test/a?b")
	equal(t, greeting(t, gate, "other.test:443"), "other.test:443 was refused: no")
	equal(t, greeting(t, gate, "mirror.test:443"), "mirror.test at the private address 10.0.0.5:443 was refused: no")

	trace, _ := http.NewRequest(http.MethodTrace, "http://far.test", nil)
	if response, err := gate.RoundTrip(trace); err == nil {
		response.Body.Close()
		t.Error("a TRACE was sent")
	}

	for address, want := range map[string]string{
		"http://me:wrong@proxy.test:3128": "the user's proxy at proxy.test:3128 answered 407",
		"http://me:12/wrong@proxy.test":   "percent-encoded",
		"http://me:wrong%@proxy.test":     "percent-encoded",
		"socks5://me:wrong@proxy.test":    "must be given as http://",
	} {
		for _, got := range []string{greeting(t, through(address), "far.test:443"), get(through(address), "http://far.test")} {
			if !strings.Contains(got, want) || strings.Contains(got, "wrong") {
				t.Errorf("through %s: %s", address, got)
			}
		}
	}
}

func TestTheEnvironmentNamesTheUsersProxy(t *testing.T) {
	world := newInternet(t, upstream, map[string]string{"near.inside.test": "192.0.2.1"})
	gate := world.gate("far.test", "near.inside.test")
	gate.Upstream = nil
	greeting(t, gate, "far.test:443")
	get(gate, "http://far.test")
	get(gate, "http://near.inside.test")
	dials := slices.DeleteFunc(strings.Split(world.took(), "; "), func(line string) bool { return !strings.HasPrefix(line, "dial") })
	equal(t, strings.Join(dials, "; "), "dial secure.test:8443; dial plain.test:8080; dial 192.0.2.1:80")
}
