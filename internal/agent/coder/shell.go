package coder

import (
	"context"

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
			return c.prepareLaunch(ctx, launch, recorder)
		},
	})
	return c.git.recording(bash)
}

// prepareLaunch gives a command its place in the sandbox, and its rights there.
func (c *Coder) prepareLaunch(ctx context.Context, launch *tool.Launch, recorder *changeRecorder) error {
	// Where it runs.
	launch.Run = c.world.Run
	launch.Publish = c.publisher()

	// What it may change in the folders.
	launch.Command.ReadOnly = c.runsReadOnly(ctx)
	if !launch.Command.ReadOnly {
		launch.Command.Locks = recorder.locks()
		launch.Command.HoldsNoRepository = recorder.holdsNoRepository()
	}

	// What it may do to the repository.
	c.prepareGit(launch)

	// Which hosts it may reach.
	c.network.connect(launch)

	return nil
}
