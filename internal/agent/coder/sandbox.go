package coder

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/sandbox"
)

// SandboxConfig returns the sandbox that the settings ask for.
func SandboxConfig(workspace string, s settings.Sandbox) sandbox.Config {
	c := sandbox.Config{Workspace: workspace, Network: s.Network, Proxied: true, ReadOnly: s.ReadOnly, Writable: s.Writable, Env: map[string]string{}}
	for _, variable := range s.Env {
		if name, value, given := strings.Cut(variable, "="); given {
			c.Env[name] = value
		} else {
			c.EnvAllow = append(c.EnvAllow, name)
		}
	}
	return c
}

// openSandbox sets up the sandbox, and starts no process. It warns of each added
// folder that commands can't be given.
func (c *Coder) openSandbox() {
	config := SandboxConfig(c.workspace, c.opts.Settings.Sandbox)
	config.Origin = c.opts.Origin
	for _, dir := range c.addedFolders() {
		if err := dirs.CheckAdded(dir); err != nil {
			c.warn(err)
			continue
		}
		config.Added = append(config.Added, dir)
	}
	config.Shared = c.guide.skillFolders
	// No command may rewrite a journal. Astralis's own folders are hidden already.
	writable := append([]string{c.workspace}, config.Added...)
	exposed := realpath.Within(filepath.Dir(c.runsDir), writable...) && !realpath.Within(c.runsDir, dirs.Own()...)
	if exposed && os.MkdirAll(c.runsDir, 0o700) == nil { // the run reports a failure
		config.ReadOnly = append(slices.Clip(config.ReadOnly), c.runsDir)
	}
	c.boxConfig = config
	c.box, c.boxErr = sandbox.New(config)
	c.world = sandbox.NewWorld(c.box)
	c.network = c.newNetwork()
}

// addedFolders returns the folders that the user has opened outside the workspace, each once.
func (c *Coder) addedFolders() []string {
	folders := slices.Compact(slices.Sorted(slices.Values(c.opts.AddDirs)))
	return slices.DeleteFunc(folders, func(dir string) bool { return realpath.Within(dir, c.workspace) })
}

// sandboxProblem returns why commands can't be contained, or nil.
func (c *Coder) sandboxProblem() error {
	if c.boxErr != nil {
		return c.boxErr
	}
	return c.box.Check()
}

// hasNoSandbox reports whether every command runs outside the sandbox.
func (c *Coder) hasNoSandbox() bool { return c.Permissions().Unbound || c.sandboxProblem() != nil }
