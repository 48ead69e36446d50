package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/journal"
)

// modsWait is how long the first message waits for mods that are still being built.
const modsWait = 3 * time.Second

// open does all that comes before the first message. The composer works meanwhile.
func (a *app) open(ctx context.Context) (err error) {
	if err := a.askForTrust(ctx); err != nil {
		return err
	}
	opts := a.agentOptions()
	a.only.Store(&opts.Only)
	a.setReasoning(opts.Reasoning)
	var warnings []error // they belong below the header
	opts.Warn = func(err error) { warnings = append(warnings, err) }
	if a.agent, err = a.Session.NewAgent(opts); err != nil {
		return err
	}
	a.agent.WarnTo(a.ui.Warn)
	a.agent.ShowJobs(a.showJobs)
	a.ui.SetWritable(a.agent.Writable())
	a.ui.SetStatus(func(status *console.Status) { status.Permissions = a.agent.Permissions() })

	stoppable, done := a.ui.Busy(ctx, "Looking for a model")
	noModel := a.chooseModel(stoppable, opts.Warn)
	done()
	a.ui.Show(a.header)
	for _, warning := range warnings {
		a.ui.Warn(warning)
	}
	a.loadInstructions()
	a.startServers()
	if err := a.startMods(ctx); err != nil {
		return err
	}
	a.restore(ctx)
	if noModel != nil {
		a.guide(noModel)
	}
	brief, cancel := context.WithTimeout(ctx, modsWait)
	defer cancel()
	_ = a.awaitMods(brief) // they join in when they are ready
	return nil
}

// agentOptions returns the agent's options, with the config's fence if that applies.
func (a *app) agentOptions() coder.Options {
	if !a.Fenced {
		return a.Session.AgentOptions(a.env)
	}
	fence := a.env.Config.TUI
	fenced := a.Session
	fenced.Agent.Mode = cmp.Or(fenced.Agent.Mode, fencedMode(fence.Tools))
	opts := fenced.AgentOptions(a.env)
	opts.MCPServers = nil
	opts.NoInspecting = true
	opts.NoInstructions = !fence.LoadContextFiles
	opts.Only = fence.Tools
	if opts.Only == nil {
		opts.Only = config.DefaultTools()
	}
	return opts
}

// fencedMode is read-only, unless tui.tools lists a tool that this would refuse.
// A config can then offer it, but only the user can allow a call.
func fencedMode(tools []string) mode.Mode {
	if slices.ContainsFunc(tools, func(name string) bool { return !slices.Contains(config.DefaultTools(), name) }) {
		return mode.Ask
	}
	return mode.ReadOnly
}

// askForTrust asks whether to trust the project, if something that this chat would use is withheld.
func (a *app) askForTrust(ctx context.Context) error {
	var effects []string
	wanted := false
	for _, grant := range a.env.Config.Withheld {
		effects = append(effects, grant.String())
		wanted = wanted || !a.NoMods || grant.Key != config.ModsDir && grant.Key != "tui.mods"
	}
	if !wanted {
		return nil
	}
	question := journal.Question{Question: "Trust this project? Its files ask for this:", Details: strings.Join(effects, "\n")}
	answer, err := a.ui.Ask(ctx, question, "go on without it", console.Choice{Word: "yes", Meaning: "allow it, until those files change"})
	if answer.Word == "yes" {
		return a.env.Trust()
	}
	if err != nil && !errors.Is(err, console.ErrDismissed) {
		return err
	}
	a.ui.Note("Not trusted. `astralis trust` allows it later.")
	return nil
}

func (a *app) header(t *transcript.Transcript) {
	permissions := a.agent.Permissions()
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
		t.Bold.Render("astralis") + " " + t.Muted.Render(theme.OneLine(a.Version)),
		t.Muted.Render("model      ") + theme.OneLine(cmp.Or(a.model, "none yet")),
		t.Muted.Render("workspace  ") + t.CutStart(theme.OneLine(tidyPath(a.env.Project.Dir)), 22),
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
