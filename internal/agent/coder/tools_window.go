package coder

import (
	"context"
	"slices"

	"github.com/astralis-go/astralis"
)

// smallWindow is the number of tokens below which a model is offered only the core tools.
const smallWindow = 32_000

// beyondCore names the other built-in tools.
var beyondCore = []string{agentTool, fetchTool, "todo"}

// fitted returns the named tools, less those that the window of a run's model is too small for.
// Tools that the user has asked for by name stay.
func (c *Coder) fitted(ctx context.Context, opts astralis.Options, names []string) []string {
	if c.opts.Only != nil || c.window(ctx, opts) >= smallWindow {
		return names
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(beyondCore, name) })
}
