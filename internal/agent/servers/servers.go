// Package servers turns the config's MCP entries into what package mcp connects to.
package servers

import (
	"errors"
	"time"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/tool/mcp"
)

// A Set is what some entries come to. One that is disabled is in none of its fields.
type Set struct {
	Servers map[string]mcp.Server
	// Secrets are the values of the user's variables that went into them.
	Secrets []string
	// Unusable says why each other entry can't be used.
	Unusable map[string]error
}

// From fills in the entries' variables. The user's own servers start in workspace,
// which is absolute, and a project's in the project's folder.
func From(entries map[string]config.MCPServer, workspace string) Set {
	set := Set{Servers: map[string]mcp.Server{}, Unusable: map[string]error{}}
	for name, entry := range entries {
		if entry.Disabled {
			continue
		}
		s, secrets, err := entry.Expand(workspace)
		if err != nil {
			set.Unusable[name] = err
			continue
		}
		set.Secrets = append(set.Secrets, secrets...)
		set.Servers[name] = mcp.Server{
			Command:   s.Command,
			Args:      s.Args,
			Env:       s.Env,
			Dir:       s.Cwd,
			URL:       s.URL,
			Headers:   s.Headers,
			Transport: transports[s.Type],
			OAuth: mcp.OAuth{
				ClientID:     s.OAuth.ClientID,
				ClientSecret: s.OAuth.ClientSecret,
				Scopes:       s.OAuth.Scopes,
				CallbackPort: s.OAuth.CallbackPort,
			},
			Keep:         s.Tools,
			Drop:         s.DisabledTools,
			BeforeStart:  unchanged(entry),
			StartTimeout: startTimeout(s),
			CallTimeout:  seconds(s.Timeout),
		}
	}
	return set
}

var transports = map[string]mcp.Transport{"http": mcp.HTTP, "sse": mcp.SSE}

// unchanged returns a check that the project's files which an entry names are as they are
// now. Without it a command could edit a server, and have it restarted outside the sandbox.
func unchanged(entry config.MCPServer) func() error {
	if entry.Dir == "" || entry.Command == "" {
		return nil
	}
	trusted, _ := entry.Hash() // the check meets the same error
	return func() error {
		now, err := entry.Hash()
		if err == nil && now != trusted {
			err = errors.New("a file that its entry names has changed; look at that, run `astralis trust`, and start Astralis again")
		}
		return err
	}
}

// startTimeout lets a plain timeout lengthen the usual limit, since some programs apply it to the start too.
func startTimeout(s config.MCPServer) time.Duration {
	const usual = 30
	if s.StartTimeout == 0 && s.Timeout > usual {
		return seconds(s.Timeout)
	}
	return seconds(s.StartTimeout)
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
