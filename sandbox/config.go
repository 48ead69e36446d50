package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// resolve returns a checked copy of c, in which every path is absolute.
func (c Config) resolve(home string) (Config, error) {
	if c.Workspace == "" {
		return c, errors.New("the sandbox needs a workspace: set Workspace to the project's folder")
	}
	c.Workspace = realpath.Of(filepath.Clean(c.Workspace))
	if !filepath.IsAbs(c.Workspace) || !dirs.IsFolder(c.Workspace) {
		return c, fmt.Errorf("the sandbox's workspace %s is not an existing folder", c.Workspace)
	}
	if what := dirs.WhyUnfit(c.Workspace); what != "" {
		return c, fmt.Errorf("%s cannot be a sandbox's workspace, because it %s: work in a project's folder", c.Workspace, what)
	}

	c.Added = slices.Clone(c.Added)
	for i, dir := range c.Added {
		if err := dirs.CheckAdded(dir); err != nil {
			return c, err
		}
		c.Added[i] = realpath.Of(dir)
	}

	c.Shared = slices.Clone(c.Shared)
	c.ReadOnly, c.Writable = slices.Clone(c.ReadOnly), slices.Clone(c.Writable)
	for _, paths := range [][]string{c.ReadOnly, c.Writable} {
		for i, path := range paths {
			if home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
				path = home + path[1:]
			}
			if !filepath.IsAbs(path) {
				return c, fmt.Errorf("the sandbox path %q must be absolute or start with ~/", path)
			}
			paths[i] = filepath.Clean(path)
		}
	}

	if err := c.resolveOrigin(); err != nil {
		return c, err
	}

	c.EnvAllow, c.Env = slices.Clone(c.EnvAllow), maps.Clone(c.Env)
	for _, name := range slices.AppendSeq(slices.Clone(c.EnvAllow), maps.Keys(c.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return c, fmt.Errorf("the sandbox variable %q needs a name that is not empty and has no '='", name)
		}
	}
	return c, nil
}

// downloads reports whether commands have a way to download packages.
func (c Config) downloads() bool { return c.Network || c.Proxied }

// folders lists the workspace and the added folders, each once.
func (c Config) folders() []string {
	folders := append([]string{c.Workspace}, c.Added...)
	slices.Sort(folders)
	return slices.Compact(folders)
}

// writable lists the real paths that the config lets commands change.
func (c Config) writable() []string {
	paths := c.folders()
	for _, path := range c.Writable {
		paths = append(paths, realpath.Of(path))
	}
	return paths
}

// trusted reports whether no sandboxed command can have chosen what path leads to.
func (s *Sandbox) trusted(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	writable := append(s.config.writable(), s.config.project())
	for dir := filepath.Clean(path); dir != "/"; dir = filepath.Dir(dir) {
		if realpath.Within(realpath.Of(dir), writable...) {
			return false
		}
	}
	return true
}

// exists reports whether a path leads to anything.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
