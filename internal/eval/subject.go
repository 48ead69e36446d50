package eval

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A Subject is what is evaluated: a workflow, or the coding agent.
type Subject struct {
	program       *launcher.Program // nil for the agent
	source        string
	version       string
	input, output json.RawMessage
}

// Load sets the plan's Subject, Cases, Options and Sandbox from its Session and Source.
// Workflow is the path of the code to build, or empty for the coding agent.
func (p *Plan) Load(ctx context.Context, workflow string) (err error) {
	if workflow == "" {
		err = p.loadAgent()
	} else {
		err = p.loadWorkflow(ctx, workflow)
	}
	if err != nil {
		return err
	}
	if p.Bundled {
		var leftOut []string
		p.Cases, leftOut, err = bundledCases(p.Subject)
		for _, why := range leftOut {
			if p.Session.Note != nil {
				p.Session.Note("left out: " + why)
			}
		}
		return err
	}
	if p.Cases, err = readCases(p.Source, p.Subject); err != nil {
		return err
	}
	p.Source, err = filepath.Abs(p.Source)
	return err
}

func (p *Plan) loadAgent() error {
	env, err := p.Session.Setup()
	if err != nil {
		return err
	}
	p.Subject = agentSubject()
	p.Sandbox = env.Settings.Sandbox
	p.Options = p.Session.TurnOptions(env)
	p.Options.RunsDir, err = p.Session.Tasks()
	return err
}

// loadWorkflow takes the program as it is now, whatever becomes of its source.
func (p *Plan) loadWorkflow(ctx context.Context, source string) error {
	env, program, err := p.Session.OpenWorkflow(ctx, source)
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
	p.Sandbox = env.Settings.Sandbox
	p.Options = p.Session.WorkflowOptions(env)
	p.Options.RunsDir = p.Session.Workflows()
	p.Subject = Subject{program: program, source: program.Source, input: hello.Input, output: hello.Output}
	p.Subject.version, err = program.Hash()
	return err
}

// agentSubject returns the coding agent, whose input is a task.
func agentSubject() Subject {
	return Subject{
		input:  []byte(`{"type":"object","properties":{"task":{"type":"string","minLength":1}},"required":["task"],"additionalProperties":false}`),
		output: []byte(`{"type":"string"}`),
	}
}

type agentInput struct {
	Task string `json:"task"`
}

// isAgent reports whether the subject is the coding agent.
func (s Subject) isAgent() bool { return s.program == nil }

// run starts a trial's run or, if it has begun, resumes it. How that went is read
// from the journal afterwards.
func (e *evaluation) run(ctx context.Context, t *trial, opts astralis.Options) (session.Result, error) {
	s := e.Session
	s.RunsDir = e.absDir
	if t.workspace != "" {
		s = s.In(t.workspace)
	}
	if !e.Subject.isAgent() {
		if t.begun {
			return s.ResumeWorkflow(ctx, e.Subject.program, t.Journal, opts)
		}
		return s.StartWorkflow(ctx, e.Subject.program, t.input.Input, opts)
	}

	// It gets the sandbox that the user has set up, but none of their other tools.
	agent, err := s.NewAgent(coder.Options{
		Permissions:    mode.Sandboxed.Permissions(),
		Settings:       settings.Settings{Sandbox: e.Sandbox},
		NoClosingReply: true,
	})
	if err != nil {
		return session.Result{}, err
	}
	defer agent.Close()
	if t.begun {
		return s.ResumeTask(ctx, agent, t.Journal, opts)
	}
	var input agentInput
	if err := jsonx.Unmarshal(t.input.Input, &input); err != nil {
		return session.Result{}, err
	}
	return s.StartTask(ctx, agent, input.Task, nil, opts)
}
