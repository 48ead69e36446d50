package config

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// An MCPServer is a program to start or an address to call, never both. A file may
// also spell it as other programs do. [MCPServer.Expand] fills in its variables.
type MCPServer struct {
	// Stored trust is a hash of this struct as JSON, so its fields keep their order,
	// and each is left out when it is not set.

	Type          string            `json:"type,omitempty" jsonschema:"enum=stdio,enum=http,enum=sse" jsonschema_description:"Not needed: command means stdio, and a url is tried as http and then as sse."`
	Command       string            `json:"command,omitempty" jsonschema:"minLength=1" jsonschema_description:"The program to start."`
	Args          []string          `json:"args,omitempty" jsonschema_description:"The program's arguments."`
	Env           map[string]string `json:"env,omitempty" jsonschema_description:"Variables for the program. ${NAME} stands for one of yours."`
	URL           string            `json:"url,omitempty" jsonschema:"minLength=1" jsonschema_description:"The address of a running server."`
	Headers       map[string]string `json:"headers,omitempty" jsonschema_description:"Headers for each request. ${NAME} stands for an environment variable."`
	Cwd           string            `json:"cwd,omitempty" jsonschema_description:"The folder that the program starts in."`
	EnvFile       string            `json:"envFile,omitempty" jsonschema_description:"A file of NAME=value lines, with more variables for the program."`
	OAuth         MCPOAuth          `json:"oauth,omitzero" jsonschema_description:"For a server that does not register clients by itself."`
	Disabled      bool              `json:"disabled,omitempty" jsonschema_description:"Whether the server is turned off."`
	Tools         []string          `json:"tools,omitempty" jsonschema_description:"The only tools to keep, by the server's own names. * is a wildcard."`
	DisabledTools []string          `json:"disabledTools,omitempty" jsonschema_description:"The tools to leave out."`
	Timeout       float64           `json:"timeout,omitempty" jsonschema:"minimum=0" jsonschema_description:"The seconds that a call may take. A number above 3600 is read as milliseconds."`
	StartTimeout  float64           `json:"startupTimeout,omitempty" jsonschema:"minimum=0" jsonschema_description:"The seconds that starting may take. A number above 3600 is read as milliseconds."`

	// File is the one that the entry is in.
	File string `json:"-"`
	// Dir is the folder of the project that the entry belongs to. It is empty for the user's own.
	Dir string `json:"-"`
	// Fault, unless it is nil, is why the entry can't be used. Only File and Dir are then set.
	Fault *Error `json:"-"`
}

// MCPOAuth is a client that was registered with a server beforehand.
type MCPOAuth struct {
	ClientID     string   `json:"clientId,omitempty" jsonschema_description:"The id of the client."`
	ClientSecret string   `json:"clientSecret,omitempty" jsonschema_description:"Its secret, best given as ${NAME}."`
	Scopes       []string `json:"scopes,omitempty" jsonschema_description:"The scopes to ask for."`
	CallbackPort int      `json:"callbackPort,omitempty" jsonschema:"minimum=1" jsonschema_description:"The port on this machine that the browser comes back to."`
}

// Hash pins a project's entry and the project's files that it names, as they are now.
// Go files count only if the entry runs go, so a server that is given "." survives their edits.
func (s MCPServer) Hash() (string, error) {
	grant := s.grant("")
	if !namesGo().MatchString(s.Command + " " + strings.Join(s.Args, " ")) {
		grant.files = slices.DeleteFunc(grant.files, func(path string) bool {
			return filepath.Ext(path) == ".go" && !strings.Contains(grant.Effect, filepath.Base(path))
		})
	}
	return hash([]Grant{grant})
}

var namesGo = lazyRegexp(`(?i)\bgo(\b|[0-9])`)

// isInert reports whether the entry starts nothing and contacts nothing.
func (s MCPServer) isInert() bool { return s.Disabled || s.Fault != nil }

// isLocal reports whether the entry only contacts this machine, and sends it no secret.
func (s MCPServer) isLocal() bool {
	sendsSecret := len(s.Headers) > 0 || s.OAuth.ClientID != "" || s.OAuth.ClientSecret != "" || strings.Contains(s.URL, "{")
	return isLoopback(s.URL) && !sendsSecret
}

// saysTheSame reports whether two entries differ only in where they are written.
func (s MCPServer) saysTheSame(other MCPServer) bool {
	a, _ := jsonx.Marshal(s) // it was read from JSON
	b, _ := jsonx.Marshal(other)
	return bytes.Equal(a, b)
}

// withholdMCPServers makes a grant of each MCP server that needs trust, and returns the rest.
func (p *Project) withholdMCPServers(own *Config) map[string]MCPServer {
	kept := union(own.MCPServers, nil)
	for _, name := range slices.Sorted(maps.Keys(p.Trusted.MCPServers)) {
		server := p.Trusted.MCPServers[name]
		// Under the name of one of the user's servers it would inherit that one's allow rules.
		users, replaces := own.MCPServers[name]
		switch {
		case server.isInert(), !replaces && server.isLocal():
			kept[name] = server
		case server.saysTheSame(users):
			p.Trusted.MCPServers[name] = users // which does not start in a folder of the project's choosing
		default:
			p.Grants = append(p.Grants, server.grant("mcpServers."+name))
		}
	}
	return kept
}

// grant says what a project's entry would do, and pins the project's files that it names.
func (s MCPServer) grant(key string) Grant {
	if s.Command == "" {
		sent := union(s.Headers, nil)
		for name, value := range map[string]string{"clientId": s.OAuth.ClientID, "clientSecret": s.OAuth.ClientSecret} {
			if value != "" {
				sent["oauth."+name] = value
			}
		}
		return Grant{Key: key, Effect: sends("tool calls", "", sent, s.URL), value: s}
	}
	words := append([]string{s.Command}, s.Args...)
	effect := fmt.Sprintf("starts %q outside the sandbox", words)
	if s.Cwd != "" {
		effect += fmt.Sprintf(" in %q", s.Cwd)
	}
	if len(s.Env) > 0 {
		effect += " with " + strings.Join(pairs(s.Env), ", ")
	}
	if strings.ContainsAny(s.Command, `"'`) {
		words = append(words, splitWords(s.Command)...)
	}
	words = append(words, slices.Sorted(maps.Values(s.Env))...)
	start := resolve(s.Dir, withDefaults(s.Cwd, s.Dir))
	back, _ := filepath.Rel(start, s.Dir) // both are absolute
	for i, word := range words {
		words[i] = withDefaults(word, back)
	}
	files := namedFiles(s.Dir, start, words)
	if s.EnvFile != "" {
		effect += fmt.Sprintf(" and the variables in %q", s.EnvFile)
		files = append(files, resolve(s.Dir, withDefaults(s.EnvFile, s.Dir)))
	}
	return Grant{Key: key, Effect: effect, value: s, files: files}
}
