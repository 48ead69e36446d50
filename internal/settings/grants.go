package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// Grants are what the agent's commands may do with no question, always inside the sandbox.
type Grants struct {
	// AllowCommands are rules, such as "go test *", or whole lines that match exactly.
	AllowCommands []string `json:"allowCommands,omitempty"`
	// AllowHosts may be reached, each as HOST or HOST:PORT.
	AllowHosts []string `json:"allowHosts,omitempty"`
	// AllowGit lets commands write the repository's objects, refs and index.
	AllowGit bool `json:"allowGit,omitempty"`
}

// IsEmpty reports whether they allow nothing.
func (g Grants) IsEmpty() bool {
	return len(g.AllowCommands) == 0 && len(g.AllowHosts) == 0 && !g.AllowGit
}

// With returns what either allows.
func (g Grants) With(more Grants) Grants {
	more = more.Without(g)
	return Grants{
		AllowCommands: slices.Concat(g.AllowCommands, more.AllowCommands),
		AllowHosts:    slices.Concat(g.AllowHosts, more.AllowHosts),
		AllowGit:      g.AllowGit || more.AllowGit,
	}
}

// Without returns the entries that less does not have.
func (g Grants) Without(less Grants) Grants {
	return Grants{
		AllowCommands: without(g.AllowCommands, less.AllowCommands),
		AllowHosts:    without(g.AllowHosts, less.AllowHosts),
		AllowGit:      g.AllowGit && !less.AllowGit,
	}
}

func without(all, less []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(less, one) })
}

// Entries returns each thing that they allow, by itself.
func (g Grants) Entries() (entries []Grants) {
	for _, rule := range g.AllowCommands {
		entries = append(entries, Grants{AllowCommands: []string{rule}})
	}
	for _, host := range g.AllowHosts {
		entries = append(entries, Grants{AllowHosts: []string{host}})
	}
	if g.AllowGit {
		entries = append(entries, Grants{AllowGit: true})
	}
	return entries
}

// String lists them so that they read on from "allow". It is safe for a terminal.
func (g Grants) String() string {
	var names []string
	for _, rule := range g.AllowCommands {
		names = append(names, fmt.Sprintf("%q", rule))
	}
	for _, host := range g.AllowHosts {
		names = append(names, fmt.Sprintf("the host %q", host))
	}
	if g.AllowGit {
		names = append(names, "writing to git")
	}
	return strings.Join(names, ", ")
}

// projectOf names the project that a folder is part of. That is its repository or,
// if it has none that could be a workspace, the folder itself.
func projectOf(dir string) string {
	dir = realpath.Of(dir)
	if root := dirs.Repository(dir); dirs.WhyUnfit(root) == "" {
		return root
	}
	return dir
}

// KeptFor returns the grants of the project that a folder is part of.
func (s *Settings) KeptFor(dir string) Grants {
	return *cmp.Or(s.Projects[projectOf(dir)], new(Grants))
}

// Project is KeptFor, for changing them.
func (s *Settings) Project(dir string) *Grants {
	return s.grantsAt(projectOf(dir))
}

// grantsAt returns the grants that are kept under a project's name, and adds them if there are none.
func (s *Settings) grantsAt(dir string) *Grants {
	if s.Projects == nil {
		s.Projects = map[string]*Grants{}
	}
	if s.Projects[dir] == nil {
		s.Projects[dir] = new(Grants)
	}
	return s.Projects[dir]
}

// dropEmptyProjects forgets the projects for which nothing is kept.
func (s *Settings) dropEmptyProjects() {
	maps.DeleteFunc(s.Projects, func(_ string, g *Grants) bool { return g == nil || g.IsEmpty() })
}
