package instructions

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/skills"
)

// An Agent is the definition of a sub-agent, in Claude Code's format.
type Agent struct {
	// Name is one word that no other Agent has.
	Name                      string
	Description, Instructions string
	// Model is as it was written, or empty for that of the parent.
	Model string
	// MaxTurns caps its model calls, unless it is zero.
	MaxTurns int
	// ReadOnly says that it can change nothing, by its own word or for lack of a tool to do so.
	ReadOnly bool
	// Personal says that it is the user's own, and not the project's.
	Personal bool

	// allowed is nil if it does not list its tools. Both have our names for them.
	allowed, denied []string
}

// Agents returns the definitions of sub-agents.
func (found *Found) Agents() []Agent { return found.agents }

// Agent returns the definition with the given name.
func (found *Found) Agent(name string) (Agent, bool) {
	i := slices.IndexFunc(found.agents, func(a Agent) bool { return a.Name == name })
	if i < 0 {
		return Agent{}, false
	}
	return found.agents[i], true
}

// Allows reports whether the definition leaves the sub-agent a tool of its parent's.
func (a Agent) Allows(tool string) bool {
	tool = strings.ToLower(tool)
	covers := func(listed string) bool { // an MCP server's name stands for all its tools
		matches, _ := path.Match(listed, tool) // toolItem lets no malformed pattern through
		return matches || strings.HasPrefix(tool, listed+"__")
	}
	return (a.allowed == nil || slices.ContainsFunc(a.allowed, covers)) && !slices.ContainsFunc(a.denied, covers)
}

// ListsTools reports whether the definition allows or denies any tool by name.
func (a Agent) ListsTools() bool { return a.allowed != nil || a.denied != nil }

// OtherTools returns the names in its lists that are not known to stand for a built-in tool or
// for those of an MCP server. Each is that of a mod's tool, or is misspelt.
func (a Agent) OtherTools() []string {
	return slices.DeleteFunc(slices.Concat(a.allowed, a.denied), func(name string) bool {
		isBuiltIn := slices.Contains(harmlessTools, name) || slices.Contains([]string{"edit", "write", "bash"}, name)
		return isBuiltIn || strings.HasPrefix(name, "mcp") || strings.Contains(name, "*")
	})
}

// addAgents adds the definitions in the project's folders, which go down to the workspace,
// and then the user's own. Of two with one name, the nearer to the work is used.
func (found *Found) addAgents(folders []string) {
	f := found.finder
	for _, dir := range slices.Backward(folders) {
		if dir != f.home { // those are the user's own, wherever the work is
			here := list(dir)
			found.addAgentsIn(here.find(".agents/agents"), false)
			found.addAgentsIn(here.find(".claude/agents"), false)
		}
	}
	if dir, err := dirs.Config(); err == nil {
		found.addAgentsIn(filepath.Join(dir, "agents"), true)
	}
	if f.home == "" {
		return
	}
	found.addAgentsIn(filepath.Join(f.home, ".agents", "agents"), true)
	if dir := filepath.Join(f.claudeFolder(), "agents"); f.choice != settings.NoPersonalFiles {
		found.addAgentsIn(dir, true)
	} else if dirs.Exists(dir) {
		found.note(dir, PassedOver, "the setting personal-files is none")
	}
}

func (found *Found) addAgentsIn(dir string, personal bool) {
	const needsDescription = "a sub-agent needs a description in its front matter, which says when to use it"
	open := found.finder.openInProject
	if personal {
		open = found.finder.openPersonal
	}
	for _, file := range commandsIn(dir, open).files {
		agent, unobeyed := agentOf(file)
		agent.Personal = personal
		switch _, taken := found.Agent(agent.Name); {
		case file.Err != nil:
			found.note(file.Path, Faulty, file.Err.Error())
		case !strings.EqualFold(filepath.Ext(file.Real), ".md"):
			found.note(file.Path, Faulty, "it leads to a file that is not Markdown")
		case len(file.Front) == 0: // it may be a note that the definitions refer to
			found.note(file.Path, PassedOver, needsDescription)
		case file.Front.Text("description") == "":
			found.note(file.Path, Faulty, needsDescription)
		case agent.Name == "":
			found.note(file.Path, Faulty, "its name has no letter or digit")
		case taken:
			found.note(file.Path, PassedOver, "another sub-agent has the name "+agent.Name)
		default:
			found.agents = append(found.agents, agent)
			found.note(file.Path, Loaded, agent.describe(unobeyed))
		}
	}
}

