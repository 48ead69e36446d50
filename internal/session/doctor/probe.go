package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/tool"
)

// The ids of the probe's findings. That of the typed answer is the router's.
const (
	modelID      = "probe.model"
	toolCallID   = "probe.tool-call"
	secondTurnID = "probe.second-turn"
	imageID      = "probe.image"
	spendID      = "probe.spend"
)

// Probe has the session's model do a little of all that runs need of it, through the
// engine. The model is sent nothing of the user's, and the findings hold no secret.
func Probe(ctx context.Context, s session.Session) []provider.Check {
	env, err := setup.Load(setup.Options{Dir: s.Dir, ConfigPath: s.ConfigPath})
	if err != nil {
		return []provider.Check{warned(modelID, "not probed, since the config can't be read", "")}
	}
	info, err := env.Router.Describe(ctx, s.Engine.Model)
	if err != nil {
		return []provider.Check{failed(modelID, err)}
	}
	runsDir, err := os.MkdirTemp("", "astralis-doctor")
	if err != nil {
		return []provider.Check{failed(modelID, err)}
	}
	defer process.Temporary(runsDir)()

	began := time.Now()
	p := &prober{router: env.Router, info: info, runsDir: runsDir}
	checks := []provider.Check{passed(modelID, describe(info))}
	talk, err := p.converse(ctx)
	checks = append(checks, talk...)
	if isUnusable(err) {
		return checks
	}
	checks = append(checks, p.showImage(ctx), p.router.Probe(ctx, info.Name, p.askTyped))
	return append(checks, passed(spendID, fmt.Sprintf("%s, in %s", p.spend, time.Since(began).Round(time.Millisecond))))
}

// isUnusable reports whether a failure would be that of any request.
func isUnusable(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	switch {
	case !ok:
		return errors.Is(err, context.Canceled)
	case failure.Status == http.StatusInternalServerError: // a local server's answer to tools that it can't handle
		return false
	}
	return failure.Transient() || failure.Kind == model.Auth || failure.Kind == model.Quota || failure.Status == http.StatusNotFound
}

// describe gives the facts that requests to a model are shaped and priced by.
func describe(info model.Info) string {
	facts := []string{info.Name + " over " + info.API}
	if info.ContextWindow > 0 {
		facts = append(facts, fmt.Sprintf("a window of %d tokens", info.ContextWindow))
	}
	if info.MaxTokens > 0 {
		facts = append(facts, fmt.Sprintf("replies of up to %d", info.MaxTokens))
	}
	if info.Price != nil {
		facts = append(facts, fmt.Sprintf("$%g in and $%g out for a million", info.Price.Input, info.Price.Output))
	}
	if info.GuessedFrom != "" {
		facts = append(facts, "guessed from "+info.GuessedFrom)
	}
	return strings.Join(facts, ", ")
}

// A prober makes small runs on one model.
type prober struct {
	router  *provider.Router
	info    model.Info
	runsDir string
	spend   journal.Spend // of them all
	refusal string        // the error of the last model call that failed in the latest run
}

// run makes a run of body, and returns its first cause of failure.
func (p *prober) run(ctx context.Context, through model.Provider, body func(context.Context) (string, error)) (string, error) {
	probe := astralis.Define("probe", func(ctx context.Context, _ struct{}) (string, error) { return body(ctx) })
	opts := astralis.Options{Provider: through, Model: p.info.Name, RunsDir: p.runsDir}
	p.refusal = ""
	opts.Observe(func(e journal.Event) {
		p.spend.Add(&e)
		if failure, err := journal.Decode[journal.InferenceError](&e); err == nil {
			p.refusal = failure.Error
		}
	})
	result, err := probe.Run(ctx, struct{}{}, opts)
	if step, ok := errors.AsType[*astralis.StepError](err); ok {
		return "", step.Err
	}
	return result.Output, err
}

// A box is the one tool of a probe. What it holds can't be guessed from a prompt.
type box struct {
	holds  tool.Result
	opened bool
	talk   astralis.Conversation
}

