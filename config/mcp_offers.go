package config

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

// otherFiles are where other agents keep a project's MCP servers. An earlier one outranks a later.
var otherFiles = []string{".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json"}

// An Offer is an MCP server that needs trust of its own, whatever it does: one in a
// project's file for other agents, such as .mcp.json, or one that [Project.OfferLocal]
// has set apart. It is in neither config of a [Project].
type Offer struct {
	Name   string
	Server MCPServer
	Grant  Grant
}

// readOffers reads the other agents' files in some folders, the nearest first. It can't fail.
func (p *Project) readOffers(folders []string) {
	taken := union(p.Trusted.MCPServers, nil)
	for _, dir := range folders {
		for _, name := range otherFiles {
			path := filepath.Join(dir, name)
			list, err := ReadMCPFile(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if fault, ok := errors.AsType[*Error](err); ok {
				p.offer(map[string]MCPServer{p.relative(path): {File: path, Fault: fault}}, dir, taken)
				continue
			}
			p.MCPFiles = append(p.MCPFiles, path)
			p.PassedOver = append(p.PassedOver, list.PassedOver...)
			p.offer(list.Servers, dir, taken)
		}
	}
}

// offer makes offers of the servers of one file in dir, apart from those whose names are taken.
func (p *Project) offer(servers map[string]MCPServer, dir string, taken map[string]MCPServer) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		server.Dir = dir
		if first, isTaken := taken[name]; isTaken {
			problem := "the server of that name in " + printable(first.File) + " comes first"
			p.PassedOver = append(p.PassedOver, &Error{File: server.File, Key: "mcpServers." + name, Problem: problem})
			continue
		}
		taken[name] = server
		if server.isInert() {
			p.Trusted.MCPServers[name] = server
			p.Untrusted.MCPServers[name] = server
			continue
		}
		p.Offers = append(p.Offers, Offer{name, server, server.grant(p.relative(server.File) + ":" + name)})
	}
}

// OfferLocal makes offers of the project's loopback servers, which need no trust as a
// rule, that would gain something of the user's. gain names that, or returns nothing.
func (p *Project) OfferLocal(gain func(name string, server MCPServer) string) {
	for _, name := range slices.Sorted(maps.Keys(p.Untrusted.MCPServers)) {
		server := p.Untrusted.MCPServers[name]
		if server.Dir == "" || server.isInert() {
			continue
		}
		if gained := gain(name, server); gained != "" {
			delete(p.Trusted.MCPServers, name)
			delete(p.Untrusted.MCPServers, name)
			grant := server.grant("mcpServers." + name)
			grant.Effect += " with " + gained
			p.Offers = append(p.Offers, Offer{name, server, grant})
		}
	}
}

func (p *Project) relative(path string) string {
	rel, _ := filepath.Rel(p.Dir, path) // both are absolute
	return rel
}

// An MCPList is the servers of one text.
type MCPList struct {
	Servers map[string]MCPServer
	// Written has each server's JSON.
	Written map[string]string
	// PassedOver names the keys that have no effect.
	PassedOver []*Error
}

// ReadMCPFile is [ParseMCP] for a file. The error is [fs.ErrNotExist] or an [*Error].
func ReadMCPFile(path string) (MCPList, error) {
	text, err := readRegular(path, maxMCPFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return MCPList{}, fs.ErrNotExist
	} else if err != nil {
		return MCPList{}, unreadable(path, err)
	}
	return ParseMCP(path, text)
}

// ParseMCP reads MCP servers as a README or another program gives them: by name, under
// a key such as "mcpServers" or not, with or without the outer braces. An entry that
// comes alone has its "name", or else "". The error is an [*Error], whose File is source.
func ParseMCP(source string, text []byte) (MCPList, error) {
	p := newParser(source, text)
	p.encloseMembers()
	if err := p.checkSyntax(); err != nil {
		return MCPList{}, err
	}
	whole := gjson.ParseBytes(p.text)
	if whole.Exists() && !whole.IsObject() {
		return MCPList{}, &Error{File: source, Line: 1, Problem: "want an object", Fix: `write it as {"mcpServers": {...}}`}
	}
	members := serversOf(whole)
	servers, err := p.readMCPServers(members)
	written := map[string]string{}
	for _, m := range members {
		written[m.name.Str] = m.value.Raw
	}
	return MCPList{servers, written, p.passedOver}, err
}

// serversOf finds the servers in a whole text, which may have other settings beside their list.
func serversOf(whole gjson.Result) (servers []member) {
	hasList := false
	for name, value := range whole.ForEach {
		if (member{name, value}).isServerList() {
			hasList = true
			servers = append(servers, serversIn(value, maxNesting)...)
		}
	}
	switch {
	case hasList:
		return servers
	case isEntry(whole):
		return []member{{whole.Get("name"), whole}}
	}
	return serversIn(whole, 0)
}
