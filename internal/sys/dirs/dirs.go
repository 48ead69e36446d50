// Package dirs says where the user's own files are kept, by the XDG variables,
// and which folders and names commands may not be allowed to change.
package dirs

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// State returns a path in the folder for journals, undo data and the like.
func State(elem ...string) (string, error) { return under("XDG_STATE_HOME", ".local/state", elem) }

// Cache returns a path in the folder for what can be made again.
func Cache(elem ...string) (string, error) { return under("XDG_CACHE_HOME", ".cache", elem) }

// Config returns a path in the folder for settings and credentials.
func Config(elem ...string) (string, error) { return under("XDG_CONFIG_HOME", ".config", elem) }

func under(variable, inHome string, elem []string) (string, error) {
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder for your files: set HOME or %s", variable)
		}
		base = filepath.Join(home, inHome)
	}
	return filepath.Join(append([]string{base, "astralis"}, elem...)...), nil
}

// Key returns a file name that stands for an absolute path.
func Key(path string) string {
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%.40s-%x", filepath.Base(filepath.Join("root", path)), sum[:6])
}

// Own returns the real paths of the three folders, whether or not they exist, and
// of what the links in the one for settings lead to. They hold credentials, the
// record of runs and what the user has allowed, so no tool may reach them.
func Own() (paths []string) {
	for _, find := range []func(...string) (string, error){Config, State, Cache} {
		if dir, err := find(); err == nil {
			paths = append(paths, realpath.Of(dir))
		}
	}
	config, _ := Config()
	entries, _ := os.ReadDir(config) // there may be none
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			paths = append(paths, realpath.Of(filepath.Join(config, entry.Name())))
		}
	}
	return paths
}

// ProtectedNames lists what stays read-only in a workspace, because a change
// there would run code later or rewrite the record of a run.
func ProtectedNames() []string { return []string{".git", ".astralis", "astralis.config.json"} }

// CheckAdded returns why commands may not be allowed to change dir besides the workspace, or nil.
func CheckAdded(dir string) error {
	why := "is not the absolute path of a folder"
	if filepath.IsAbs(dir) && IsFolder(dir) {
		dir = realpath.Of(dir)
		why = WhyUnfit(dir)
		isProtected := func(name string) bool { return slices.Contains(ProtectedNames(), name) }
		if realpath.Within(dir, Own()...) || slices.ContainsFunc(strings.Split(dir, "/"), isProtected) {
			why = "is part of a repository's history or of Astralis's own files"
		}
	}
	if why == "" {
		return nil
	}
	return fmt.Errorf("commands can't be allowed to change %s, because it %s", dir, why)
}

// WhyUnfit says what is wrong with letting commands change a real path, or returns "".
// The text reads on from "it".
func WhyUnfit(dir string) string {
	shared := strings.Fields("/ /tmp /var /var/tmp /run /home /root /mnt /media /opt /private /Users /Volumes")
	system := strings.Fields("/usr /etc /dev /proc /sys /boot /bin /sbin /lib /lib64 /System /Library /private/etc")
	isProject := realpath.Within(filepath.Dir(dir), "/usr/src", "/usr/local/src") // where containers keep them
	switch {
	case realpath.Within(Home(), dir):
		return "is or holds your home folder"
	case slices.Contains(Own(), dir):
		return "holds Astralis's own settings or records"
	case slices.ContainsFunc(shared, func(path string) bool { return realpath.Of(path) == dir }):
		return "is shared by the whole system"
	case realpath.Within(dir, system...) && !isProject:
		return "belongs to the system"
	}
	return ""
}

// Home returns the real path of the home folder, or "" if there is none.
func Home() string {
	home, _ := os.UserHomeDir()
	if resolved := realpath.Of(home); filepath.IsAbs(home) && resolved != "/" {
		return resolved
	}
	return ""
}

// Exists reports whether anything is at a path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
