package tui

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/settings"
)

// approver puts questions to the user. The agent is nil for those of a workflow.
func approver(ui *console.Console, agent *coder.Coder) astralis.Approver {
	return func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		if agent != nil && plan.IsQuestion(q) {
			return askAboutPlan(ctx, ui, agent, q)
		}
		if q.Schema != nil {
			return askForValue(ctx, ui, q)
		}
		choices := []console.Choice{{Word: "yes", Meaning: "allow it"}}
		refusal := "refuse; a note may follow"
		var offer settings.Grants
		if agent != nil {
			choices[0].Meaning = "allow it this once"
			refusal = "refuse; add a note to tell the model why"
			offer = agent.Offer(q)
			if outlastsCall(offer) {
				choices[0].Meaning = "allow it for this task or conversation"
			}
			if !offer.IsEmpty() {
				choices = append(choices, console.Choice{Word: "always", Meaning: "allow " + offer.String() + " in this project"})
			}
			if agent.SandboxedCommand(q) != "" && agent.Permissions().Shell == mode.AskFirst {
				choices = append(choices, console.Choice{Word: string(mode.Sandboxed), Meaning: "allow all edits, and commands in the sandbox"})
			}
		}
		answer, err := ui.Ask(ctx, q, refusal, choices...)
		if err != nil && !errors.Is(err, console.ErrDismissed) {
			return astralis.Decision{}, err
		}
		switch answer.Word {
		case "always":
			if err := agent.Keep(offer); err != nil {
				ui.Warn(err)
			} else {
				ui.Done("Allowed from now on, in this project: " + offer.String())
			}
		case string(mode.Sandboxed):
			if err := setMode(ui, agent, mode.Sandboxed); err != nil {
				ui.Warn(err)
			}
		}
		return astralis.Decision{Approved: answer.Word != "", Note: answer.Note, Approver: "terminal"}, nil
	}
}

// askForValue asks for each part of the value that an Await waits for.
func askForValue(ctx context.Context, ui *console.Console, q astralis.Question) (astralis.Decision, error) {
	intro := strings.Join(append([]string{q.Question}, ask.Remarks(q)...), "\n") + "\n"
	value, err := ask.FormFor(q.Schema).FillIn(func(prompt string) (string, error) {
		return ui.Input(ctx, intro+prompt) // each time, since another step's question may come between
	})
	return astralis.Decision{Value: astralis.JSON(value), Approver: "terminal"}, err
}

// allowed lists what is kept for this project, and takes back the entry that the user chooses.
func (a *app) allowed(ctx context.Context, _ string) error {
	saved, err := settings.Load()
	if err != nil {
		return err
	}
	entries := saved.KeptFor(a.agent.Workspace()).Entries()
	if len(entries) == 0 {
		a.ui.Note("Nothing is kept for this project. /settings shows what is allowed in every project.")
		return nil
	}
	var items []menu.Item
	for _, entry := range entries {
		items = append(items, menu.Item{Label: entry.String(), Value: entry.String()})
	}
	chosen, err := a.ui.Pick(ctx, "Allowed in this project. Choose one to take it back", items)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(items, func(item menu.Item) bool { return item.Value == chosen })
	if err := a.agent.Forget(entries[i]); err != nil {
		return err
	}
	a.ui.Done("Taken back: " + chosen)
	if outlastsCall(entries[i]) {
		a.ui.Note("A conversation in which you said yes to that still has it. /new starts one that does not.")
	}
	return nil
}

// outlastsCall reports whether a yes to these holds for the rest of a conversation.
func outlastsCall(g settings.Grants) bool { return g.AllowGit || len(g.AllowHosts) > 0 }

func setMode(ui *console.Console, agent *coder.Coder, m mode.Mode) error {
	if err := agent.SetPermissions(m.Permissions()); err != nil {
		return err
	}
	ui.SetStatus(func(status *console.Status) { status.Permissions = agent.ChosenPermissions() })
	ui.Done("Mode " + string(m) + ": " + modeHelp[m])
	return nil
}

var modeHelp = map[mode.Mode]string{
	mode.ReadOnly:  "reads, and changes nothing",
	mode.Ask:       "asks before each edit and command",
	mode.Auto:      "edits freely, asks before commands",
	mode.Sandboxed: "edits, and runs commands in the sandbox",
	mode.Unbound:   "does anything, unasked, with all your rights",
}