// ask puts a prompt to the model, which may open the box, as the coding agent would.
func (b *box) ask(ctx context.Context, prompt string) (string, error) {
	type arguments struct {
		Number int `json:"number"`
	}
	open := tool.Func("open_box", "Opens the box with a number, and returns what is in it.", func(context.Context, arguments) (tool.Result, error) {
		b.opened = true
		return b.holds, nil
	})
	tools, err := tool.NewSet(tool.Policy{open.Name: tool.Unrestricted{}}, open)
	if err != nil {
		return "", err
	}
	loop := astralis.Loop{Tools: tools, MaxTurns: 3, OnToolError: astralis.ReportRefusals, Conversation: &b.talk}
	return astralis.Agent[string](ctx, "probe", astralis.Ask{Prompt: prompt, NoTemperature: true}, loop)
}

const turnOnTools = "turn on tool calling in the server (llama-server: --jinja; vLLM: --enable-auto-tool-choice), or use another model"

// converse has the model call a tool, and then answer a second message from the result.
// It also returns the error that stopped that, if any.
func (p *prober) converse(ctx context.Context) ([]provider.Check, error) {
	const word = "marzipan"
	b := &box{holds: tool.Result{Text: "A card with the word " + word + "."}}
	answer, err := p.run(ctx, p.router, func(ctx context.Context) (string, error) {
		answer, err := b.ask(ctx, "Open box 7 with your tool, and then say that you have.")
		if err != nil || !b.opened {
			return answer, err
		}
		return b.ask(ctx, "What was the word on the card?")
	})
	switch {
	case !b.opened && err != nil:
		return []provider.Check{failed(toolCallID, err)}, err
	case !b.opened:
		cause := fmt.Sprintf("the model called no tool, and said %q", clip.Line(answer, 200))
		return []provider.Check{provider.NewCheck(toolCallID, provider.Fail, cause, turnOnTools)}, nil
	}
	return []provider.Check{
		passed(toolCallID, "the model called a tool"),
		judge(secondTurnID, "it answered a second message from the tool's result", word, answer, err),
	}, err
}

// showImage has a tool give the model a picture, as reading a file would.
func (p *prober) showImage(ctx context.Context) provider.Check {
	if !p.info.Images {
		return passed(imageID, `not tried, since the model is not known to read images; if it does, give it "images": true in the config`)
	}
	var green bytes.Buffer
	square := image.NewPaletted(image.Rect(0, 0, 128, 128), color.Palette{color.RGBA{G: 180, A: 255}})
	if err := png.Encode(&green, square); err != nil {
		return failed(imageID, err)
	}
	b := &box{holds: tool.Result{Text: "A picture.", Images: []tool.Image{{MediaType: "image/png", Data: green.Bytes()}}}}
	answer, err := p.run(ctx, p.router, func(ctx context.Context) (string, error) {
		return b.ask(ctx, "Open box 3 with your tool, and say what colour its picture is, in English.")
	})
	switch {
	case b.opened && p.refusal != "": // though the agent may have gone on without the image
		return provider.NewCheck(imageID, provider.Fail, p.refusal, `if the model can't read images, give it "images": false in the config`)
	case !b.opened && err == nil:
		return warned(imageID, "not tried, since the model called no tool", "")
	}
	return judge(imageID, "it read a picture", "green", answer, err)
}

// judge passes an answer that has the wanted word. A wrong one only warns, since the
// server took the request and the model may be at fault.
func judge(id, finding, wanted, answer string, err error) provider.Check {
	stopped, _ := errors.AsType[*astralis.AgentError](err)
	switch {
	case stopped != nil && stopped.Limit == astralis.TurnLimit:
		return warned(id, "the server took each request, but the model kept calling its tool and gave no answer", "")
	case err != nil:
		return failed(id, err)
	case !strings.Contains(strings.ToLower(answer), wanted):
		return warned(id, fmt.Sprintf("the server took the request, but the answer is %q where %s was due", clip.Line(answer, 200), wanted), "")
	}
	return passed(id, finding)
}

// askTyped is the smallest run that shows whether a model gives typed results.
func (p *prober) askTyped(ctx context.Context, through model.Provider) error {
	type colour struct {
		Colour string `json:"colour" jsonschema:"enum=blue,enum=green"`
	}
	_, err := p.run(ctx, through, func(ctx context.Context) (string, error) {
		answer, err := astralis.Infer[colour](ctx, "probe", astralis.Ask{Prompt: "What colour is a clear sky?"})
		return answer.Colour, err
	})
	return err
}
