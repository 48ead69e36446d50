package sandbox

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/git"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// gitKeys are those of the user's settings that shape what git shows or stores, and hold
// no credentials. The keys of a filter are given without its name.
const gitKeys = `user.name user.email author.name author.email committer.name committer.email
	core.autocrlf core.eol core.quotepath init.defaultbranch safe.directory merge.conflictstyle merge.ff pull.ff pull.rebase
	filter.clean filter.smudge filter.process filter.required ` + gitPathKeys

// gitPathKeys are those that name a file or folder, which commands are then shown.
const gitPathKeys = "core.excludesfile core.attributesfile core.hookspath"

// shareGitSettings writes the private home's .gitconfig, and returns the rules that show what
// it names. Git itself is asked for the settings, since they may come from included files.
func (s *Sandbox) shareGitSettings(home string) (rules []rule) {
	ctx, cancel := withStartLimit()
	defer cancel()
	var text strings.Builder
	filters := map[string][]string{} // the keys that each has, in any of git's files
	for _, setting := range s.gitSettings(ctx) {
		if setting.section == "filter" {
			filters[setting.subsection] = append(filters[setting.subsection], setting.key)
		}
		if !setting.global || !setting.among(gitKeys) || strings.Contains(setting.value, "://") && strings.Contains(setting.value, "@") {
			continue
		}
		if setting.among(gitPathKeys) {
			if rest, ok := strings.CutPrefix(setting.value, "~/"); ok {
				setting.value = filepath.Join(s.userHome, rest)
			}
			if path := realpath.Of(setting.value); s.trusted(setting.value) && dirs.WhyUnfit(path) == "" && !realpath.Within(path, dirs.Own()...) {
				rules = append(rules, show(setting.value, readOnly)...)
			}
		}
		text.WriteString(setting.String())
	}
	for _, name := range slices.Sorted(maps.Keys(filters)) {
		for _, setting := range filterSettings(name, filters[name], home) {
			text.WriteString(setting.String())
		}
	}

	// If a command has spoiled the place, git goes without, and says what it lacks.
	if root, err := os.OpenRoot(home); err == nil {
		defer root.Close()
		_ = updateFile(root, ".gitconfig", text.String())
	}
	return rules
}

// filterSettings returns what a filter with the given keys needs in the sandbox. Its program may
// be hidden there, and git would then store a file unfiltered, unless the filter is required.
func filterSettings(name string, keys []string, home string) (settings []gitSetting) {
	hasProcess := slices.Contains(keys, "process")
	if hasProcess || slices.Contains(keys, "clean") {
		settings = append(settings, gitSetting{section: "filter", subsection: name, key: "required", value: "true"})
	}
	if !hasProcess && !slices.Contains(keys, "smudge") { // a required filter must have both
		settings = append(settings, gitSetting{section: "filter", subsection: name, key: "smudge", value: "cat"})
	}
	if name == "lfs" { // it writes a file to compare one, even while .git is read-only
		settings = append(settings, gitSetting{section: "lfs", key: "storage", value: filepath.Join(home, ".lfs")})
	}
	return settings
}

// A gitSetting is one line of git's config.
type gitSetting struct {
	section, subsection, key, value string
	global                          bool // it is the user's own, and not the system's or the repository's
}

// gitSettings returns those in effect in the workspace, or none if git can't say.
func (s *Sandbox) gitSettings(ctx context.Context) (settings []gitSetting) {
	out, _ := git.Output(s.gitRunner().Command(ctx, nil, "config", "--list", "--show-scope", "-z"))
	for entry := range slices.Chunk(strings.Split(out, "\x00"), 2) {
		if len(entry) < 2 {
			break
		}
		name, value, hasValue := strings.Cut(entry[1], "\n")
		if !hasValue {
			value = "true"
		}
		section, rest, _ := strings.Cut(name, ".")
		last := strings.LastIndexByte(rest, '.')
		settings = append(settings, gitSetting{section, rest[:max(last, 0)], rest[last+1:], value, entry[0] == "global"})
	}
	return settings
}

func (g gitSetting) among(keys string) bool {
	return slices.Contains(strings.Fields(keys), g.section+"."+g.key)
}

func (g gitSetting) String() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	header := g.section
	if g.subsection != "" {
		header += ` "` + escape(g.subsection) + `"`
	}
	return fmt.Sprintf("[%s]\n%s = \"%s\"\n", header, g.key, escape(g.value))
}
