package coder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// AttemptsWorkflow is the name of the workflow that makes several attempts at a task, and applies one.
const AttemptsWorkflow = "astralis-attempts"

// TypeAttemptApplied is the type of an [AttemptApplied] in a journal.
const TypeAttemptApplied journal.Type = "attempt_applied"

// AttemptApplied says that the changes which its step goes on to record were first made by an attempt.
type AttemptApplied struct {
	// RunID is that of the attempt, and Journal the absolute path of its journal.
	RunID   string `json:"runId"`
	Journal string `json:"journal"`
}

// EventType implements [journal.Payload].
func (AttemptApplied) EventType() journal.Type { return TypeAttemptApplied }

// CanConfineAttempts returns why an attempt with this agent's options could reach
// beyond its copy of the workspace, or nil.
func (c *Coder) CanConfineAttempts() error {
	switch {
	case c.Permissions().Unbound:
		return errors.New("in mode unbound, an attempt could change your own files: choose another mode")
	case len(c.addedFolders()) > 0:
		return errors.New("attempts would share the folders of --add-dir, and undo each other's work there: leave that flag out")
	case c.sandboxProblem() != nil:
		return fmt.Errorf("attempts need the sandbox, which keeps them from your own files: %w", c.sandboxProblem())
	}
	return nil
}

// Options returns those that the agent was made with.
func (c *Coder) Options() Options {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.opts
}

// Oversee completes the options of a run that has no agent step, but quotes a task and runs this
// agent's check. It also returns the function that takes the workspace's secrets out of text.
func (c *Coder) Oversee(ctx context.Context, task string, opts astralis.Options) (_ astralis.Options, hide func(string) string) {
	opts = c.prepare(opts)
	c.awaitSecrets(ctx, c.Instructions(), task)
	opts.Cwd = c.workspace
	return opts, c.secrets.Set().Text
}

const staysInSandbox = "you are working in a copy of the project, so no command may leave the sandbox; say at the end what is left to do"

// project returns the folder that the workspace stands for, which is usually itself.
func (c *Coder) project() string { return cmp.Or(c.opts.Origin, c.workspace) }

// inProject returns the path that one in the workspace stands for.
func (c *Coder) inProject(path string) string {
	if !realpath.Within(path, c.workspace) {
		return path
	}
	return c.project() + strings.TrimPrefix(path, c.workspace)
}
