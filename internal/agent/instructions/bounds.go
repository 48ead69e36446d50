package instructions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/skills"
	"github.com/astralis-go/astralis/tool"
)

// openInProject opens what a project's file names or links to. Whoever wrote the project
// chose that, so it must be the project's own, and nothing that a tool would ask about.
func (f *Finder) openInProject(target string) (*os.File, error) {
	if !realpath.Within(target, f.root) {
		return nil, fmt.Errorf("it leads out of the repository, to %s, as only your personal instructions and skills may", f.forUser(target))
	}
	for _, folder := range slices.Concat(f.own, f.others) {
		if realpath.Within(strings.ToLower(target), strings.ToLower(folder)) && !realpath.Within(f.root, folder) {
			return nil, errors.New("it is among your personal files, which a project can't name")
		}
	}
	if err := checkNotSecret(strings.TrimPrefix(target, f.root)); err != nil {
		return nil, err
	}
	if agentSettings.MatchString(target) {
		return nil, errSecret
	}
	return skills.Inside(f.root)(target)
}

// openPersonal opens what the user's own file names or links to, wherever that is.
func (f *Finder) openPersonal(target string) (*os.File, error) {
	if err := checkNotSecret(target); err != nil {
		return nil, err
	}
	// An agent keeps its keys beside its instructions.
	if realpath.Within(target, slices.Concat(f.own, f.others)...) && strings.EqualFold(filepath.Ext(target), ".json") {
		return nil, errSecret
	}
	return os.Open(target)
}

// checkPersonalSkill says why the file at a real path can't be one of the user's skills or
// commands. Those are often downloaded, links and all, and tools may read what they lead to.
func (f *Finder) checkPersonalSkill(target string) error {
	if !strings.EqualFold(filepath.Ext(target), ".md") {
		return fmt.Errorf("it leads to %s, which is not Markdown", f.forUser(target))
	}
	for _, folder := range slices.Concat(f.own, f.others) {
		if realpath.Within(target, folder) && !amongSkills.MatchString(strings.TrimPrefix(target, folder)) {
			return fmt.Errorf("it leads to %s, which is not among an agent's skills", f.forUser(target))
		}
	}
	return nil
}

var (
	// agentSettings are the files of a project where people give an agent or its servers their keys.
	agentSettings = regexp.MustCompile(`(?i)(/\.(claude|codex|cursor|gemini)/[^/]*\.(json|toml)|[/.]mcp\.json|/astralis\.config\.json)$`)
	// amongSkills are the paths in an agent's folder that hold neither instructions nor records.
	amongSkills = regexp.MustCompile(`(?i)/([^/]*skills[^/]*|commands|plugins|prompts)/`)
)

var errSecret = errors.New("it may hold secrets")

func checkNotSecret(path string) error {
	if slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git") {
		return errors.New("it is one of git's own files")
	}
	if tool.IsSecret(path) {
		return errSecret
	}
	return nil
}
