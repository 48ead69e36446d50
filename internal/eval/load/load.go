// Package load makes the plan of an evaluation for the astralis command, whose
// subject is a workflow's program or the coding agent.
package load

import (
	"context"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/eval"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/sandbox"
)

// Subject sets a plan's Subject, Options and Sandbox. Workflow is the path of the code
// to build, or empty for the coding agent. A case with no folder runs in the session's.
func Subject(ctx context.Context, p *eval.Plan, s session.Session, workflow string) error {
	if workflow == "" {
		return loadAgent(p, s)
	}
	return loadWorkflow(ctx, p, s, workflow)
}

func loadAgent(p *eval.Plan, s session.Session) error {
	env, err := s.Setup()
	if err != nil {
		return err
	}
	p.Subject = agentSubject(s, env.Settings.Sandbox)
	p.Sandbox = confinement(env.Settings.Sandbox)
	p.Options = s.TurnOptions(env)
	p.Options.RunsDir, err = s.Tasks()
	return err
}

// loadWorkflow takes the program as it is now, whatever becomes of its source.
func loadWorkflow(ctx context.Context, p *eval.Plan, s session.Session, source string) error {
	env, program, err := s.OpenWorkflow(ctx, source)
	if err != nil {
		return err
	}
	if err := program.Pin(ctx); err != nil {
		return err
	}
	hello, err := program.Describe(ctx)
	if err != nil {
		return err
	}
	p.Sandbox = confinement(env.Settings.Sandbox)
	p.Options = s.WorkflowOptions(env)
	p.Options.RunsDir = s.Workflows()
	p.Subject = eval.Subject{Source: program.Source, Input: hello.Input, Output: hello.Output}
	p.Subject.Run = func(ctx context.Context, a eval.Attempt) (err error) {
		if a.Resume != "" {
			_, err = sessionFor(s, a).ResumeWorkflow(ctx, program, a.Resume, a.Options)
		} else {
			_, err = sessionFor(s, a).StartWorkflow(ctx, program, a.Input, a.Options)
		}
		return err
	}
	p.Subject.Version, err = program.Hash()
	return err
}

func confinement(box settings.Sandbox) func(string) sandbox.Config {
	return func(workspace string) sandbox.Config { return coder.SandboxConfig(workspace, box) }
}

// sessionFor returns the session in which an attempt runs.
func sessionFor(s session.Session, a eval.Attempt) session.Session {
	s.RunsDir = a.Options.RunsDir
	if a.Workspace == "" {
		return s
	}
	return s.In(a.Workspace)
}

type agentInput struct {
	Task string `json:"task"`
}

// agentSubject returns the coding agent, whose input is a task.
func agentSubject(s session.Session, box settings.Sandbox) eval.Subject {
	return eval.Subject{
		Input:         []byte(`{"type":"object","properties":{"task":{"type":"string","minLength":1}},"required":["task"],"additionalProperties":false}`),
		Output:        []byte(`{"type":"string"}`),
		NeedsFolder:   true,
		MaxModelCalls: coder.DefaultModelCalls,
		Run:           func(ctx context.Context, a eval.Attempt) error { return runAgent(ctx, sessionFor(s, a), box, a) },
	}
}

// runAgent gives the agent the sandbox that the user has set up, but none of their other tools.
func runAgent(ctx context.Context, s session.Session, box settings.Sandbox, a eval.Attempt) error {
	agent, err := s.NewAgent(coder.Options{
		Permissions:    mode.Sandboxed.Permissions(),
		Settings:       settings.Settings{Sandbox: box},
		NoClosingReply: true,
	})
	if err != nil {
		return err
	}
	defer agent.Close()
	if a.Resume != "" {
		_, err := s.ResumeTask(ctx, agent, a.Resume, a.Options)
		return err
	}
	var input agentInput
	if err := jsonx.Unmarshal(a.Input, &input); err != nil {
		return err
	}
	_, err = s.StartTask(ctx, agent, input.Task, nil, a.Options)
	return err
}
