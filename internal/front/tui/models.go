package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

// chooseModel takes the model that a flag names, or else the one last chosen, or
// else the default. Forgotten says why the one last chosen could not be used.
func (s *session) chooseModel(ctx context.Context) (forgotten, err error) {
	named, last := s.Turn().Model, s.Env.Settings.Model
	if named == "" && last != "" {
		if err = s.useModel(ctx, last); err == nil {
			return nil, nil
		}
		forgotten = fmt.Errorf("%s, which you last chose, can't be used here: %w", last, err)
		// Only a default that was written down may take its place: another could
		// send the user's code to a provider that they did not expect.
		if s.Env.Config.DefaultModel == "" {
			return nil, forgotten
		}
	}
	return forgotten, s.useModel(ctx, named)
}

func (s *session) useModel(ctx context.Context, name string) error {
	info, err := s.Env.Router.Describe(ctx, name)
	if err != nil {
		return err
	}
	s.model = info.Name
	s.ui.SetStatus(func(status *console.Status) { status.Model = info.Name })
	return nil
}

// findModel looks again, since the user may have started a server.
func (s *session) findModel(ctx context.Context) bool {
	ctx, done := s.ui.Busy(ctx, "Looking for a model")
	defer done()
	s.Env.Refresh()
	_, err := s.chooseModel(ctx)
	if err != nil {
		s.guide(err)
	}
	return err == nil
}

// guide tells a user who has no model how to get one.
func (s *session) guide(why error) {
	if !strings.Contains(why.Error(), provider.NothingSetUp) || !s.Env.Config.UsesBuiltins() {
		s.ui.Warn(why)
		s.ui.Note("/model looks again, and lists the models that you can use.")
		return
	}
	s.table("Welcome. Astralis needs a model, and any one of these will do:", [][2]string{
		{"A ChatGPT plan", "type /login"},
		{"An API key", "export ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, and start astralis again"},
		{"A local model", "start Ollama, llama.cpp, LM Studio or vLLM, and type /model"},
		{"Another server", `list it under "providers" in ` + config.FileName},
	})
	s.ui.Note("To watch it work with no model, exit and run `astralis demo`.")
}

func (s *session) pickModel(ctx context.Context, name string) (err error) {
	s.Env.Refresh()
	if name == "" {
		if name, err = s.offerModels(ctx); name == "" {
			return err
		}
	}
	ctx, done := s.ui.Busy(ctx, "Looking for the model")
	defer done()
	if err := s.useModel(ctx, name); err != nil {
		return err
	}
	s.ui.Done("Model " + s.model)
	s.Env.Settings.Model = s.model
	return settings.Update(func(saved *settings.Settings) error {
		saved.Model = s.model
		return nil
	})
}

func (s *session) offerModels(ctx context.Context) (string, error) {
	job, done := s.ui.Busy(ctx, "Listing the models")
	models, err := s.Env.Router.Models(job, false)
	if len(models) == 0 && err == nil {
		_, err = s.Env.Router.Describe(job, "") // says how to get one
	}
	done()
	if len(models) == 0 {
		s.guide(cmp.Or(err, errors.New("no provider lists a model: name one, with /model PROVIDER/ID")))
		return "", nil
	} else if err != nil {
		s.ui.Warn(err)
	}
	items := make([]menu.Item, len(models))
	for i, m := range models {
		items[i] = menu.Item{Label: m.Name, Value: m.Name, Current: m.Name == s.model}
		if m.ContextWindow > 0 {
			items[i].Detail = console.Short(m.ContextWindow) + " context"
		}
		if m.Price != nil {
			items[i].Detail += fmt.Sprintf("  $%.4g in, $%.4g out", m.Price.Input, m.Price.Output)
		}
	}
	return s.ui.Pick(ctx, "Choose a model", items)
}

func (s *session) login(ctx context.Context, _ string) error {
	account, err := chatgpt.Open(chatgpt.Options{Server: os.Getenv(chatgpt.ServerVariable)})
	if err != nil {
		return err
	}
	job, done := s.ui.Busy(ctx, "Waiting for the browser")
	who, err := account.Login(job, chatgpt.LoginOptions{Show: func(link string) {
		s.ui.Show(func(t *transcript.Transcript) {
			t.Markdown("**Continue with ChatGPT.** Open this link in a browser on this machine, within five minutes:")
			t.Verbatim(link)
		})
	}})
	done()
	if err != nil {
		return err
	}
	s.ui.Done("Signed in as " + who.String())
	return s.pickModel(ctx, "")
}

// pickReasoning takes a level, "default" or "next".
func (s *session) pickReasoning(ctx context.Context, choice string) (err error) {
	const unset = "default"
	levels := append([]model.Reasoning{unset}, model.ReasoningLevels()...)
	s.mu.Lock()
	now := cmp.Or(s.reasoning, unset)
	s.mu.Unlock()
	if choice == "" {
		var items []menu.Item
		for _, level := range levels {
			items = append(items, menu.Item{Label: string(level), Value: string(level), Current: level == now})
		}
		if choice, err = s.ui.Pick(ctx, "Choose how hard the model thinks", items); err != nil {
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
	s.mu.Lock()
	s.reasoning = level
	s.mu.Unlock()
	s.ui.SetStatus(func(status *console.Status) { status.Reasoning = string(level) })
	return nil
}
