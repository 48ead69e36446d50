package instructions

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/skills"
)

// alternatives are the files that a folder's instructions may be in. The first group
// that gives any is used, since teams keep the same text under each agent's name.
var alternatives = [][]string{
	{"AGENTS.override.md"},
	{"AGENTS.md"},
	{"CLAUDE.md", ".claude/CLAUDE.md"},
}

// localFile is one person's notes on a project, which add to the team's. They were
// written for another agent, so they are used only if the user has accepted such files.
const localFile = "CLAUDE.local.md"

const (
	notRead   = "it is another agent's; to use it, add a line with @ and its path to AGENTS.md"
	notObeyed = "another agent's permissions and hooks are not obeyed; `astralis settings` has ours"
)

// unused are other agents' files that are only reported.
var unused = []struct{ name, why string }{
	{"GEMINI.md", notRead},
	{".cursorrules", notRead},
	{".windsurfrules", notRead},
	{".github/copilot-instructions.md", notRead},
	{".cursor/rules", "they are another agent's; to use one, add a line with @ and its path to AGENTS.md"},
	{".codex/skills", "they are another agent's; to use one, link it into .agents/skills"},
	{".claude/settings.json", notObeyed},
	{".claude/settings.local.json", notObeyed},
}

// A folder finds names in any letter case.
type folder struct {
	path  string
	names []string
}

func list(path string) folder {
	if !dirs.IsFolder(path) {
		return folder{}
	}
	file, err := os.Open(path)
	if err != nil {
		return folder{}
	}
	defer file.Close()
	names, _ := file.Readdirnames(-1) // what can't be listed can't be used
	return folder{path: path, names: names}
}

// find returns the path of a file or a folder, which may be further down, or nothing.
func (f folder) find(name string) string {
	first, rest, deeper := strings.Cut(name, "/")
	var found string
	for _, candidate := range f.names {
		if candidate == first || found == "" && strings.EqualFold(candidate, first) {
			found = filepath.Join(f.path, candidate)
		}
	}
	if deeper && found != "" {
		return list(found).find(rest)
	}
	return found
}

// addFolder adds the instructions of one of the project's folders, and returns its skills and commands.
func (found *Found) addFolder(dir string) []collection {
	here := list(dir)
	if dir == found.finder.home { // these are the user's own, wherever the work is
		here.names = slices.DeleteFunc(here.names, func(name string) bool { return name == ".claude" || name == ".agents" })
	}
	open := found.finder.openInProject

	var used string
	for _, group := range alternatives {
		outranking := used
		for _, name := range group {
			switch path := here.find(name); {
			case path == "":
			case outranking != "":
				found.passOver(path, "its folder has "+filepath.Base(outranking))
			case found.addText(source{path: path, open: open}):
				used = path
			}
		}
	}
	found.addRules(here.find(".claude/rules"), dir, open)
	if path := here.find(localFile); path != "" && found.finder.choice == settings.AllPersonalFiles {
		found.addText(source{path: path, open: open})
	} else if path != "" {
		found.withheld = append(found.withheld, path)
	}
	for _, file := range unused {
		if path := here.find(file.name); path != "" {
			found.passOver(path, file.why)
		}
	}
	return []collection{
		skillsIn(here.find(".agents/skills"), open),
		skillsIn(here.find(".claude/skills"), open),
		commandsIn(here.find(".agents/commands"), open),
		commandsIn(here.find(".claude/commands"), open),
	}
}

// passOver notes a file that is not used, unless it has been loaded by another name or as an import.
func (found *Found) passOver(path, why string) {
	if !found.given[realpath.Of(path)] {
		found.note(path, PassedOver, why)
	}
}

// A rule is a file of instructions for the paths that its globs match, which start at base.
type rule struct {
	source
	base  string
	globs []string
}

// addRules adds the files in a folder of rules. One that names paths is kept until it applies.
func (found *Found) addRules(dir, base string, open skills.Opener) {
	for _, file := range skills.MarkdownIn(dir, open) {
		r := rule{source: source{path: file.Path, open: open, isRule: true}, base: base, globs: file.Front.List("paths")}
		switch {
		case file.Err != nil:
			found.note(file.Path, Faulty, file.Err.Error())
		case len(r.globs) == 0:
			found.addText(r.source)
		default:
			found.rules = append(found.rules, r)
			found.note(file.Path, Loaded, "instructions for when the model touches "+strings.Join(r.globs, ", "))
		}
	}
}

func (r rule) matches(path string) bool {
	rel, _ := filepath.Rel(r.base, path) // both are absolute
	return slices.ContainsFunc(r.globs, func(glob string) bool {
		// As in .gitignore, a bare name matches at any depth, and a folder covers what is in it.
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(glob, "/")
		return doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob+"/**", rel)
	})
}

// At returns what more applies at a real path in the project: the instructions and skills of
// each folder on the way there from the workspace, and the rules that match it. It leaves out
// each folder and rule for whose path isNew returns false.
func (found *Found) At(path string, isNew func(path string) bool) *Found {
	f := found.finder
	more := &Found{finder: f, given: map[string]bool{}}
	if !realpath.Within(path, f.root) {
		return more
	}
	maps.Copy(more.given, found.given)
	dir := path
	if !dirs.IsFolder(path) {
		dir = filepath.Dir(path)
	}
	// The way may lead up from the workspace first, to another part of the repository.
	for _, dir := range foldersDown(f.root, dir) {
		if !realpath.Within(f.workspace, dir) && !realpath.Within(dir, f.others...) && isNew(dir) {
			more.addSkills(more.addFolder(dir))
		}
	}
	for _, r := range slices.Concat(found.rules, more.rules) {
		if r.matches(path) && isNew(r.path) {
			more.addText(r.source)
		}
	}
	return more
}
