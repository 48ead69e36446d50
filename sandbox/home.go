package sandbox

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/tempdir"
)

// maxIdle is how long a private home is kept after its last use.
const maxIdle = 30 * 24 * time.Hour

// makeHome sets up the workspace's private home folder and returns its path.
// Build caches live there: warm for the next command, and never read by a build
// outside the sandbox or in another workspace.
func (s *Sandbox) makeHome(tools toolchains) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	homes := filepath.Join(cache, "astralis", "sandbox")
	id := sha256.Sum256(fmt.Append(nil, s.config.project(), s.config.downloads()))
	dir := filepath.Join(homes, fmt.Sprintf("%x", id[:8]))
	if !exists(dir) {
		prune(homes)
	}
	home := filepath.Join(dir, "home")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", err
	}
	// Earlier commands wrote here, so no symlink may be followed out.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := writeFile(root, "workspace", s.config.project()); err != nil {
		return "", err
	}
	if s.fillHome(home, tools) != nil { // a command has wrecked it
		err = errors.Join(tempdir.RemoveAll(home), os.Mkdir(home, 0o700), s.fillHome(home, tools))
	}
	return realpath.Of(home), err
}

// fillHome links the user's toolchains into home, where programs look for them,
// and copies the settings that they need.
func (s *Sandbox) fillHome(home string, tools toolchains) error {
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	err = root.MkdirAll("tmp", 0o700)
	for name, target := range tools.links {
		if now, _ := root.Readlink(name); now != target {
			err = errors.Join(err, replace(root, name, func(temp string) error { return root.Symlink(target, temp) }))
		}
	}
	for name, text := range tools.registries.files {
		err = errors.Join(err, updateFile(root, name, text))
	}
	return err
}

// updateFile is writeFile, unless the file has that text already.
func updateFile(root *os.Root, name, text string) error {
	info, err := root.Lstat(name)
	if err == nil && info.Mode().IsRegular() && info.Size() == int64(len(text)) {
		if now, _ := root.ReadFile(name); string(now) == text {
			return nil
		}
	}
	return writeFile(root, name, text)
}

func writeFile(root *os.Root, name, text string) error {
	return replace(root, name, func(temp string) error { return root.WriteFile(temp, []byte(text), 0o600) })
}

// replace makes a file under another name and moves it into place, since a
// command in another process may be using the home.
func replace(root *os.Root, name string, create func(temp string) error) error {
	temp := name + "." + rand.Text()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := create(temp); err != nil {
		return err
	}
	return root.Rename(temp, name)
}

// prune removes the homes of workspaces that are gone or long unused.
func prune(homes string) {
	entries, _ := os.ReadDir(homes)
	for _, entry := range entries {
		note := filepath.Join(homes, entry.Name(), "workspace")
		info, err := os.Stat(note)
		if err == nil && (time.Since(info.ModTime()) > maxIdle || !exists(readText(note))) {
			_ = tempdir.RemoveAll(filepath.Dir(note)) // it only saves space
		}
	}
}
