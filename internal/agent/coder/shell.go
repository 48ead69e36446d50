package coder

import (
	"context"
	"fmt"

	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// bash returns the tool that runs the commands of one task or turn.
func (c *Coder) bash(recorder *changeRecorder, jobs *tool.Jobs) tool.Tool {
	bash := tool.AgentBash(c.workspace, c.box, tool.AgentBashOptions{
		BashOptions: tool.BashOptions{Timeout: c.opts.ShellTimeout},
		Tmp:         c.world.Tmp,
		Outside:     c.hasNoSandbox,
		Jobs:        jobs,
		Prepare: func(ctx context.Context, launch *tool.Launch) error {
			c.confine(launch, recorder, c.runsReadOnly(ctx))
			return c.network.connect(ctx, launch)
		},
	})
	return c.git.recording(bash)
}

// confine gives a command its place in the sandbox, and its rights to files and to git there.
func (c *Coder) confine(launch *tool.Launch, recorder *changeRecorder, readOnly bool) {
	// Where it runs.
	launch.Run = c.runInWorld
	launch.Publish = c.publisher()

	// What it may change in the folders.
	launch.Command.ReadOnly = readOnly
	if !readOnly {
		launch.Command.Locks = append(recorder.locks(), c.protection.locks()...)
		launch.Command.HoldsNoRepository = recorder.holdsNoRepository()
	}

	// What it may do to the repository.
	c.prepareGit(launch)
}

// runInWorld runs a command, and tells the user of what has been set aside, which may be theirs.
func (c *Coder) runInWorld(ctx context.Context, command sandbox.Command) (sandbox.Exit, error) {
	exit, err := c.world.Run(ctx, command)
	for _, name := range exit.SetAside {
		c.warn(fmt.Errorf("a protected name appeared while a command or a job was running, and is now %q; "+
			"if you made it, give it its name back once no job is running", name))
	}
	return exit, err
}
