package coder

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// gitTopic is that of the question about git. A yes on record is known by it.
const gitTopic = "allow-git"

const gitQuestion = "Let commands write to git, for the rest of this task or conversation? " +
	"They can then commit and change branches, but not hooks or config, and your commits stay recoverable."

// gitWork is where the present task or conversation stands with git.
type gitWork struct {
	mu       sync.Mutex
	approved bool
	unsaid   changes.GitMoves // not yet in the journal
}

// follow goes by the answers in a run, which may be nil, and by those that come under opts.
// The ones that a fork has copied do not count.
func (g *gitWork) follow(run *journal.Run, opts *astralis.Options) {
	opts.Observe(g.observe)
	g.setApproved(false)
	if run == nil {
		return
	}
	for i, e := range run.Events {
		if fork := run.Start.Fork; fork == nil || i >= fork.Events {
			g.observe(*e)
		}
	}
}

// observe takes in a yes, and a resume that can't trust the answers before it.
func (g *gitWork) observe(e journal.Event) {
	switch e.Type {
	case journal.TypeApproval:
		if approval, _ := journal.Decode[journal.Approval](&e); approval.Approved && approval.Topic == gitTopic {
			g.setApproved(true)
		}
	case journal.TypeRunResumed:
		if resumed, _ := journal.Decode[journal.RunResumed](&e); resumed.AskAgain {
			g.setApproved(false)
		}
	}
}

func (g *gitWork) setApproved(approved bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.approved = approved
}

func (g *gitWork) isApproved() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.approved
}

// note takes in what a command did.
func (g *gitWork) note(exit sandbox.Exit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unsaid = g.unsaid.Then(changes.GitMoves{Moves: exit.Moved, Orphaned: exit.Orphaned})
}

// record journals the moves of the commands that have ended since it last did.
func (g *gitWork) record(ctx context.Context) error {
	g.mu.Lock()
	moves := g.unsaid
	g.unsaid = changes.GitMoves{}
	g.mu.Unlock()
	if moves.IsZero() {
		return nil
	}
	return astralis.Record(ctx, moves)
}

// recording returns a tool that journals those moves after each call.
func (g *gitWork) recording(t tool.Tool) tool.Tool {
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		result, err := t.Run(ctx, call)
		if recordErr := g.record(ctx); recordErr != nil {
			return result, recordErr
		}
		return result, err
	}
	return wrapped
}

// GitMovesIn returns the net effect of the steps' commands on HEAD and the refs.
func GitMovesIn(steps ...*journal.Step) (net changes.GitMoves) {
	for _, step := range steps {
		for _, e := range eventsOf(step) {
			if e.Type == changes.TypeGitMoves {
				moves, _ := journal.Decode[changes.GitMoves](e) // they are only shown
				net = net.Then(moves)
			}
		}
	}
	return net
}

// mayWriteGit reports whether commands have that right.
func (c *Coder) mayWriteGit() bool { return c.granted().AllowGit || c.git.isApproved() }

// gitRule asks for that right before the first command in the sandbox that needs it. All else
// about the command is for shellRule to judge.
func (c *Coder) gitRule(r tool.Request) tool.Decision {
	var args tool.BashArgs
	_ = jsonx.Unmarshal(r.Args, &args) // shellRule refuses what can't be read
	if c.mayWriteGit() || c.inspects() || args.LeaveSandbox != "" || c.hasNoSandbox() || !c.box.OffersGit() {
		return tool.Allow()
	}
	if slices.ContainsFunc(args.Unlock, c.isDotGit) || plainlyWritesGit(args.Command, c.workspace) {
		return tool.Ask(gitQuestion).About(gitTopic)
	}
	return tool.Allow()
}

// isDotGit reports whether a path in unlock stands for the workspace's repository.
func (c *Coder) isDotGit(path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.workspace, path)
	}
	dir, name := filepath.Split(filepath.Clean(path))
	return name == ".git" && slices.Contains([]string{c.workspace, dirs.Repository(c.workspace)}, filepath.Clean(dir))
}

// withoutDotGit returns a call's arguments with only locks left in Unlock.
func (c *Coder) withoutDotGit(args tool.BashArgs) tool.BashArgs {
	args.Unlock = slices.DeleteFunc(slices.Clone(args.Unlock), c.isDotGit)
	return args
}

// gitRemedy returns the flags under which a call that was asked about git would have been made.
func (c *Coder) gitRemedy(q journal.Question) []string {
	switch line := c.SandboxedCommand(q); {
	case line == "": // it takes off a lock too
		return []string{"--mode", string(mode.Unbound)}
	case c.Permissions().Shell == mode.AskFirst && !c.isAllowed(line):
		return []string{"--allow-git", "--mode", string(mode.Sandboxed)}
	}
	return []string{"--allow-git"}
}

// prepareGit lets a command write to git if it may, and has its result explain what git could not do.
func (c *Coder) prepareGit(launch *tool.Launch) {
	if launch.Command.ReadOnly {
		return
	}
	launch.Command.Git = c.mayWriteGit()
	run := launch.Run
	launch.Run = func(ctx context.Context, command sandbox.Command) (sandbox.Exit, error) {
		output := &gitComplaints{Writer: command.Stdout}
		command.Stdout, command.Stderr = output, output
		exit, err := run(ctx, command)
		c.git.note(exit)
		if note := c.gitNote(launch.Args, command, exit, output.last); note != "" {
			launch.Note(note)
		}
		return exit, err
	}
}
