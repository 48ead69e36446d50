package eval

import (
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session/runs"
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

// Workflow returns the subject that a program is now, whatever becomes of its source.
func Workflow(ctx context.Context, program *launcher.Program) (Subject, error) {
	if err := program.Pin(ctx); err != nil {
		return Subject{}, err
	}
	hello, err := program.Describe(ctx)
	if err != nil {
		return Subject{}, err
	}
	version, err := program.Hash()
	return Subject{program: program, source: program.Source, version: version, input: hello.Input, output: hello.Output}, err
}

// Agent returns the coding agent, whose input is a task.
func Agent() Subject {
	return Subject{
		input:  []byte(`{"type":"object","properties":{"task":{"type":"string","minLength":1}},"required":["task"],"additionalProperties":false}`),
		output: []byte(`{"type":"string"}`),
	}
}

type agentInput struct {
	Task string `json:"task"`
}

// run starts a trial's run or, if it has begun, resumes it.
func (s Subject) run(ctx context.Context, t *trial, sandbox settings.Sandbox, opts astralis.Options) error {
	if s.program != nil {
		program := *s.program
		program.Dir = t.workspace
		if t.begun {
			return errorOf(program.Resume(ctx, t.Journal, opts))
		}
		return errorOf(program.Run(ctx, t.input.Input, opts))
	}

	// It gets the sandbox that the user has set up, but none of their other tools.
	agent, err := coder.Open(ctx, coder.Options{
		Shelf:          runs.Shelf{Dir: t.workspace, RunsDir: opts.RunsDir},
		Permissions:    mode.Sandboxed.Permissions(),
		Settings:       settings.Settings{Sandbox: sandbox},
		NoClosingReply: true,
	})
	if err != nil {
		return err
	}
	defer agent.Close()
	if t.begun {
		return errorOf(agent.Resume(ctx, t.Journal, opts))
	}
	var input agentInput
	if err := jsonx.Unmarshal(t.input.Input, &input); err != nil {
		return err
	}
	return errorOf(agent.Task(ctx, input.Task, nil, opts))
}

// errorOf drops a result, since all that it says is read from the journal.
func errorOf(_ launcher.Result, err error) error { return err }
