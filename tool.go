package astralis

import (
	"cmp"
	"context"
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// Tool calls the named tool of a set, with no model. The arguments are any value
// that encodes as a JSON object. A refusal is a [*tool.PolicyError], and a tool
// that fails a [*ToolError].
func Tool(ctx context.Context, tools *tool.Set, name string, args any) (tool.Result, error) {
	return inStep(ctx, journal.KindTool, name, func(ctx context.Context, s *step) (result tool.Result, err error) {
		var names []string
		for _, t := range tools.Tools() {
			names = append(names, t.Name)
		}
		if !slices.Contains(names, name) {
			return result, misconfigured("the set has no tool %q, only %q", name, names)
		}
		text, err := jsonx.Marshal(args)
		if err != nil {
			return result, misconfigured("the arguments can't be stored as JSON: %v", err)
		}
		outcome, err := (&toolCall{step: s, tools: tools, name: name, args: text, images: true}).perform(ctx)
		if err != nil || outcome.err != nil {
			s.cause = outcome.seq
			return result, cmp.Or(err, ctx.Err(), outcome.err)
		}
		result = tool.Result{Text: outcome.result.Content.Text(), Details: outcome.result.Details, Structured: outcome.result.Structured}
		for _, block := range outcome.result.Content {
			if block.Type == model.Image {
				result.Images = append(result.Images, tool.Image{MediaType: block.MediaType, Data: block.Data})
			}
		}
		return result, nil
	})
}
