package session

import (
	"cmp"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session/setup"
)

// EngineChoices are the user's for any run that calls a model. Each outranks the
// config, and a zero leaves the matter to that.
type EngineChoices struct {
	// Options has the model, the budget, the stall timeout and the agent depth.
	astralis.Options
	// Retries is nil if the user has not chosen, since a zero is a choice.
	Retries *int
	// Observability is "on" or "off", or empty to follow the user's setting.
	Observability string
}

// WorkflowOptions returns the engine's options for a new run of a workflow.
func (s Session) WorkflowOptions(env *setup.Env) astralis.Options {
	opts := s.Engine.Options
	opts.Provider = env.Router
	opts.Budget = opts.Budget.Or(env.Config.Budget)
	opts.Retries = *cmp.Or(s.Engine.Retries, &env.Config.Retries)
	opts.OnEvent = s.observer(env, s.Engine.Observability)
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
	Read, Write, Shell mode.Permission
	// Options has the added folders, the shell's timeout, and what shapes the requests.
	coder.Options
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

	opts := s.Agent.Options
	opts.Permissions = permissions
	opts.ShellByDefault = chosen == "" && s.Agent.Shell == ""
	opts.Settings = env.Settings
	opts.Settings.Hooks = env.Settings.Hooks.With(env.Config.Hooks)
	opts.MCPServers = env.Config.MCPServers
	opts.Warn = func(err error) { s.note("warning: %v", err) }
	return opts
}
