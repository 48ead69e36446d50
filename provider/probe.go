package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/astralis-go/astralis/model"
)

// Probe finds out whether a model gives typed results. It calls try, which
// should run one small typed step on the provider that it is given. If that
// fails for a reason that structuredOutput could cure, it tries the other
// settings, to say which one to use.
func (r *Router) Probe(ctx context.Context, name string, try func(context.Context, model.Provider) error) Check {
	c := Check{ID: "probe"}
	info, err := r.Describe(ctx, name)
	if err != nil {
		return c.fail(err)
	}
	first := &fixedModel{Router: r, info: info}
	if err = try(ctx, first); err == nil {
		return c.ok("%s gave a typed result, with structuredOutput %q", info.Name, info.StructuredOutput)
	}
	if ctx.Err() != nil || !settingMayCure(err) || first.needsOtherSetting.Load() {
		return c.fail(err)
	}
	for _, setting := range []model.StructuredOutput{model.ViaJSONSchema, model.ViaTool, model.ViaToolAuto} {
		other := info
		other.StructuredOutput = setting
		if setting == info.StructuredOutput {
			continue
		}
		if try(ctx, &fixedModel{Router: r, info: other}) == nil {
			return c.fail(failf(`set "structuredOutput": %q on %s in the config; that works, whereas %q fails: %v`, setting, info.Name, info.StructuredOutput, causeOf(err)))
		}
	}
	const fix = "turn on tool calling in the server, or use another model"
	return c.fail(fixedBy(fix, "%s gave no typed result under any structuredOutput: %v", info.Name, causeOf(err)))
}

// causeOf returns an error's text without its own advice on structuredOutput, which the probe has tried.
func causeOf(err error) string {
	isAdvice := func(clause string) bool { return strings.Contains(clause, `set "structuredOutput"`) }
	return strings.Join(slices.DeleteFunc(strings.Split(err.Error(), "; "), isAdvice), "; ")
}

// settingMayCure reports whether another structuredOutput might not fail in this way.
// A local server answers 500 to a tool call that it can't parse.
func settingMayCure(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Status == http.StatusInternalServerError {
		return true
	}
	return failure.Kind == "" || failure.Kind == model.CutOff || failure.Kind == model.Malformed
}

// fixedModel is a router whose every model is the given one.
type fixedModel struct {
	*Router
	info model.Info
	// needsOtherSetting is set once a call has failed with a known cure that is not structuredOutput.
	needsOtherSetting atomic.Bool
}

func (f *fixedModel) Describe(context.Context, string) (model.Info, error) { return f.info, nil }

func (f *fixedModel) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	reply, err := f.Router.Generate(ctx, req, stream)
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Fix != "" && !strings.Contains(failure.Fix, "structuredOutput") {
		f.needsOtherSetting.Store(true)
	}
	return reply, err
}
