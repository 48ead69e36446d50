package astralis

import (
	"context"
	"slices"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// Tool calls the named tool of a set, with no model. The arguments are any value
// that encodes as a JSON object. A refusal is a [*tool.PolicyError], and a tool
// that fails a [*ToolError].
func Tool(ctx context.Context, tools *tool.Set, name string, args any) (tool.Result, error) {
	return inStep(ctx, journal.KindTool, name, func(ctx context.Context, s *step) (result tool.Result, err error) {
		if names := toolNames(tools.Tools()); !slices.Contains(names, name) {
			return result, misconfigured("the set has no tool %q, only %q", name, names)
		}
		call := &toolCall{step: s, tools: tools, name: name}
		if call.args, err = toJSON("the arguments", args); err != nil {
			return result, err
		}
		outcome, err := call.perform(ctx)
		if err == nil && outcome.err != nil {
			err = blameContext(ctx, outcome.err)
		}
		if err != nil {
			s.cause = outcome.seq
			return result, err
		}
		recorded := outcome.result
		result = tool.Result{Text: recorded.Content.Text(), Details: recorded.Details, Structured: recorded.Structured}
		for _, b := range recorded.Content.Files() {
			if b.Type == model.PDF {
				result.PDFs = append(result.PDFs, model.File{Name: b.Name, MediaType: b.MediaType, Data: b.Data})
			} else {
				result.Images = append(result.Images, tool.Image{MediaType: b.MediaType, Data: b.Data})
			}
		}
		return result, nil
	})
}

func toolNames(tools []tool.Tool) (names []string) {
	for _, t := range tools {
		names = append(names, t.Name)
	}
	return names
}
