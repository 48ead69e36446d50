package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/mods"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/journal"
)

// modsWait is how long the first message waits for mods that are still being built.
const modsWait = 3 * time.Second

// open does all that comes before the first message. The composer works meanwhile.
func (s *session) open(ctx context.Context) error {
	if err := s.askForTrust(ctx); err != nil {
		return err
	}
	opts := s.Agent()
	s.reasoning = opts.Reasoning
	if fence := s.Env.Config.TUI; s.Fenced {
		opts.MCPServers, opts.NoInstructions = nil, !fence.LoadContextFiles
		if s.only = fence.Tools; s.only == nil {
			s.only = config.DefaultTools()
		}
	}
	var warnings []error // they belong below the header
	opts.Warn = func(err error) { warnings = append(warnings, err) }
	agent, err := coder.New(opts)
	if err != nil {
		return err
	}
	s.agent = agent
	s.agent.WarnTo(s.ui.Warn)
	s.ui.SetStatus(func(status *console.Status) {
		status.Permissions, status.Reasoning = agent.Permissions(), string(opts.Reasoning)
	})

	job, done := s.ui.Busy(ctx, "Looking for a model")
	forgotten, noModel := s.chooseModel(job)
	done()
	s.ui.Show(s.header)
	if forgotten != nil {
		warnings = append(warnings, forgotten)
	}
	for _, warning := range warnings {
		s.ui.Warn(warning)
	}

	if err := s.connect(ctx); err != nil {
		return err
	}
	if err := s.startMods(ctx); err != nil {
		return err
	}
	s.restore()
	if noModel != nil {
		s.guide(noModel)
	}
	brief, cancel := context.WithTimeout(ctx, modsWait)
	defer cancel()
	_ = s.awaitMods(brief) // they join in when they are ready
	return nil
}

// connect goes on without the MCP servers if the user tires of waiting for them.
func (s *session) connect(ctx context.Context) error {
	job, done := s.ui.Busy(ctx, "Starting")
	defer done()
	if s.agent.Connect(job) != nil && ctx.Err() == nil {
		s.ui.Note("Going on without the MCP servers that had not started.")
	}
	return ctx.Err()
}

func (s *session) askForTrust(ctx context.Context) error {
	var effects []string
	wanted := false
	for _, grant := range s.Env.Config.Withheld {
		effects = append(effects, grant.String())
		wanted = wanted || !s.NoMods || grant.Key != config.ModsDir && grant.Key != "tui.mods"
	}
	if !wanted {
		return nil
	}
	question := journal.Question{Question: "Trust this project? Its files ask for this, with all of your rights:", Details: strings.Join(effects, "\n")}
	answer, err := s.ui.Ask(ctx, question, "go on without it", console.Choice{Word: "yes", Meaning: "allow it, until those files change"})
	if answer.Word == "yes" {
		return s.Env.Trust()
	}
	if err != nil && !errors.Is(err, console.ErrDismissed) {
		return err
	}
	s.ui.Note("Not trusted. `astralis trust` allows it later.")
	return nil
}

func (s *session) header(t *transcript.Transcript) {
	permissions := s.agent.Permissions()
	star, spark := t.Accent, t.Keyword
	if permissions.Unbound {
		star, spark = t.Bad, t.Warn
	}
	logo := []string{
		star.Render("   ▐▌  ") + spark.Render("✦"),
		star.Render("▄▄▟██▙▄▄"),
		star.Render("  ▝▜▛▘  "),
		spark.Render("·") + star.Render("  ▝▘   "),
	}
	rows := []string{
		t.Bold.Render("astralis") + " " + t.Muted.Render(theme.OneLine(s.Version)),
		t.Muted.Render("model      ") + theme.OneLine(cmp.Or(s.model, "none yet")),
		t.Muted.Render("workspace  ") + t.CutStart(theme.OneLine(tidyPath(s.Env.Project.Dir)), 22),
		t.Muted.Render("mode       ") + console.ModeStyle(t.Theme, permissions).Render(permissions.Name()),
	}
	for i := range rows {
		if t.Bold != "" { // a plain terminal may have no blocks to draw with
			rows[i] = " " + logo[i] + "  " + rows[i]
		}
		rows[i] = t.Cut(rows[i])
	}
	t.Block(rows...)
}

func (s *session) findMods() ([]mods.Source, error) {
	if s.NoMods {
		return nil, nil
	}
	return mods.Find(s.Env.Project.Dir, s.Env.Config)
}

func (s *session) startMods(ctx context.Context) error {
	sources, err := s.findMods()
	if err != nil {
		return err
	}
	for _, source := range sources {
		path := tidyPath(source.Path)
		if rel, err := filepath.Rel(s.Env.Project.Dir, source.Path); err == nil && filepath.IsLocal(rel) {
			path = rel
		}
		s.ui.Note(fmt.Sprintf("Loading the mod %s (from %s)", path, source.From))
	}
	opts := mods.Options{Tools: coder.ToolNames(), Notify: s.ui.Note, Warn: s.ui.Warn, Changed: s.modsChanged}
	for _, c := range builtinCommands() {
		opts.Commands = append(opts.Commands, c.name)
	}
	s.mods = mods.Start(ctx, sources, opts)
	s.aside.Go(func() {
		if <-s.mods.Loaded(); ctx.Err() == nil {
			s.checkFence()
		}
	})
	return nil
}

func (s *session) modsChanged(offer mods.Offer) {
	s.mu.Lock()
	s.offer = offer
	s.mu.Unlock()
	s.ui.SetCommands(commandItems(s.commands()))
	s.ui.SetStatus(func(status *console.Status) { status.Items, status.Widgets = offer.Status, offer.Widgets })
}

func (s *session) awaitMods(ctx context.Context) error {
	ctx, done := s.ui.Busy(ctx, "Building the mods")
	defer done()
	select {
	case <-s.mods.Loaded():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// checkFence warns of names in tui.tools that no tool has.
func (s *session) checkFence() {
	s.mu.Lock()
	known, only := coder.ToolNames(), s.only
	for _, t := range s.offer.Tools {
		known = append(known, t.Name)
	}
	s.mu.Unlock()
	for _, name := range only {
		if !slices.Contains(known, name) {
			s.ui.Warn(fmt.Errorf("tui.tools names %q, which is neither a file tool nor the tool of a mod", name))
		}
	}
}
