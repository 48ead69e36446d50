// Package coder is the coding agent: a built-in workflow with one agent step, over
// the same engine, loop and tools as any other. A task is one such step, and a
// chat is a series of them in one journal. The caller says where journals go.
//
//   - Running: task.go and chat.go; history.go is a chat's tree of turns.
//   - Plan mode: planning.go. unsent.go keeps the messages that wait for the model.
//   - What the model is told: brief.go, prompt.go and instructions.go.
//   - What it can call: tools.go, and sandbox.go for its commands.
//   - Its MCP servers, their tools and their questions: servers*.go.
//   - Its sub-agents: subagents*.go.
//   - What runs in the background: jobs.go, and jobs_changes.go for its undo.
//   - The user's hooks: hooks*.go. The user's own commands in a chat: chat_command.go.
//   - The user's check: check*.go, and protect.go for the paths that are read-only.
//   - Which hosts a command may reach: network*.go.
//   - Whether a call is allowed, asked about or refused: permissions*.go.
//     grants.go has what "always" keeps, and remedy.go the flags that would have spared a question.
//   - Its right to write to git, and what it did there: git*.go.
//   - What it may not overwrite or be shown: seen.go and secrets.go.
//   - What it adds to a journal: events.go; recorder.go keeps what package undo needs.
//   - Working in a copy of the project, as one of several attempts: attempts.go.
//   - Replaying a task or a chat: replay.go.
package coder

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/agent/secrets"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/watch"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// Options set up the agent for one workspace.
type Options struct {
	// Workspace is the folder to work in, and RunsDir the one for journals, which no
	// tool may change. Both are absolute.
	Workspace, RunsDir string
	// Origin, if set, is the real path of the project that Workspace is a copy of. The agent
	// goes by that one's instructions, grants and repository, and can't change it.
	Origin      string
	Permissions mode.Permissions
	// ShellByDefault says that the user did not choose Permissions.Shell. Commands
	// then ask if there is no sandbox, and so do the tools that run outside it.
	ShellByDefault bool
	Settings       settings.Settings
	// NoInspecting leaves mode read-only with no shell.
	NoInspecting bool
	// Grants are those of the flags, besides the ones in Settings.
	Grants settings.Grants
	// AddDirs are the real paths of folders that the user has opened besides the workspace.
	AddDirs []string
	// Check must pass before a task or a turn is done.
	Check check.Options
	// Protect has paths and globs in the workspace, which no tool or command may change.
	Protect []string
	// ShellTimeout, unless it is zero, ends a command that names no timeout.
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
	// NoInstructions leaves out all files of instructions, skills and commands.
	NoInstructions bool
	// Warn is told of what is wrong but need not stop the work.
	Warn func(error)
}

// A Coder is the agent, ready to work in a workspace.
type Coder struct {
	opts Options
	// workspace and runsDir are real paths.
	workspace, runsDir string
	// gitState returns nil if git does not answer in time.
	gitState func() *changes.GitState
	guide    guidance
	secrets  *secrets.Finder
	trackers trackers
	watcher  watch.Watcher // serves both of those
	servers  servers

	protection protection

	boxConfig sandbox.Config
	box       *sandbox.Sandbox
	boxErr    error // why box is nil
	// world is that of the task or the conversation.
	world   *sandbox.World
	jobs    *background
	git     gitWork
	network *network
	hookLog hookLog
	// warnOfSandbox keeps the warning that there is no sandbox from being repeated.
	warnOfSandbox sync.Once
	// warning is held around each use of the option Warn.
	warning sync.Mutex

	mu             sync.Mutex
	permissions    mode.Permissions
	shellByDefault bool // the option, until the user chooses a mode
	grants         settings.Grants
	holds          int // how many turns hold the agent read-only, whatever the user's mode
}

// New prepares the agent, with no MCP server yet. Close it afterwards.
func New(opts Options) (*Coder, error) {
	if err := checkHooks(opts.Settings.Hooks); err != nil {
		return nil, err
	}
	c := &Coder{opts: opts, jobs: newBackground(), servers: servers{conn: new(mcp.Connection)}}
	var err error
	if c.workspace, err = filepath.EvalSymlinks(opts.Workspace); err != nil { // it must exist
		return nil, err
	}
	c.runsDir = realpath.Of(opts.RunsDir)
	c.grants = c.firstGrants()
	c.openGuidance()
	c.openSandbox()
	c.gitState = c.askGit
	if opts.OneTask {
		c.gitState = sync.OnceValue(c.askGit)
		go c.gitState()
	}
	if err := c.setFirstPermissions(); err != nil {
		return nil, err
	}
	if err := c.SetCheck(opts.Check.Command); err != nil {
		return nil, err
	}
	if err := c.protect(); err != nil {
		return nil, err
	}
	c.secrets = secrets.Find(c.workspace, os.Environ(), &c.watcher, c.foldersAround()...)
	return c, nil
}

// foldersAround returns those outside the workspace whose files a command can read
// as a project's: the rest of the repository, the added folders and the user's skills.
func (c *Coder) foldersAround() []string {
	folders := slices.Clone(c.boxConfig.Added)
	for _, path := range c.guide.skillFolders {
		folders = append(folders, realpath.Of(path))
	}
	if root := dirs.Repository(c.project()); root != c.project() && dirs.CheckAdded(root) == nil {
		folders = append(folders, root)
	} else if c.opts.Origin != "" { // a command finds its git config, and what its links lead to
		folders = append(folders, c.opts.Origin)
	}
	return folders
}

// WarnTo replaces the option Warn.
func (c *Coder) WarnTo(warn func(error)) {
	c.warning.Lock()
	defer c.warning.Unlock()
	c.opts.Warn = warn
}

func (c *Coder) warn(err error) {
	c.warning.Lock()
	defer c.warning.Unlock()
	if c.opts.Warn != nil {
		c.opts.Warn(err)
	}
}

// Close ends the jobs, the MCP servers and the work in the background.
func (c *Coder) Close() {
	c.jobs.Close()
	c.network.close()
	c.world.Close()
	c.trackers.close()
	c.secrets.Close()
	c.watcher.Close()
	c.servers.close()
}

// Workspace returns the real path of the workspace.
func (c *Coder) Workspace() string { return c.workspace }

// prepare completes the engine's options for a run of this agent: the workspace's
// secrets are redacted, and with nobody to ask each question gets a no.
func (c *Coder) prepare(opts astralis.Options) astralis.Options {
	c.secrets.BeforeTurn()
	c.noteTokens()
	c.secrets.Add(slices.Concat(opts.Provider.Secrets(), opts.Secrets)...)
	opts.Provider = redactingProvider{opts.Provider, c.secrets}
	c.network.setAudience(audienceOf(opts))
	opts.Observe(c.network.noteRequest)
	if audienceOf(opts) == unattended {
		opts.Approver = refuseUnasked
	}
	if approve := opts.Approver; approve != nil {
		opts.Approver = func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
			decision, err := approve(ctx, q)
			return c.hideNote(ctx, decision), err
		}
	}
	opts.Observe(func(e journal.Event) { c.noteReplies(&e) })
	c.hookLog.follow(&opts)
	return opts
}
