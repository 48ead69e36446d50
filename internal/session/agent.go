package session

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

// NewAgent prepares the coding agent to work in the session's folder, with no MCP
// server yet. Close it afterwards.
func (s Session) NewAgent(opts coder.Options) (*coder.Coder, error) {
	runsDir, err := s.Tasks()
	if err != nil {
		return nil, err
	}
	opts.Workspace = s.Dir
	opts.RunsDir = s.Abs(runsDir)
	return coder.New(opts)
}

// OpenAgent is NewAgent, and also starts the MCP servers in the background.
func (s Session) OpenAgent(opts coder.Options) (*coder.Coder, error) {
	agent, err := s.NewAgent(opts)
	if err != nil {
		return nil, err
	}
	agent.StartServers()
	if opts.OneTask && s.Note != nil {
		for _, news := range agent.Instructions().News() {
			s.note("note: %s", news)
		}
	}
	return agent, nil
}

// StartTask has an agent of this session do a task, as a new run of the user's own, and
// returns when that stops. Schema, if not nil, is that of the result.
func (s Session) StartTask(ctx context.Context, agent *coder.Coder, task string, schema json.RawMessage, opts astralis.Options) (_ Result, err error) {
	opts.RunsDir, opts.RunID, err = s.newAgentRun(opts.RunID)
	if err != nil {
		return Result{}, err
	}
	return agent.Task(ctx, task, schema, opts)
}

// newAgentRun says where the journal of a new task, chat or undo goes, and marks that
// as the user's own. If id is empty, it makes one.
func (s Session) newAgentRun(id string) (runsDir, runID string, err error) {
	runsDir, err = s.Tasks()
	if err != nil {
		return "", "", err
	}
	runID = cmp.Or(id, journal.NewID())
	runs.MarkOwn(runsDir, runID, "")
	_ = s.Register() // then undo's copies can't be written either, which each call reports
	return runsDir, runID, nil
}

// openAgentRun locks the journal of a task or a chat, to go on with it.
func (s Session) openAgentRun(path string) (*journal.Writer, *journal.Run, error) {
	_ = s.Register() // as for a new run
	return journal.Open(path)
}

// ResumeTask has an agent of this session continue the task at path. If the journal is
// not the user's own, no answer in it counts.
func (s Session) ResumeTask(ctx context.Context, agent *coder.Coder, path string, opts astralis.Options) (_ Result, err error) {
	if opts.Journal, opts.Past, err = s.openAgentRun(path); err != nil {
		return Result{}, err
	}
	defer opts.Journal.Close()
	if err := vetTask(opts.Past, path, &opts.Choices); err != nil {
		return Result{}, err
	}
	return agent.Resume(ctx, opts)
}
