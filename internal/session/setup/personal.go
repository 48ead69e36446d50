package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// A Source is a file of MCP servers that was loaded, or something about them that was passed over.
type Source struct {
	Path   string
	Loaded bool
	// Why says what was passed over, and for what reason. Fix may say how to have it.
	Why, Fix string
}

// MCPSources lists the project's files for other agents, what has no effect in those and
// in the config, and the other agents' personal files, which are only ever offered.
func (e *Env) MCPSources() (sources []Source) {
	for _, path := range e.Project.MCPFiles {
		var waiting []string
		for _, offer := range e.Project.Offers {
			if offer.Server.File == path && e.Config.IsWithheld(offer.Grant.Key) {
				waiting = append(waiting, offer.Name)
			}
		}
		source := Source{Path: path, Loaded: waiting == nil}
		if waiting != nil {
			source.Why = fmt.Sprintf("its MCP servers %q await trust", waiting)
			source.Fix = "if you mean it, run `astralis trust`"
		}
		sources = append(sources, source)
	}
	for _, fault := range e.Faults() {
		sources = append(sources, sourceOf(fault))
	}
	return slices.Concat(sources, e.PassedOver(), e.PersonalServers())
}

// Faults says what is wrong with each entry, or other agent's file, that could not be read.
func (e *Env) Faults() (faults []*config.Error) {
	for _, name := range slices.Sorted(maps.Keys(e.Config.MCPServers)) {
		if fault := e.Config.MCPServers[name].Fault; fault != nil {
			faults = append(faults, fault)
		}
	}
	return faults
}

// PassedOver lists the keys and entries of MCP servers that have no effect.
func (e *Env) PassedOver() (sources []Source) {
	for _, passed := range e.Project.PassedOver {
		sources = append(sources, sourceOf(passed))
	}
	return sources
}

func sourceOf(e *config.Error) Source {
	why := config.Error{Key: e.Key, Problem: e.Problem}
	return Source{Path: e.File, Why: why.Error(), Fix: e.Fix}
}

// personalFiles returns where other programs keep the user's own servers.
func personalFiles() []string {
	home := dirs.Home()
	apps, err := os.UserConfigDir()
	if home == "" || err != nil {
		return nil
	}
	return []string{
		filepath.Join(home, ".claude.json"),
		filepath.Join(home, ".codex/config.toml"),
		filepath.Join(home, ".cursor/mcp.json"),
		filepath.Join(home, ".gemini/settings.json"),
		filepath.Join(home, ".codeium/windsurf/mcp_config.json"),
		filepath.Join(apps, "Claude/claude_desktop_config.json"),
		filepath.Join(apps, "Code/User/mcp.json"),
	}
}

// PersonalServers offers the servers in other programs' personal files, unless ours have their names.
func (e *Env) PersonalServers() (sources []Source) {
	for _, path := range personalFiles() {
		names, fix := e.namesIn(path)
		names = slices.DeleteFunc(names, func(name string) bool {
			_, isListed := e.Config.MCPServers[name]
			return isListed
		})
		if len(names) > 0 && !slices.Contains(e.Project.MCPFiles, path) {
			why := fmt.Sprintf("the MCP servers %q are another program's, and are not used unasked", names)
			sources = append(sources, Source{Path: path, Why: why, Fix: fix})
		}
	}
	return sources
}

// namesIn returns the servers in a personal file, and how to take them over. One that can't be read has none.
func (e *Env) namesIn(path string) (names []string, fix string) {
	if filepath.Ext(path) != ".toml" {
		list, _ := e.ServersIn(path)
		return slices.Sorted(maps.Keys(list.Servers)), "to copy them, run `astralis mcp add --from " + quote(path) + "`"
	}
	text, _ := textfile.Read(path)
	for _, match := range regexp.MustCompile(`(?m)^\s*\[mcp_servers\.["']?([\w-]+)["']?\]`).FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	return names, "to have one, give `astralis mcp add` what you gave `codex mcp add`"
}

func quote(path string) string {
	if strings.Contains(path, " ") {
		return `"` + path + `"`
	}
	return path
}

// ServersIn returns the servers that can be copied from another program's JSON file.
// Those that it keeps under "projects" for this repository are among them.
func (e *Env) ServersIn(path string) (config.MCPList, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no file at %s", path)
	}
	if err != nil {
		return config.MCPList{}, err
	}
	list, err := config.ParseMCP(path, text)
	if err != nil {
		return list, err
	}
	folders := dirs.UpToProjectRoot(e.Project.Dir)
	for dir, project := range gjson.GetBytes(jsonx.Relax(text), "projects").ForEach {
		if !slices.Contains(folders, dir.Str) {
			continue
		}
		more, err := config.ParseMCP(path, []byte(project.Get("mcpServers").Raw))
		if err != nil {
			return list, err
		}
		maps.Copy(list.Servers, more.Servers)
		maps.Copy(list.Written, more.Written)
	}
	// In a file with no list of servers, each other setting has been read as a faulty one.
	maps.DeleteFunc(list.Servers, func(_ string, s config.MCPServer) bool { return s.Fault != nil })
	return list, nil
}
