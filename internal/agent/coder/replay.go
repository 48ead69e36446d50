package coder

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/tool"
)

// Replay replays a task. It needs no workspace, since no tool is called.
func Replay(ctx context.Context, path string) (Result, error) {
	return astralis.Define(TaskWorkflow, func(ctx context.Context, brief Brief) (json.RawMessage, error) {
		// The engine gives the built-in ones the definitions that are on record.
		offered := brief.offeredBuiltins()
		set, err := idleSet(slices.Concat(offered, asDefined(brief.Tools, nil)))
		if err != nil {
			return nil, err
		}
		return brief.run(ctx, taskStep, astralis.Loop{Tools: set, MaxTurns: math.MaxInt})
	}).Replay(ctx, path)
}

// idleSet returns a set that offers the tools, and refuses every call.
func idleSet(tools []tool.Tool) (*tool.Set, error) {
	refuse := tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Refuse("this is a replay") })
	policy := tool.Policy{}
	for _, t := range tools {
		policy[t.Name] = tool.All(refuse, tool.PathRule{Root: "/", Allow: []string{"**"}}) // a file tool must have one
	}
	return tool.NewSet(policy, tools...)
}
