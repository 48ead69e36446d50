package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

// chooseModel takes the model that a flag names, or else the one last chosen, or
// else the default. It calls warn if the default takes the place of the one last chosen.
func (a *app) chooseModel(ctx context.Context, warn func(error)) error {
	named, last := a.Session.Engine.Model, a.env.Settings.Model
	if named == "" && last != "" {
		err := a.useModel(ctx, last)
		if err == nil {
			return nil
		}
		err = fmt.Errorf("%s, which you last chose, can't be used here: %w", last, err)
		// Only a default that was written down may take its place: another could
		// send the user's code to a provider that they did not expect.
		if a.env.Config.DefaultModel == "" {
			return err
		}
		warn(err)
	}
	return a.useModel(ctx, named)
}

func (a *app) useModel(ctx context.Context, name string) error {
	info, err := a.env.Router.Describe(ctx, name)
	if err != nil {
		return err
	}
	a.model = info.Name
	a.ui.SetStatus(func(status *console.Status) { status.Model = info.Name })
	return nil
}

// findModel looks again, since the user may have started a server.
func (a *app) findModel(ctx context.Context) bool {
	ctx, done := a.ui.Busy(ctx, "Looking for a model")
	defer done()
	a.env.Refresh()
	err := a.chooseModel(ctx, func(error) {})
	if err != nil {
		a.guide(err)
	}
	return err == nil
}

// guide tells a user who has no model how to get one.
func (a *app) guide(why error) {
	if failure, ok := errors.AsType[*model.Error](why); !ok || failure.Kind != model.NoModel {
		a.ui.Warn(why)
		a.ui.Note("/model looks again, and lists the models that you can use.")
		return
	}
	a.table("Welcome. Astralis needs a model, and any one of these will do:", [][2]string{
		{"A ChatGPT plan", "type /login"},
		{"An API key", "export ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, and start astralis again"},
		{"A local model", "start Ollama, llama.cpp, LM Studio or vLLM, and type /model"},
		{"Another server", `list it under "providers" in ` + config.FileName},
	})
	a.ui.Note("To watch it work with no model, exit and run `astralis demo`.")
}

func (a *app) pickModel(ctx context.Context, name string) (err error) {
	a.env.Refresh()
	if name == "" {
		if name, err = a.offerModels(ctx); name == "" {
			return err
		}
	}
	ctx, done := a.ui.Busy(ctx, "Looking for the model")
	defer done()
	if err := a.useModel(ctx, name); err != nil {
		return err
	}
	a.ui.Done("Model " + a.model)
	a.env.Settings.Model = a.model
	return settings.Update(func(saved *settings.Settings) error {
		saved.Model = a.model
		return nil
	})
}

// offerModels returns the model that the user picks, or nothing if there is none.
func (a *app) offerModels(ctx context.Context) (string, error) {
	stoppable, done := a.ui.Busy(ctx, "Listing the models")
	models, err := a.env.Router.Models(stoppable, false)
	if len(models) == 0 && err == nil {
		_, err = a.env.Router.Describe(stoppable, "") // says how to get one
	}
	done()
	if len(models) == 0 {
		if err == nil {
			err = errors.New("no provider lists a model: name one, with /model PROVIDER/ID")
		}
		a.guide(err)
		return "", nil
	}
	if err != nil {
		a.ui.Warn(err)
	}
	items := make([]menu.Item, len(models))
	for i, m := range models {
		items[i] = menu.Item{Label: m.Name, Value: m.Name, Current: m.Name == a.model}
		if m.ContextWindow > 0 {
			items[i].Detail = console.Short(m.ContextWindow) + " context"
		}
		if m.Price != nil {
			items[i].Detail += fmt.Sprintf("  $%.4g in, $%.4g out", m.Price.Input, m.Price.Output)
		}
		if m.GuessedFrom != "" {
			items[i].Detail += "  (a guess)"
		}
	}
	return a.ui.Pick(ctx, "Choose a model", items)
}

func (a *app) login(ctx context.Context, _ string) error {
	account, err := chatgpt.Open(chatgpt.Options{})
	if err != nil {
		return err
	}
	stoppable, done := a.ui.Busy(ctx, "Waiting for the browser")
	who, err := account.Login(stoppable, chatgpt.LoginOptions{Show: func(link string) {
		a.ui.Show(func(t *transcript.Transcript) {
			t.Markdown("**Continue with ChatGPT.** Open this link in a browser on this machine, within five minutes:")
			t.Verbatim(link)
		})
	}})
	done()
	if err != nil {
		return err
	}
	a.ui.Done("Signed in as " + who.String())
	return a.pickModel(ctx, "")
}

// pickReasoning takes a level, "default" or "next".
func (a *app) pickReasoning(ctx context.Context, choice string) (err error) {
	const unset = "default"
	levels := append([]model.Reasoning{unset}, model.ReasoningLevels()...)
	now := cmp.Or(*a.reasoning.Load(), unset)
	if choice == "" {
		if choice, err = a.ui.Pick(ctx, "Choose how hard the model thinks", itemsOf(levels, now)); err != nil {
			return err
		}
	}
	level := model.Reasoning(strings.ToLower(choice))
	if level == "next" {
		level = levels[(slices.Index(levels, now)+1)%len(levels)]
	}
	if !slices.Contains(levels, level) {
		return fmt.Errorf("there is no level %q; the levels are %s", choice, levels)
	}
	if level == unset {
		level = ""
	}
	a.setReasoning(level)
	return nil
}

func (a *app) setReasoning(level model.Reasoning) {
	a.reasoning.Store(&level)
	a.ui.SetStatus(func(status *console.Status) { status.Reasoning = string(level) })
}
