// Package dirs says where the user's own files are kept, by the XDG variables,
// and which folders and names commands may not be allowed to change.
package dirs

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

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