var nameWord = regexp.MustCompile(`[\pL\pN_.]+`)

// agentOf reads a definition. It also returns the parts of it that are not obeyed.
func agentOf(file skills.File) (a Agent, unobeyed []string) {
	const maxName = 64
	front := file.Front
	a.Name = clip.Line(strings.Join(nameWord.FindAllString(strings.ToLower(file.Name), -1), "-"), maxName)
	a.Description = file.Description
	a.Instructions = strings.ToValidUTF8(strings.TrimSpace(file.Body), "\uFFFD")
	if model := front.Text("model"); !strings.EqualFold(model, "inherit") {
		a.Model = model
	}
	a.MaxTurns, _ = strconv.Atoi(field(front, "max-turns")) // anything else sets no cap
	a.MaxTurns = max(a.MaxTurns, 0)

	listed := toolsIn(front, "tools")
	if listed != nil && !slices.Contains(listed, "*") {
		a.allowed = []string{}
		for _, name := range listed {
			if strings.Contains(name, "(") { // to give the whole tool would be more than was meant
				unobeyed = append(unobeyed, name)
			} else {
				a.allowed = append(a.allowed, ourNames(name)...)
			}
		}
	}
	for _, name := range slices.Concat(toolsIn(front, "disallowedtools"), toolsIn(front, "disallowed-tools")) {
		whole, _, _ := strings.Cut(name, "(")
		a.denied = append(a.denied, ourNames(whole)...)
	}

	mode := strings.ToLower(field(front, "permission-mode"))
	if mode != "" && mode != "plan" && mode != "default" {
		unobeyed = append(unobeyed, "permissionMode")
	}
	for _, name := range []string{"hooks", "mcpServers", "skills", "memory", "isolation"} {
		if _, has := front[strings.ToLower(name)]; has {
			unobeyed = append(unobeyed, name)
		}
	}
	mayWrite := func(name string) bool { return a.Allows(name) && !slices.Contains(harmlessTools, name) }
	onlyReads := a.allowed != nil && !slices.ContainsFunc(a.allowed, mayWrite)
	a.ReadOnly = onlyReads || mode == "plan" || strings.EqualFold(field(front, "read-only"), "true")
	return a, unobeyed
}

// field returns one whose name may be written with hyphens or in camel case.
func field(front skills.FrontMatter, name string) string {
	return cmp.Or(front.Text(name), front.Text(strings.ReplaceAll(name, "-", "")))
}

// toolItem is a tool's name, with any pattern that follows it in brackets.
var toolItem = regexp.MustCompile(`[\w.*-]*[\w*](\([^)]*\))?`)

// toolsIn returns the items of a list of tools, or nil if the field is missing or blank.
func toolsIn(front skills.FrontMatter, name string) []string {
	items := front.List(name)
	if items == nil && front.Text(name) == "" {
		return nil
	}
	return append([]string{}, toolItem.FindAllString(strings.Join(items, " "), -1)...)
}

// claudeTools has our names for Claude Code's tools, where they differ.
var claudeTools = map[string][]string{
	"glob":         {"find", "ls"},
	"multiedit":    {"edit"},
	"notebookedit": {"edit"},
	"notebookread": {"read"},
	"webfetch":     {"fetch"},
	"bash":         {"bash", "job"},
}

// harmlessTools change no file. No sub-agent has those of the second line, most of which are Claude Code's.
var harmlessTools = []string{
	"read", "ls", "find", "grep", "fetch", "recall", "job",
	"agent", "todo", "websearch", "todowrite", "todoread", "bashoutput", "killbash", "killshell", "task", "skill", "askuserquestion", "exitplanmode",
}

func ourNames(written string) []string {
	name := strings.TrimSuffix(strings.ToLower(written), "__*")
	if ours, differ := claudeTools[name]; differ {
		return ours
	}
	return []string{name}
}

// describe says what has been loaded.
func (a Agent) describe(unobeyed []string) string {
	text := "the sub-agent " + a.Name
	if a.ReadOnly {
		text += ", which only reads"
	}
	if others := a.OtherTools(); len(others) > 0 {
		text += "; not built in: " + clip.Line(strings.Join(others, ", "), 200)
	}
	if len(unobeyed) > 0 {
		text += fmt.Sprintf("; ignored: %s", clip.Line(strings.Join(unobeyed, ", "), 200))
	}
	return text
}
