package astralis_test

import (
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/tool"
)

type Job struct {
	Prompt string `json:"prompt"`
}

// researchTool returns a tool that gives each job to an agent of its own, which has the given tools.
func researchTool(tools *tool.Set) (*tool.Set, error) {
	research := tool.Func("research", "Have one question looked into.", func(ctx context.Context, job Job) (string, error) {
		return astralis.Agent[string](ctx, "researcher", astralis.Ask{Prompt: job.Prompt}, astralis.Loop{Tools: tools, MaxTurns: 10})
	})
	research.Repeatable = true                                     // a resumed run enters the call again
	research.Parallel = func(json.RawMessage) bool { return true } // the calls of one reply overlap
	return tool.NewSet(tool.Policy{"research": tool.Unrestricted{}}, research)
}

// An agent can give jobs to sub-agents, which work at the same time and return only their answers.
func ExampleAgent_subAgents() {
	script := astralistest.Script{
		"lead": {
			astralistest.Together(
				astralistest.Call("research", Job{Prompt: "Where is order A1?"}),
				astralistest.Call("research", Job{Prompt: "Where is order B2?"}),
			),
			astralistest.Answer("Both have shipped."),
		},
		"researcher": {astralistest.Answer("It has shipped.")},
	}
	demonstrate(script, func(ctx context.Context) (string, error) {
		orders, err := orderTools()
		if err != nil {
			return "", err
		}
		research, err := researchTool(orders)
		if err != nil {
			return "", err
		}
		return astralis.Agent[string](ctx, "lead", astralis.Ask{Prompt: "Where are A1 and B2?"}, astralis.Loop{Tools: research, MaxTurns: 5})
	})
	// Output: Both have shipped.
}
