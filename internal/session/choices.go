package session

import (
	"cmp"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/model"
)

// EngineChoices are the user's for any run that calls a model. Each outranks the
// config, and a zero leaves the matter to that.
type EngineChoices struct {
	Model         string
	Budget        astralis.Budget
	Retries       *int
	StallTimeout  time.Duration
	MaxAgentDepth int
	// Observability is "on" or "off", or empty to follow the user's setting.
	Observability string
}

// WorkflowOptions returns the engine's options for a new run of a workflow.
func (s Session) WorkflowOptions(env *setup.Env) astralis.Options {
	opts := env.RunOptions()
	opts.Model = s.Engine.Model
	opts.Budget = s.Engine.Budget.Or(opts.Budget)
	opts.StallTimeout = s.Engine.StallTimeout
	opts.MaxAgentDepth = s.Engine.MaxAgentDepth
	opts.OnEvent = s.observer(env, s.Engine.Observability)
	if s.Engine.Retries != nil {
		opts.Retries = *s.Engine.Retries
	}
	return opts
}

// TurnOptions is WorkflowOptions for a task, or a turn of a chat. Those retry by default.
func (s Session) TurnOptions(env *setup.Env) astralis.Options {
	opts := s.WorkflowOptions(env)
	if s.Engine.Retries == nil && !env.Config.RetriesGiven {
		opts.Retries = coder.DefaultRetries
	}
	return opts
}

// AgentChoices are the user's for the coding agent. A zero leaves the default.
type AgentChoices struct {
	Mode mode.Mode
	// These replace the mode's action for one kind of call.
	Read, Write, Shell mode.Action
	// AddDirs are the real paths of folders to open besides the workspace.
	AddDirs      []string
	ShellTimeout time.Duration

	// These are fixed when a task starts.
	Context     astralis.ContextLimits
	Reasoning   model.Reasoning
	Temperature *float64
	Repairs     *int
}

// AgentOptions returns the coding agent's options. Its permissions come from the
// user's choices and settings, and never from a project or a journal.
func (s Session) AgentOptions(env *setup.Env) coder.Options {
	chosen := cmp.Or(s.Agent.Mode, env.Settings.Mode)
	permissions := cmp.Or(chosen, mode.Sandboxed).Permissions()
	permissions.Read = cmp.Or(s.Agent.Read, permissions.Read)
	permissions.Write = cmp.Or(s.Agent.Write, permissions.Write)
	if chosen == "" && (permissions.Read != mode.Allow || permissions.Write != mode.Allow) {
		permissions.Shell = mode.AskFirst // a command could do what the user has just restricted
	}
	permissions.Shell = cmp.Or(s.Agent.Shell, permissions.Shell)
	return coder.Options{
		Permissions:    permissions,
		ShellByDefault: chosen == "" && s.Agent.Shell == "",
		Settings:       env.Settings,
		AddDirs:        s.Agent.AddDirs,
		ShellTimeout:   s.Agent.ShellTimeout,
		Context:        s.Agent.Context,
		Reasoning:      s.Agent.Reasoning,
		Temperature:    s.Agent.Temperature,
		Repairs:        s.Agent.Repairs,
		MCPServers:     env.Config.MCPServers,
		Warn:           func(err error) { s.note("warning: %v", err) },
	}
}
