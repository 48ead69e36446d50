package tui

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/mods"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/tool"
)

func (a *app) findMods() ([]mods.Source, error) {
	if a.NoMods {
		return nil, nil
	}
	return mods.Find(a.env.Project.Root, a.env.Config)
}

// startMods names the mods, and has them built and started in the background.
func (a *app) startMods(ctx context.Context) error {
	sources, err := a.findMods()
	if err != nil {
		return err
	}
	for _, source := range sources {
		path := tidyPath(source.Path)
		if realpath.Within(source.Path, a.env.Project.Dir) {
			path, _ = filepath.Rel(a.env.Project.Dir, source.Path) // both are absolute
		}
		a.ui.Note(fmt.Sprintf("Loading the mod %s (from %s)", path, source.From))
	}
	a.mods = mods.Start(ctx, sources, mods.Options{
		Commands: namesOf(builtinCommands()), Tools: coder.ToolNames(), Notify: a.ui.Note, Warn: a.ui.Warn, Changed: a.setOffer,
	})
	a.background.Go(func() {
		<-a.mods.Loaded()
		if ctx.Err() == nil {
			a.checkFence()
		}
	})
	return nil
}

// setOffer takes up what the mods add to the chat.
func (a *app) setOffer(offer mods.Offer) {
	a.offer.Store(&offer)
	a.ui.SetCommands(commandItems(a.commands()))
	a.ui.SetStatus(func(status *console.Status) {
		status.Items = offer.Status
		status.Widgets = offer.Widgets
	})
}

// awaitMods waits until each mod has started or failed, or the user stops waiting.
func (a *app) awaitMods(ctx context.Context) error {
	ctx, done := a.ui.Busy(ctx, "Building the mods")
	defer done()
	select {
	case <-a.mods.Loaded():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// checkFence warns of names in tui.tools that no tool has.
func (a *app) checkFence() {
	for _, name := range *a.only.Load() {
		ofMod := slices.ContainsFunc(a.offer.Load().Tools, func(t tool.Tool) bool { return t.Name == name })
		if !ofMod && !slices.Contains(coder.ToolNames(), name) {
			a.ui.Warn(fmt.Errorf("tui.tools names %q, which is neither a file tool nor the tool of a mod", name))
		}
	}
}
