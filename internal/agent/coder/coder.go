// Package coder is the coding agent: a built-in workflow with one agent step, over
// the same engine, loop and tools as any other. A task is one such step, and a
// chat is a series of them in one journal.
package coder

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/agent/secrets"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// Options set up the agent for one workspace.
type Options struct {
	// Shelf has the workspace as its Dir, and says where journals go.
	Shelf       runs.Shelf
	Permissions mode.Permissions
	// ShellByDefault says that the user did not choose Permissions.Shell. Commands
	// then ask if there is no sandbox, and so do the tools that run outside it.
	ShellByDefault bool
	Settings       settings.Settings
	// AddDirs are the real paths of folders that the user has opened besides the workspace.
	AddDirs []string
	// ShellTimeout is for a command that names none. The default is 120 seconds.
	ShellTimeout time.Duration
	Context      astralis.ContextLimits
	Reasoning    model.Reasoning
	// Temperature is nil to send none, and Repairs nil for [DefaultRepairs].
	Temperature *float64
	Repairs     *int

	MCPServers map[string]config.MCPServer
	// GivenServers come from an editor, which has filled in any variables. They
	// replace MCPServers of the same name.
	GivenServers map[string]mcp.Server
	// Extra are more tools, such as those of mods. Like MCP tools they follow the
	// permission for the shell, unless the settings allow them by name.
	Extra []tool.Tool
	// Only, if not nil, names the only tools to offer.
	Only []string
	// OneTask says that the agent is opened for a task that starts at once. Git is
	// then asked for its state while the sandbox is tried.
	OneTask bool
	// NoClosingReply lets a task work until its last call, for when nobody would read where it got to.
	NoClosingReply bool
	// NoInstructions leaves out AGENTS.md and skills.
	NoInstructions bool
	// Warn is told of what is wrong but need not stop the work.
	Warn func(error)
}

// A Coder is the agent, ready to work in a workspace.
type Coder struct {
	opts      Options
	workspace string
	runsDir   string
	journals  []string // its real path, if that is inside the workspace
	boxConfig sandbox.Config
	box       *sandbox.Sandbox
	noBox     error                    // why there is none
	gitState  func() *changes.GitState // its result is nil if git does not say in time
	secrets   *secrets.Finder
	servers   *mcp.Connection
	cuts      atomic.Int64 // of the context
	answering atomic.Bool  // a task was resumed with an answer, so its question must come again

	warnOfSandbox sync.Once

	mu          sync.Mutex
	permissions mode.Permissions
	byDefault   bool     // the option ShellByDefault, until the user chooses a mode
	commands    []string // that run unasked
}

// Open is [New] and then [Coder.Connect].
func Open(ctx context.Context, opts Options) (*Coder, error) {
	c, err := New(opts)
	if err != nil {
		return nil, err
	}
	if err := c.Connect(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// New prepares the agent, with no MCP server yet. Close it afterwards.
func New(opts Options) (*Coder, error) {
	c := &Coder{opts: opts, servers: new(mcp.Connection), commands: slices.Clone(opts.Settings.AllowCommands)}
	var err error
	if c.workspace, err = filepath.EvalSymlinks(opts.Shelf.Dir); err != nil {
		return nil, err
	}
	if c.runsDir, err = opts.Shelf.Tasks(); err != nil {
		return nil, err
	}
	if dir := c.realRunsDir(); strings.HasPrefix(dir, c.workspace+"/") {
		c.journals = []string{dir}
	}
	c.openSandbox()
	c.gitState = c.askGit
	if opts.OneTask {
		c.gitState = sync.OnceValue(c.askGit)
		go c.gitState()
	}
	if err := c.setFirstPermissions(); err != nil {
		return nil, err
	}
	c.secrets = secrets.Find(c.workspace, os.Environ(), c.foldersAround()...)
	return c, nil
}

// realRunsDir returns the real path of the folder that journals go to, which need not exist.
func (c *Coder) realRunsDir() string {
	dir, _ := filepath.Abs(c.runsDir) // the workspace is known, so the working folder is
	return dirs.Real(dir)
}

// foldersAround returns those outside the workspace whose files a command can read
// as a project's: the rest of the repository, and the added folders.
func (c *Coder) foldersAround() []string {
	folders := slices.Clone(c.boxConfig.Added)
	if root := repositoryRoot(c.workspace); root != c.workspace && sandbox.CheckAdded(root) == nil {
		folders = append(folders, root)
	}
	return folders
}

// Connect connects to the MCP servers, and warns of those that fail. Its error is that of ctx.
func (c *Coder) Connect(ctx context.Context) error {
	servers := map[string]mcp.Server{}
	for _, name := range slices.Sorted(maps.Keys(c.opts.MCPServers)) {
		s := c.opts.MCPServers[name]
		env, envSecrets, envErr := config.Expand(s.Env)
		headers, headerSecrets, headerErr := config.Expand(s.Headers)
		if err := cmp.Or(envErr, headerErr); err != nil {
			c.warn(fmt.Errorf("MCP server %s is left out: %w", name, err))
			continue
		}
		c.secrets.AddVariables(env) // these two have names for the markers
		c.secrets.AddHeaders(headers)
		c.secrets.Add(slices.Concat(envSecrets, headerSecrets)...)
		servers[name] = mcp.Server{Command: s.Command, Args: s.Args, Env: env, Dir: c.workspace, URL: s.URL, Headers: headers}
	}
	for name, s := range c.opts.GivenServers {
		c.secrets.AddVariables(s.Env)
		c.secrets.AddHeaders(s.Headers)
		s.Dir = c.workspace
		servers[name] = s
	}
	var err error
	if c.servers, err = mcp.Connect(ctx, servers); err != nil && ctx.Err() == nil {
		c.warn(err)
	}
	return ctx.Err()
}

// WarnTo replaces the option Warn, between two runs.
func (c *Coder) WarnTo(warn func(error)) { c.opts.Warn = warn }

func (c *Coder) warn(err error) {
	if c.opts.Warn != nil {
		c.opts.Warn(err)
	}
}

// Close ends the MCP servers and the work in the background.
func (c *Coder) Close() {
	c.secrets.Close()
	c.servers.Close()
}

// Workspace returns the real path of the workspace.
func (c *Coder) Workspace() string { return c.workspace }

// prepare completes the engine's options for a run of this agent.
func (c *Coder) prepare(opts astralis.Options) astralis.Options {
	c.secrets.BeforeTurn()
	c.secrets.Add(slices.Concat(opts.Provider.Secrets(), opts.Secrets)...)
	opts.Provider, opts.RunsDir = guarded{opts.Provider, c.secrets}, c.runsDir
	if audienceOf(opts) == unattended {
		opts.Approver = refuseUnasked
	}
	if opts.Approver != nil {
		opts.Approver = c.hidingNotes(opts.Approver)
	}
	opts.Observe(func(e journal.Event) {
		c.noteReplies(&e)
		if e.Type == journal.TypeContextCut {
			c.cuts.Add(1)
		}
	})
	return opts
}
