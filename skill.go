package astralis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/skills"
)

// A Skill is a file of instructions, for [Ask.Skills].
type Skill struct {
	Name        string
	Description string
	Body        string
	// Hash is the SHA-256 of the whole file, in hex.
	Hash string
}

// LoadSkill reads the SKILL.md that has the given name, from the first of dirs
// that has one. Unless pin is empty, it must be the file's SHA-256, so that a
// changed skill stops the run and does not quietly alter it.
func LoadSkill(name, pin string, dirs ...string) (Skill, error) {
	for _, dir := range dirs {
		files := skills.In(dir, skills.Inside(realpath.Of(dir)))
		if len(files) == 1 && files[0].Path == dir {
			return Skill{}, misconfigured("looking for the skill %q in %s: %v", name, dir, files[0].Err)
		}
		files = slices.DeleteFunc(files, func(f skills.File) bool { return f.Name != name || f.Err == nil && !f.HasFolder() })
		if len(files) == 0 {
			continue
		}
		f := files[0]
		switch {
		case len(files) > 1:
			return Skill{}, misconfigured("both %s and %s are named %q: rename one", f.Path, files[1].Path, name)
		case f.Err != nil:
			return Skill{}, misconfigured("%s: %v", f.Path, f.Err)
		case pin != "" && !slices.Contains(f.Hashes(), strings.ToLower(pin)):
			return Skill{}, misconfigured("%s has changed: it is pinned to %s, and its hash is now %s; if the change is meant, update the pin", f.Path, pin, f.Hashes()[0])
		}
		return Skill{Name: f.Name, Description: f.Description, Body: f.Body, Hash: f.Hashes()[0]}, nil
	}
	return Skill{}, misconfigured("no SKILL.md under %q is named %q", dirs, name)
}

func (s Skill) render() string { return fmt.Sprintf("<skill name=%q>\n%s\n</skill>", s.Name, s.Body) }
