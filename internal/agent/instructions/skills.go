package instructions

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/skills"
)

// A Skill is a skill or a command. A command is a skill that the model is not told of.
type Skill struct {
	// File has, as its Name, one word that no other Skill has.
	skills.File
	// Personal says that it is the user's own, and not the project's.
	Personal bool
	// BuiltIn says that it comes with Astralis, and ReadOnly that its turn may change nothing.
	BuiltIn, ReadOnly bool
	// aliases also call it, unless one is another's name.
	aliases []string
	// top is the folder that was searched for it.
	top string
}

// A collection is a folder of skills or of commands.
type collection struct {
	dir      string
	files    []skills.File
	commands bool
	personal bool
	// declined says that the user has turned the folder down, so it has not been read.
	declined bool
}

func skillsIn(dir string, open skills.Opener) collection {
	return collection{dir: dir, files: skills.In(dir, open)}
}

func commandsIn(dir string, open skills.Opener) collection {
	files := slices.DeleteFunc(skills.MarkdownIn(dir, open), func(file skills.File) bool {
		return strings.EqualFold(filepath.Base(file.Path), "README.md")
	})
	return collection{dir: dir, files: files, commands: true}
}

// addSkills adds those of the collections. Of two with one name, the earlier collection's is used.
func (found *Found) addSkills(collections []collection) {
	f := found.finder
	for _, s := range collections {
		if s.declined && dirs.Exists(s.dir) {
			found.note(s.dir, PassedOver, "the setting personal-files is none")
		}
		earlier := found.skills
		for _, file := range s.files {
			switch {
			case file.Err != nil && f.isPersonalSkill(file.Real): // a link out of the project, to what is loaded anyway
			case file.Err != nil:
				found.note(file.Path, Faulty, file.Err.Error())
			case slices.ContainsFunc(found.skills, func(s Skill) bool { return s.Real == file.Real }): // a link to it came first
			default:
				if winner := found.addSkill(s, file, earlier); winner != "" {
					found.note(file.Path, PassedOver, f.forUser(winner)+" has the same name")
				}
			}
		}
		if added := found.skills[len(earlier):]; len(added) > 0 {
			found.note(s.dir, Loaded, s.describe(added))
		}
	}
}

// addSkill adds a file under the first of its names that is free. If one of the earlier
// skills stands in for it, or no name is free, it returns the path of that skill.
func (found *Found) addSkill(s collection, file skills.File, earlier []Skill) (winner string) {
	names := s.namesFor(file)
	if i := indexOf(earlier, names[0]); i >= 0 {
		return earlier[i].Path
	}
	for _, name := range names {
		if i := indexOf(found.skills, name); i >= 0 {
			winner = found.skills[i].Path
			continue
		}
		file.Name = name
		file.ForModel = file.ForModel && !s.commands
		found.skills = append(found.skills, Skill{File: file, Personal: s.personal, aliases: names, top: s.dir})
		return ""
	}
	return winner
}

func indexOf(all []Skill, name string) int {
	return slices.IndexFunc(all, func(s Skill) bool { return s.Name == name })
}

// namesFor returns what a file may be called, the best first. A command goes by its
// path, as git:commit for git/commit.md, and a skill by the name that it gives itself.
func (s collection) namesFor(file skills.File) []string {
	place := filepath.Base(file.Place())
	path := strings.TrimPrefix(file.Place(), s.dir+"/")
	if file.Place() == s.dir {
		path = place
	}
	names := []string{file.Name, place, path}
	if s.commands {
		names = []string{path, place}
	}
	for i, name := range names {
		words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == ' ' || r == '*' || !unicode.IsPrint(r) })
		names[i] = strings.ReplaceAll(strings.Join(words, "-"), "/", ":")
	}
	return names
}

// describe says what has been loaded from the collection.
func (s collection) describe(added []Skill) string {
	const mostNames = 12
	kind := "skill"
	if s.commands {
		kind = "command"
	}
	if len(added) > 1 {
		kind += "s"
	}
	var names []string
	for _, skill := range added[:min(len(added), mostNames)] {
		if skill.ForModel || s.commands {
			names = append(names, skill.Name)
		} else {
			names = append(names, skill.Name+" (only when you call it)")
		}
	}
	if len(added) > mostNames {
		names = append(names, "…")
	}
	text := fmt.Sprintf("%d %s: %s", len(added), kind, strings.Join(names, ", "))
	if slices.ContainsFunc(added, func(s Skill) bool { return s.Front.Text("allowed-tools")+s.Front.Text("hooks") != "" }) {
		text += "; allowed-tools and hooks are not obeyed"
	}
	return text
}

// isPersonalSkill reports whether a real path is one of the user's own skills, or a folder with some.
func (f *Finder) isPersonalSkill(target string) bool {
	for _, s := range f.personal {
		if slices.ContainsFunc(s.files, func(file skills.File) bool { return file.Err == nil && realpath.Within(file.Real, target) }) {
			return true
		}
	}
	return false
}
