package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// An MCPServer is a program to start or an address to call, never both.
type MCPServer struct {
	Type    string            `json:"type,omitempty" jsonschema:"enum=stdio,enum=http" jsonschema_description:"Not needed: command means stdio, and url means http."`
	Command string            `json:"command,omitempty" jsonschema:"minLength=1" jsonschema_description:"The program to start."`
	Args    []string          `json:"args,omitempty" jsonschema_description:"The program's arguments."`
	Env     map[string]string `json:"env,omitempty" jsonschema_description:"Variables for the program. ${NAME} stands for one of yours."`
	URL     string            `json:"url,omitempty" jsonschema:"minLength=1" jsonschema_description:"The address of a running server."`
	Headers map[string]string `json:"headers,omitempty" jsonschema_description:"Headers for each request. ${NAME} stands for an environment variable."`
}

func (p *parser) checkMCPServer(key string, s MCPServer) error {
	switch {
	case (s.Command == "") == (s.URL == ""):
		return p.fault(key, `want either "command" or "url"`, "give exactly one")
	case s.Command != "" && (s.Headers != nil || s.Type == "http"):
		return p.fault(key, `"headers" and the type "http" go with "url"`, `pass settings to a program in "env"`)
	case s.Command != "":
		return nil
	case s.Args != nil || s.Env != nil || s.Type == "stdio":
		return p.fault(key, `"args", "env" and the type "stdio" go with "command"`, `pass settings to an address in "headers"`)
	}
	if err := p.checkURL(key+".url", s.URL); err != nil {
		return err
	}
	return p.checkHeaders(key, s.Headers)
}

// withholdMCPServers makes a grant of each MCP server that needs trust, and returns the rest.
func (p *Project) withholdMCPServers(own *Config) map[string]MCPServer {
	kept := union(own.MCPServers, nil)
	for _, name := range slices.Sorted(maps.Keys(p.Trusted.MCPServers)) {
		server := p.Trusted.MCPServers[name]
		// Under the name of one of the user's servers it would inherit that one's allow rules.
		users, replaces := own.MCPServers[name]
		switch {
		case reflect.DeepEqual(server, users), !replaces && isLoopback(server.URL) && len(server.Headers) == 0:
			kept[name] = server
		case server.Command == "":
			p.grant("mcpServers."+name, sends("tool calls", "", server.Headers, server.URL), server)
		default:
			words := append([]string{server.Command}, server.Args...)
			effect := fmt.Sprintf("starts %q", words)
			if len(server.Env) > 0 {
				effect += " with " + strings.Join(pairs(server.Env), ", ")
			}
			p.grant("mcpServers."+name, effect, server, p.namedFiles(append(words, slices.Sorted(maps.Values(server.Env))...))...)
		}
	}
	return kept
}
