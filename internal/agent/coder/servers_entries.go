package coder

import (
	"fmt"
	"maps"
	"slices"

	entries "github.com/astralis-go/astralis/internal/agent/servers"
	"github.com/astralis-go/astralis/tool/mcp"
)

// ServerDisabled is the state of a server whose entry turns it off.
const ServerDisabled mcp.State = "disabled"

// serverEntries returns the MCP servers to start, and the states of those that are left out.
// It takes note of the secrets in them.
func (c *Coder) serverEntries() (toStart map[string]mcp.Server, leftOut []mcp.Status) {
	configured := maps.Clone(c.opts.MCPServers)
	toStart = map[string]mcp.Server{}
	for name, server := range c.opts.GivenServers {
		delete(configured, name)
		server.Dir = c.workspace
		toStart[name] = server
	}
	set := entries.From(configured, c.workspace)
	maps.Copy(toStart, set.Servers)
	for _, name := range slices.Sorted(maps.Keys(toStart)) {
		c.secrets.AddVariables(toStart[name].Env) // these two give the secrets names for their markers
		c.secrets.AddHeaders(toStart[name].Headers)
	}
	c.secrets.Add(set.Secrets...)
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if err := set.Unusable[name]; err != nil {
			leftOut = append(leftOut, mcp.Status{Name: name, State: mcp.Failed, Err: fmt.Errorf("MCP server %q is left out: %w", name, err)})
		} else if configured[name].Disabled {
			leftOut = append(leftOut, mcp.Status{Name: name, State: ServerDisabled})
		}
	}
	return toStart, leftOut
}
