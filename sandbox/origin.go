package sandbox

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// resolveOrigin checks Origin, and has the paths that c names in it mean those of the copy.
func (c *Config) resolveOrigin() error {
	if c.Origin == "" {
		return nil
	}
	c.Origin = realpath.Of(filepath.Clean(c.Origin))
	overlaps := realpath.Within(c.Workspace, c.Origin) || realpath.Within(c.Origin, c.Workspace)
	if !filepath.IsAbs(c.Origin) || !dirs.IsFolder(c.Origin) || overlaps {
		return fmt.Errorf("the sandbox's origin %s must be an existing folder, apart from the workspace", c.Origin)
	}
	for _, paths := range [][]string{c.ReadOnly, c.Writable} {
		for i, path := range paths {
			if resolved := realpath.Of(path); realpath.Within(resolved, c.Origin) {
				paths[i] = c.Workspace + strings.TrimPrefix(resolved, c.Origin)
			}
		}
	}
	return nil
}

// project returns the folder that the workspace stands for, which is usually itself.
func (c Config) project() string { return cmp.Or(c.Origin, c.Workspace) }

// Dir returns the path at which commands start, and find the workspace.
func (c Config) Dir() string {
	if runtime.GOOS != "linux" {
		return c.Workspace
	}
	return c.project()
}

// mountOverOrigin takes rules that are in order, and adds those that put the workspace in the
// place of its origin, with every rule that it has. The origin's git folder stays, read-only.
func (c Config) mountOverOrigin(rules []rule) []rule {
	if c.Origin == "" {
		return rules
	}
	mounts := []rule{{path: c.Origin, access: accessTo(c.Workspace, rules), target: c.Workspace}}
	for _, r := range rules {
		if rest, inside := strings.CutPrefix(r.path, c.Workspace+"/"); inside {
			mounts = append(mounts, rule{path: filepath.Join(c.Origin, rest), access: r.access, target: r.source()})
		}
	}
	if gitDir := filepath.Join(c.Origin, ".git"); dirs.IsFolder(gitDir) && realpath.Of(gitDir) == gitDir {
		mounts = append(mounts, rule{path: gitDir, access: readOnly})
	}
	rules = slices.DeleteFunc(rules, func(r rule) bool { return realpath.Within(r.path, c.Origin) })
	return append(rules, mounts...)
}

// source returns what is mounted at a rule's path.
func (r rule) source() string { return cmp.Or(r.target, r.path) }
