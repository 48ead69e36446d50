package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/servers"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool/mcp"
)

// The states of a server that was not contacted.
const (
	Disabled    mcp.State = "disabled"
	AwaitsTrust mcp.State = "awaits trust"
	NotChecked  mcp.State = "not checked"
)

// A ServerReport is one MCP server: where it is listed, and how it is doing.
type ServerReport struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Target is its command or address as written, without a query or a key.
	Target string    `json:"target"`
	State  mcp.State `json:"state"`
	Tools  int       `json:"tools"`
	// Problem is why it is not ready or, if it is, which tools were left out.
	Problem string `json:"problem,omitempty"`
	Fix     string `json:"fix,omitempty"`
}

// Summary gives the state and, for a server that is ready, the number of its tools.
func (r ServerReport) Summary() string {
	switch {
	case r.State != mcp.Ready:
		return string(r.State)
	case r.Tools == 1:
		return "ready, 1 tool"
	}
	return fmt.Sprintf("ready, %d tools", r.Tools)
}

// Servers reports on each MCP server, by name. Unless offline is set, it connects
// to those that are in effect, and ends them again.
func (e *Env) Servers(ctx context.Context, offline bool) []ServerReport {
	set := servers.From(e.Config.MCPServers, e.Project.Dir)
	statuses := map[string]mcp.Status{}
	if !offline {
		connection, _ := mcp.Connect(ctx, set.Servers) // each status has its part of the error
		defer connection.Close()
		for _, status := range connection.Servers() {
			statuses[status.Name] = status
		}
	}
	secrets := redact.New(set.Secrets...)
	reports := []ServerReport{}
	for name, entry := range e.Config.MCPServers {
		r := newReport(name, entry, NotChecked)
		switch status := statuses[name]; {
		case entry.Disabled:
			r.State = Disabled
		case set.Unusable[name] != nil:
			r.State = mcp.Failed
			r.explain(set.Unusable[name], entry)
		case !offline:
			r.State = status.State
			r.Tools = len(status.Tools)
			r.explain(status.Err, entry)
		}
		r.Problem = secrets.Text(r.Problem)
		reports = append(reports, r)
	}
	for name, entry := range e.WithheldServers() {
		r := newReport(name, entry, AwaitsTrust)
		r.Fix = "run `astralis trust --show` to see what it does, and `astralis trust` to allow it"
		reports = append(reports, r)
	}
	slices.SortStableFunc(reports, func(a, b ServerReport) int { return strings.Compare(a.Name, b.Name) })
	return reports
}

// WithheldServers returns the servers that await trust.
func (e *Env) WithheldServers() map[string]config.MCPServer {
	withheld := maps.Clone(e.Project.Trusted.MCPServers)
	maps.DeleteFunc(withheld, func(name string, _ config.MCPServer) bool { return !e.Config.IsWithheld("mcpServers." + name) })
	for _, offer := range e.Project.Offers {
		if e.Config.IsWithheld(offer.Grant.Key) {
			withheld[offer.Name] = offer.Server
		}
	}
	return withheld
}

func newReport(name string, entry config.MCPServer, state mcp.State) ServerReport {
	return ServerReport{Name: name, File: entry.File, Target: Target(entry), State: state}
}

// Target returns a server's command or address, without a password, a query or a key of a well-known shape.
func Target(entry config.MCPServer) string {
	address, _, _ := strings.Cut(entry.URL, "?")
	target := redact.Addresses(strings.Join(append([]string{entry.Command + address}, entry.Args...), " "))
	return redact.New(redact.Keys(target)...).Text(target)
}

// explain sets the problem and its likely fix, if there is an error.
func (r *ServerReport) explain(err error, entry config.MCPServer) {
	if err == nil {
		return
	}
	r.Problem = strings.ReplaceAll(err.Error(), fmt.Sprintf("MCP server %q: ", r.Name), "")
	fault, isFault := errors.AsType[*config.Error](err)
	missing, isMissing := errors.AsType[*exec.Error](err)
	switch {
	case isFault && fault.Fix != "":
		r.Problem = strings.TrimSuffix(r.Problem, "; "+fault.Fix)
		r.Fix = fault.Fix
	case r.State != mcp.Failed: // the text says what to do
	case isMissing:
		r.Problem = missing.Error()
		r.Fix = fmt.Sprintf("install %s, or give its full path in %s", missing.Name, entry.File)
	case isFault, errors.Is(err, fs.ErrNotExist):
		r.Fix = "correct that in " + entry.File
	case entry.URL != "":
		r.Fix = "check that the server is running, and its url and headers in " + entry.File
	default:
		r.Fix = "run its command by hand to see what it needs, and correct its entry in " + entry.File
	}
}

// Server returns the named server, ready to connect to. It fails for one that is not in effect.
func (e *Env) Server(name string) (mcp.Server, error) {
	entry, isListed := e.Config.MCPServers[name]
	if _, waits := e.WithheldServers()[name]; waits && !isListed {
		return mcp.Server{}, fmt.Errorf("the MCP server %q awaits trust; `astralis trust` allows it", name)
	}
	if !isListed {
		return mcp.Server{}, noSuchServer(name)
	}
	entry.Disabled = false
	set := servers.From(map[string]config.MCPServer{name: entry}, e.Project.Dir)
	return set.Servers[name], set.Unusable[name]
}

func noSuchServer(name string) error {
	return fmt.Errorf("there is no MCP server named %q; `astralis mcp list` lists them", name)
}
