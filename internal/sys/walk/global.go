package walk

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// userExcludes returns the text of the user's own ignore file, as it applies to
// the repository whose top is dir and whose settings are in git. It follows links,
// since people keep their dotfiles elsewhere.
func userExcludes(dir, git string) string {
	home := os.Getenv("HOME")
	own := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config"), "git")
	configs := []string{filepath.Join(own, "config"), home + "/.gitconfig"}
	if only, set := os.LookupEnv("GIT_CONFIG_GLOBAL"); set {
		configs = []string{only}
	}
	file := filepath.Join(own, "ignore")
	for _, config := range append(configs, filepath.Join(git, "config")) {
		if named, set := excludesFile(readText(realpath.Of(config))); set {
			file = named
		}
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = filepath.Join(home, rest)
	} else if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	return readText(realpath.Of(file))
}

// excludesFile finds core.excludesFile in one of git's config files.
func excludesFile(config string) (file string, set bool) {
	section := ""
	for line := range strings.Lines(config) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.EqualFold(section, "core") || !strings.EqualFold(strings.TrimSpace(key), "excludesFile") {
			continue
		}
		value, quoted := strings.CutPrefix(strings.TrimSpace(value), `"`)
		ends := "#;"
		if quoted {
			ends = `"`
		}
		if end := strings.IndexAny(value, ends); end >= 0 {
			value = value[:end]
		}
		file, set = strings.TrimSpace(value), true
	}
	return file, set
}
