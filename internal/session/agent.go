package session

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/journal"
)

// NewAgent prepares the coding agent to work in the session's folder, with no MCP
// server yet. Close it afterwards.
func (s Session) NewAgent(opts coder.Options) (*coder.Coder, error) {
	opts.Shelf = s.Catalog
	return coder.New(opts)
}

// OpenAgent is NewAgent, and also connects to the MCP servers.
func (s Session) OpenAgent(ctx context.Context, opts coder.Options) (*coder.Coder, error) {
	agent, err := s.NewAgent(opts)
	if err != nil {
		return nil, err
	}
	if err := agent.Connect(ctx); err != nil {
		agent.Close()
		return nil, err
	}
	return agent, nil
}

// StartTask has an agent of this session do a task, as a new run of the user's own, and
// returns when that stops. Schema, if not nil, is that of the result.
func (s Session) StartTask(ctx context.Context, agent *coder.Coder, task string, schema json.RawMessage, opts astralis.Options) (Result, error) {
	runsDir, err := s.Tasks()
	if err != nil {
		return Result{}, err
	}
	opts.RunID = cmp.Or(opts.RunID, journal.NewID())
	markOwn(runsDir, opts.RunID, "")
	return agent.Task(ctx, task, schema, opts)
}

// ResumeTask has an agent of this session continue the task at path. If the journal is
// not the user's own, no answer in it counts.
func (s Session) ResumeTask(ctx context.Context, agent *coder.Coder, path string, opts astralis.Options) (Result, error) {
	if err := vetTask(path, &opts.Choices); err != nil {
		return Result{}, err
	}
	return agent.Resume(ctx, path, opts)
}
