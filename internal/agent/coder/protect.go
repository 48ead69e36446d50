package coder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// This file keeps the tools and the commands from changing the paths that the user has protected.

const (
	// maxProtected bounds the paths, since each is a mount in every command's sandbox.
	maxProtected = 500
	// maxProtectedNamed is how many of them the model is told of.
	maxProtectedNamed = 20

	protectedReason = "the user has made it read-only for this task"
)

// protection has the protected paths. They change only while no task or turn is running.
type protection struct {
	// given are relative to the workspace, so that they hold in a copy of it.
	given []string
	// real has where each of those leads.
	real []string
}

// protect applies the option Protect.
func (c *Coder) protect() error {
	var names []string
	for _, pattern := range c.opts.Protect {
		matches, err := matchIn(c.project(), pattern)
		if err != nil {
			return fmt.Errorf("--protect %s: %w", pattern, err)
		}
		names = append(names, matches...)
	}
	c.protection.add(c.workspace, names)
	if n := len(c.protection.given); n > maxProtected {
		return fmt.Errorf("--protect names %d paths, and the most is %d: name their folders instead", n, maxProtected)
	}
	if names != nil && c.hasNoSandbox() {
		c.warn(errors.New("with no sandbox, --protect holds only for the tools edit and write, and a command can still change those paths"))
	}
	return nil
}

// matchIn returns the paths that a path or a glob names, relative to the workspace.
func matchIn(workspace, pattern string) ([]string, error) {
	name := filepath.Clean(pattern)
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(workspace, realpath.Of(name)) // both are absolute
	}
	if pattern == "" || name == "." || !filepath.IsLocal(name) {
		return nil, errors.New("it must be a file or a folder inside the workspace; for all of that, use --mode read-only")
	}
	if _, err := os.Stat(filepath.Join(workspace, name)); err == nil {
		return []string{name}, nil
	}
	matches, err := doublestar.Glob(os.DirFS(workspace), filepath.ToSlash(name), doublestar.WithNoFollow())
	if err == nil && len(matches) == 0 {
		err = errors.New("there is no such file or folder; a glob needs **/ to look in every folder")
	}
	return matches, err
}

// add protects paths that are relative to the workspace.
func (p *protection) add(workspace string, names []string) {
	for _, name := range names {
		if filepath.IsLocal(name) && !slices.Contains(p.given, name) {
			p.given = append(p.given, name)
			p.real = append(p.real, realpath.Of(filepath.Join(workspace, name)))
		}
	}
}

func (p *protection) names() []string { return slices.Clone(p.given) }

// leadsThrough reports whether a protected path lies beneath a relative one, which may be a link that no lock can hold.
func (p *protection) leadsThrough(path string) bool {
	return slices.ContainsFunc(p.given, func(name string) bool { return mayLieIn(name, path) })
}

// isProtected reports whether a path, which is absolute or relative to the workspace, lies in a protected one.
func (c *Coder) isProtected(path string) bool {
	if filepath.IsAbs(path) {
		return mayLieIn(path, c.protection.real...)
	}
	return mayLieIn(filepath.Clean(path), c.protection.given...) || mayLieIn(filepath.Join(c.workspace, path), c.protection.real...)
}

// locks returns those that keep a command from the paths.
func (p *protection) locks() (locks []sandbox.Lock) {
	for _, path := range p.real {
		if _, err := os.Lstat(path); err == nil {
			locks = append(locks, sandbox.Lock{Path: path, Reason: protectedReason, Fixed: true})
		}
	}
	return locks
}

// protectedRule judges a call that changes a file.
func (c *Coder) protectedRule(r tool.Request) tool.Decision {
	if c.isProtected(r.Path) {
		return refuseProtected()
	}
	return tool.Allow()
}

func refuseProtected() tool.Decision {
	return tool.Refuse(protectedReason + "; do not try another way, and if it has to change, tell the user")
}

// protectedPrompt tells a model of the paths.
func protectedPrompt(names []string) string {
	list := strings.Join(names[:min(len(names), maxProtectedNamed)], ", ")
	if more := len(names) - maxProtectedNamed; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return "The user has made these paths read-only, for tools and commands alike: " + list
}
