package mcp

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Server says how to reach one server: set either Command or URL.
type Server struct {
	// Command is a program that speaks MCP on its stdin and stdout.
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Env holds its variables. Of ours it gets only those that say where programs,
	// proxies, registries and certificates are, with any password taken out.
	Env map[string]string `json:"env,omitempty"`
	// Dir is where it starts, if not in our working folder.
	Dir string `json:"-"`
	// BeforeStart, if set, is called before each start of the program, the first and
	// every restart. An error keeps it from starting, and is given as the reason.
	BeforeStart func() error `json:"-"`

	// URL is the address of a running server.
	URL string `json:"url,omitempty"`
	// Headers go with each request, and never to another host, port or scheme.
	Headers map[string]string `json:"headers,omitempty"`
	// Transport is what the URL speaks. The default is to try HTTP, and then SSE.
	Transport Transport `json:"-"`
	// OAuth is for a server whose sign-in needs more than its URL.
	OAuth OAuth `json:"-"`

	// StartTimeout bounds connecting and listing the tools. The default is 30 seconds.
	StartTimeout time.Duration `json:"-"`
	// CallTimeout bounds each call. It starts again after each answer to a
	// [Question]. The default is 10 minutes.
	CallTimeout time.Duration `json:"-"`

	// Keep, unless it is empty, names the only tools to offer, and Drop those not to.
	// A name is the server's own or the one that a model sees, and * stands for any text.
	Keep []string `json:"-"`
	Drop []string `json:"-"`
}

// A Transport is a way to carry MCP to a URL.
type Transport string

// The transports.
const (
	HTTP Transport = "http" // streamable HTTP
	SSE  Transport = "sse"  // the older HTTP with server-sent events
)

// OAuth describes our client to a server's authorization server. With the zero
// value, [Login] registers a client by itself.
type OAuth struct {
	// ClientID is that of a client that is registered already, or the https
	// address of a client metadata document.
	ClientID     string
	ClientSecret string
	// Scopes are asked for in place of those that the server names.
	Scopes []string
	// CallbackPort, if set, makes the redirect address http://localhost:PORT/callback.
	CallbackPort int
	// Unattended, if set, has the client get its own tokens, with no [Login] and no person.
	Unattended *Unattended
}

func (s Server) startTimeout() time.Duration {
	if s.StartTimeout > 0 {
		return s.StartTimeout
	}
	return 30 * time.Second
}

func (s Server) callTimeout() time.Duration {
	if s.CallTimeout > 0 {
		return s.CallTimeout
	}
	return 10 * time.Minute
}

// A nameFilter is one of Keep and Drop.
type nameFilter []*regexp.Regexp

func newNameFilter(patterns ...string) nameFilter {
	var filter nameFilter
	for _, pattern := range patterns {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, ""))
		filter = append(filter, regexp.MustCompile("^"+strings.ReplaceAll(quoted, `\*`, ".*")+"$"))
	}
	return filter
}

// matches reports whether the filter names a tool of a server.
func (f nameFilter) matches(server, remote string) bool {
	return slices.ContainsFunc(f, func(pattern *regexp.Regexp) bool {
		return pattern.MatchString(remote) || pattern.MatchString(toolName(server, remote))
	})
}
