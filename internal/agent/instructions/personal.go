package instructions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// The commands that change which of other agents' personal files are used.
const (
	accept  = "astralis settings set personal-files all"
	decline = "astralis settings set personal-files none"
)

// An otherAgent keeps a user's instructions in a file in its folder.
type otherAgent struct{ folder, file string }

func (f *Finder) otherAgents() []otherAgent {
	if f.home == "" {
		return nil
	}
	return []otherAgent{
		{f.claudeFolder(), "CLAUDE.md"},
		{f.inHome("CODEX_HOME", ".codex"), "AGENTS.md"},
		{filepath.Join(f.home, ".gemini"), "GEMINI.md"},
		{filepath.Join(f.inHome("XDG_CONFIG_HOME", ".config"), "opencode"), "AGENTS.md"},
	}
}

func (f *Finder) claudeFolder() string { return f.inHome("CLAUDE_CONFIG_DIR", ".claude") }

// inHome returns the folder that a variable names, or else the one in the home folder.
func (f *Finder) inHome(variable, name string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(f.home, name)
}

// addPersonalTexts adds the user's instructions: those written for other agents, if the
// user has accepted them, and then those written for us.
func (found *Found) addPersonalTexts() {
	f := found.finder
	var own string
	if dir, err := dirs.Config(); err == nil {
		own = list(dir).find("AGENTS.md")
	}
	for _, agent := range f.otherAgents() {
		here := list(agent.folder)
		file, rules := here.find(agent.file), ""
		if agent.folder == f.claudeFolder() {
			rules = here.find("rules")
			if path := here.find("settings.json"); path != "" {
				found.note(path, PassedOver, notObeyed)
			}
		}
		if f.choice != settings.AllPersonalFiles {
			found.withheld = append(found.withheld, file, rules)
			continue
		}
		if file != "" {
			found.addText(source{path: file, open: f.openPersonal})
		}
		found.addRules(rules, f.root, f.openPersonal)
	}
	if own != "" {
		found.addText(source{path: own, open: f.openPersonal})
	}
}

// offer notes another agent's personal file, unless it is empty or loaded by another way.
func (found *Found) offer(path string) {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 || info.IsDir() && len(list(path).names) == 0 || found.given[realpath.Of(path)] {
		return
	}
	if choice := found.finder.choice; choice != "" {
		found.note(path, PassedOver, "the setting personal-files is "+string(choice))
		return
	}
	found.note(path, Offered, "you wrote it for another agent; to use it, run `"+accept+"`")
}

func (f *Finder) findPersonalSkills() []collection {
	if f.home == "" {
		return nil
	}
	var collections []collection
	if dir, err := dirs.Config(); err == nil {
		collections = append(collections, commandsIn(filepath.Join(dir, "commands"), f.openPersonal))
	}
	collections = append(collections,
		skillsIn(filepath.Join(f.home, ".agents", "skills"), f.openPersonal),
		commandsIn(filepath.Join(f.home, ".agents", "commands"), f.openPersonal))
	skillsDir, commandsDir := filepath.Join(f.claudeFolder(), "skills"), filepath.Join(f.claudeFolder(), "commands")
	if f.choice == settings.NoPersonalFiles {
		collections = append(collections, collection{dir: skillsDir, declined: true}, collection{dir: commandsDir, declined: true})
	} else {
		collections = append(collections, skillsIn(skillsDir, f.openPersonal), commandsIn(commandsDir, f.openPersonal))
	}
	for i := range collections {
		collections[i].personal = true
		for j, file := range collections[i].files {
			if file.Err == nil {
				collections[i].files[j].Err = f.checkPersonalSkill(file.Real)
			}
		}
	}
	return collections
}

// SkillFolders returns what tools must be able to read for the user's own skills to
// work: each folder of skills, and each skill that is linked into one from elsewhere.
func (f *Finder) SkillFolders() (paths []string) {
	var shown []string // real paths
	show := func(path string) {
		target := realpath.Of(path)
		if !realpath.Within(target, shown...) && !realpath.Within(target, f.root) && !f.tooWide(target) {
			paths = append(paths, path)
			shown = append(shown, target)
		}
	}
	for _, s := range f.personal {
		for _, file := range s.files {
			if s.commands || file.Err != nil {
				continue
			}
			show(s.dir)
			show(realpath.Of(filepath.Dir(file.Path)))
			if strings.EqualFold(filepath.Base(file.Real), filepath.Base(file.Path)) && file.HasFolder() {
				show(filepath.Dir(file.Real)) // dotfile managers link each file, and not the folder
			}
			show(file.Real)
		}
	}
	return paths
}

// tooWide reports whether showing a real path would also show what is no skill's.
func (f *Finder) tooWide(target string) bool {
	holds := func(private string) bool { return realpath.Within(private, target) }
	return dirs.WhyUnfit(target) != "" || realpath.Within(target, f.own...) || slices.ContainsFunc(slices.Concat(f.own, f.others), holds)
}
