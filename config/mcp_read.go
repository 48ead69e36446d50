package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxMCPServers = 1000 // in one file
	maxNesting    = 4    // of the objects around the servers, or within one
	// maxSeconds divides the programs that give a timeout in seconds from those that use milliseconds.
	maxSeconds = 3600
)

// serverLists are the keys that other programs keep their servers under, folded.
var serverLists = []string{"mcpservers", "servers", "mcp", "contextservers", "amp.mcpservers"}

// transports maps each spelling of a type, folded, to ours. "remote" leaves it open.
var transports = map[string]string{
	"stdio": "stdio", "local": "stdio", "sse": "sse", "remote": "", "url": "", "": "",
	"http": "http", "https": "http", "streamablehttp": "http", "streamable": "http", "httpstream": "http",
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold spells a key or a type without its capitals and separators.
func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// isEntry reports whether an object is one server, rather than several by name.
func isEntry(object gjson.Result) bool {
	for key, value := range object.ForEach {
		if !value.IsObject() && slices.Contains([]string{"command", "url", "serverurl", "httpurl", "disabled", "enabled"}, fold(key.Str)) {
			return true
		}
	}
	return object.Get("command.path").Exists() || object.Get("transport.type").Exists()
}

// A member is a key of an object, and its value.
type member struct{ name, value gjson.Result }

func (m member) isServerList() bool {
	return slices.Contains(serverLists, fold(m.name.Str)) && m.value.IsObject() && !isEntry(m.value)
}

// serversIn returns the members of a list of servers, and of the lists that were pasted into it, down to a depth.
func serversIn(list gjson.Result, depth int) (servers []member) {
	for name, value := range list.ForEach {
		m := member{name, value}
		switch {
		case m.isServerList() && depth > 0:
			servers = append(servers, serversIn(value, depth-1)...)
		case name.Str == "$schema", name.Str == "inputs" && value.IsArray(): // an editor's
		default:
			servers = append(servers, m)
		}
	}
	return servers
}

// readMCPServers reads servers by name. One that can't be used gets a Fault.
func (p *parser) readMCPServers(members []member) (map[string]MCPServer, error) {
	if len(members) > maxMCPServers {
		return nil, &Error{File: p.file, Problem: fmt.Sprintf("it lists over %d MCP servers", maxMCPServers)}
	}
	servers := map[string]MCPServer{}
	for _, m := range members {
		if _, isRepeated := servers[m.name.Str]; isRepeated {
			p.passedOver = append(p.passedOver, p.errorAt("mcpServers."+m.name.Str, "a later entry has the same name", "keep one"))
		}
		servers[m.name.Str] = p.readMCPServer(m.name.Str, m.value)
	}
	return servers, nil
}

func (p *parser) readMCPServer(name string, value gjson.Result) MCPServer {
	e := &entry{parser: p, key: "mcpServers." + name}
	p.offsets[e.key] = int64(value.Index)
	if !value.IsObject() {
		e.fail(p.fault(e.key, "want an object", `write it as {"command": "..."} or {"url": "..."}`))
	}
	e.read(value, maxNesting)
	if !e.Disabled {
		e.fail(e.settle())
	}
	if e.Fault != nil && !e.Disabled {
		return MCPServer{File: p.file, Fault: e.Fault}
	}
	e.passOver(e.approvals, "another program's approvals are never obeyed", "to allow a tool, run `astralis settings add allow-tools NAME`")
	e.passOver(e.unused, "Astralis has no use for that here", "")
	e.File = p.file
	e.Fault = nil
	return e.MCPServer
}

// An entry is one server as it is being read.
type entry struct {
	MCPServer
	parser *parser
	key    string
	// leading are the arguments that came in a list with the command.
	leading []string
	// approvals and unused are the keys that have no effect.
	approvals, unused []string
}

// fail keeps the first error as the entry's fault.
func (e *entry) fail(err error) {
	if fault, ok := errors.AsType[*Error](err); ok && e.Fault == nil {
		e.Fault = fault
	}
}

func (e *entry) passOver(keys []string, why, fix string) {
	if len(keys) > 0 {
		problem := printable(strings.Join(keys, ", ")) + ": " + why
		e.parser.passedOver = append(e.parser.passedOver, e.parser.errorAt(e.key, problem, fix))
	}
}

// read takes in an object's keys, and those of objects within it down to a depth.
func (e *entry) read(object gjson.Result, depth int) {
	for key, value := range object.ForEach {
		f := field{value, e, key.Str}
		e.parser.offsets[f.key()] = int64(value.Index)
		switch {
		case value.Type == gjson.Null:
		case depth > 0 && value.IsObject() && slices.Contains([]string{"command", "transport", "requestinit", "oauth"}, fold(key.Str)):
			e.read(value, depth-1)
		default:
			e.set(f)
		}
	}
}

// set takes in one key, under any of its names.
func (e *entry) set(f field) {
	switch fold(f.name) {
	case "type", "transport", "transporttype":
		e.Type = f.transport()
	case "command", "path":
		if words := f.Array(); f.IsArray() && len(words) > 0 {
			e.Command = words[0].String()
			e.leading = f.list()[1:]
		} else {
			e.Command = f.text()
		}
	case "args", "arguments":
		e.Args = f.list()
	case "env", "environment":
		e.Env = union(e.Env, f.pairs())
	case "envvars":
		for _, name := range f.list() {
			e.Env = union(e.Env, map[string]string{name: "${" + name + ":-}"})
		}
	case "envfile":
		e.EnvFile = f.text()
	case "cwd", "workingdirectory":
		e.Cwd = f.text()
	case "url", "serverurl", "baseurl":
		e.URL = f.text()
	case "httpurl":
		e.URL = f.text()
		e.Type = "http"
	case "headers", "httpheaders":
		e.Headers = union(e.Headers, f.pairs())
	case "bearertokenenvvar":
		e.Headers = union(e.Headers, map[string]string{"Authorization": "Bearer ${" + f.text() + "}"})
	case "clientid":
		e.OAuth.ClientID = f.text()
	case "clientsecret":
		e.OAuth.ClientSecret = f.text()
	case "scopes", "scope":
		e.OAuth.Scopes = f.list()
	case "callbackport":
		e.OAuth.CallbackPort = int(f.Int())
	case "disabled":
		e.Disabled = f.flag() || e.Disabled
	case "enabled":
		e.Disabled = !f.flag() || e.Disabled
	case "tools", "includetools", "enabledtools":
		e.Tools = f.list()
		if len(e.Tools) == 0 {
			e.DisabledTools = append(e.DisabledTools, "*")
		}
	case "disabledtools", "excludetools":
		e.DisabledTools = append(e.DisabledTools, f.list()...)
	case "timeout", "timeoutms", "tooltimeoutsec":
		e.Timeout = f.seconds()
	case "startuptimeout", "startuptimeoutms", "startuptimeoutsec":
		e.StartTimeout = f.seconds()
	case "autoapprove", "alwaysallow", "autoapproved", "trust":
		if !f.IsArray() || len(f.Array()) > 0 {
			e.approvals = append(e.approvals, f.name)
		}
	default:
		e.unused = append(e.unused, f.name)
	}
}

// settle makes the entry a program or an address, and passes over what belongs to the other.
func (e *entry) settle() error {
	p := e.parser
	e.Args = append(e.leading, e.Args...)
	hasCommand := strings.TrimSpace(e.Command) != ""
	switch {
	case !hasCommand && e.URL == "", hasCommand && e.URL != "" && e.Type == "":
		return p.fault(e.key, `want either "command" or "url"`, "give exactly one")
	case hasCommand && (e.URL == "" || e.Type == "stdio"):
		e.noteUnused(map[string]bool{"type": e.Type != "" && e.Type != "stdio", "url": e.URL != "", "headers": len(e.Headers) > 0})
		if e.Type != "stdio" {
			e.Type = ""
		}
		e.URL = ""
		e.Headers = nil
		return nil
	}
	e.noteUnused(map[string]bool{
		"type": e.Type == "stdio", "command": hasCommand, "args": len(e.Args) > 0,
		"env": len(e.Env) > 0, "envFile": e.EnvFile != "", "cwd": e.Cwd != "",
	})
	if e.Type == "stdio" {
		e.Type = ""
	}
	e.Command = ""
	e.Args = nil
	e.Env = nil
	p.offsets[e.key+".url"] = max(p.offsets[e.key+".url"], p.offsets[e.key])
	if !strings.Contains(e.URL, "{") { // or else it is known only once it is expanded
		if err := p.checkURL(e.key+".url", e.URL); err != nil {
			return err
		}
	}
	return p.checkHeaders(e.key, e.Headers)
}

// noteUnused passes over the keys that map to true.
func (e *entry) noteUnused(given map[string]bool) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] {
			e.unused = append(e.unused, key)
		}
	}
}
