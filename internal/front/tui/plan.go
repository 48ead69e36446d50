package tui

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/slash"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/text/mention"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
)

// This file has what keeps the agent on course: plan mode, the todo list and steering.

// plan turns plan mode on, and sends the task if there is one. Two words are no task: off and show.
func (a *app) plan(ctx context.Context, task string) error {
	switch strings.ToLower(task) {
	case "show":
		a.showPlan()
	case "off":
		a.chat.SetPlanning(false)
		a.ui.Done("Plan mode is off.")
	case "":
		a.chat.SetPlanning(true)
		a.ui.Done("Plan mode is on: nothing is changed until you accept a plan. /plan off leaves it.")
	default:
		a.chat.SetPlanning(true)
		a.followChat()
		a.sendIfModel(ctx, task)
	}
	return nil
}

// showPlan prints the accepted plan and the todo list.
func (a *app) showPlan() {
	accepted, todos := a.chat.Plan(), a.chat.Todos()
	a.ui.Show(func(t *transcript.Transcript) {
		if accepted == "" {
			t.Note("No plan has been accepted in this conversation.")
		} else {
			t.Plan(accepted)
		}
		if len(todos) > 0 {
			t.Todos(todos)
		}
	})
}

// followChat brings the status up to date with the conversation. Of one that has just been
// opened, it also shows the messages that never reached the model.
func (a *app) followChat() {
	planning, todos := a.chat.Planning(), a.chat.Todos()
	a.ui.SetStatus(func(status *console.Status) {
		status.Planning = planning
		status.Todos = todos
	})
	if a.followed == a.chat {
		return
	}
	a.followed = a.chat
	for _, message := range a.chat.Unsent() {
		a.ui.Remember(message)
		a.ui.Unsent(message)
	}
}

// planFollower returns an observer that keeps the status up to date during a turn.
func (a *app) planFollower() func(journal.Event) {
	var items feed.Feed
	return func(e journal.Event) {
		call, ended := items.Add(&e).(feed.ToolEnded)
		if !ended {
			return
		}
		todos, set := call.Todos()
		a.ui.SetStatus(func(status *console.Status) {
			status.Planning = a.chat.Planning()
			if set {
				status.Todos = todos
			}
		})
	}
}

// askAboutPlan puts a plan to the user. One that they edit is shown and asked about again.
func askAboutPlan(ctx context.Context, ui *console.Console, agent *coder.Coder, q astralis.Question) (astralis.Decision, error) {
	choices := []console.Choice{{Word: "yes", Meaning: "carry it out, in mode " + agent.ChosenPermissions().Name()}}
	if ui.CanEdit() {
		choices = append(choices, console.Choice{Word: "edit", Meaning: "change it first, in your editor"})
	}
	proposed := q.Details
	for {
		answer, err := ui.AskAboutPlan(ctx, q, "keep planning; add a note to say what should change", choices...)
		if err != nil && !errors.Is(err, console.ErrDismissed) {
			return astralis.Decision{}, err
		}
		if answer.Word != "edit" {
			decision := astralis.Decision{Approved: answer.Word != "", Note: answer.Note, Approver: "terminal"}
			if decision.Approved && q.Details != proposed {
				decision.Edited = q.Details
			}
			return decision, nil
		}
		edited, err := ui.Edit(ctx, q.Details)
		switch {
		case err != nil:
			ui.Warn(err)
		case strings.TrimSpace(edited) == "":
			ui.Note("A plan can't be empty, so it is as it was.")
		default:
			q.Details = strings.TrimSpace(edited)
		}
	}
}

// steers reports whether a message that is sent during a turn is for that turn. A command is
// not, nor is an image, nor what follows a command that begins other work.
func (a *app) steers(message string, queued []string) bool {
	mentions := mention.In(message, func(string) bool { return false })
	hasMedia := slices.ContainsFunc(mentions, func(m mention.Mention) bool { return mention.IsMedia(m.Path) })
	return !isAnyCommand(message) && !hasMedia && !slices.ContainsFunc(queued, beginsOtherWork)
}

// keepUnsent journals the messages that wait for the model. Commands are left out,
// since the journal would not tell whether they ran.
func (a *app) keepUnsent(waiting []string) {
	a.chat.KeepUnsent(slices.DeleteFunc(slices.Clone(waiting), isAnyCommand))
}

func isAnyCommand(message string) bool {
	_, _, isCommand := slash.Parse(message)
	return isCommand || coder.IsCommand(message)
}

func beginsOtherWork(message string) bool {
	typed, args, isCommand := slash.Parse(message)
	_, _, begins := slash.Resolve(typed, args, []string{"new", "plan"})
	return isCommand && begins
}
