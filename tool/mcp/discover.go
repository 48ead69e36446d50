package mcp

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// A protection is a server's own account of who issues its tokens, and where it was found.
type protection struct {
	*oauthex.ProtectedResourceMetadata
	foundAt string
}

// discover returns a server's protected resource metadata, or nil if it has none. The SDK takes only
// metadata for the exact URL, but real servers name it with no query, with another slash, or by its origin.
func discover(ctx context.Context, client *http.Client, address *url.URL, c challenge) *protection {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin := address.Scheme + "://" + address.Host
	path := strings.TrimSuffix(address.EscapedPath(), "/")
	resources := unique(origin+address.EscapedPath(), address.String(), origin+path, origin+path+"/", origin, origin+"/")
	for _, place := range unique(c.metadataURL, origin+wellKnown+path, origin+wellKnown) {
		for _, resource := range resources {
			found, err := oauthex.GetProtectedResourceMetadata(ctx, place, resource, client)
			if err == nil && len(found.AuthorizationServers) > 0 {
				return &protection{found, place}
			}
		}
	}
	return nil
}

// unique returns each of the texts once, but not the empty one.
func unique(texts ...string) []string {
	var kept []string
	for _, text := range texts {
		if text != "" && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// oauthAddress parses the URL of a server that is to be sent tokens.
func oauthAddress(server Server) (*url.URL, error) {
	if !isWebPage(server.URL) {
		return nil, errors.New("only a server with an http or https url has a login")
	}
	address, err := url.Parse(server.URL)
	if err != nil {
		return nil, err
	}
	ip, err := netip.ParseAddr(address.Hostname())
	isLocal := strings.EqualFold(address.Hostname(), "localhost") || err == nil && ip.IsLoopback()
	if address.Scheme != "https" && !isLocal {
		return nil, errors.New("a token is never sent unencrypted to another machine; use the server's https url")
	}
	address.User = nil
	address.Fragment = ""
	return address, nil
}

// discoveryClient returns a client for the metadata of a server. The SDK keeps a plain one from
// private networks, lest a server steer it there. That guard is lifted for a server that is itself on one.
func discoveryClient(ctx context.Context, address *url.URL) *http.Client {
	client := &http.Client{Timeout: oauthTimeout}
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", address.Hostname())
	isPublic := func(ip netip.Addr) bool { return !ip.Unmap().IsPrivate() }
	if len(ips) > 0 && !slices.ContainsFunc(ips, isPublic) {
		client.Transport = http.DefaultTransport
	}
	return client
}
