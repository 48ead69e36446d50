package acp

import (
	"context"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/tool"
)

// This file shows the agent's todo list, which the protocol calls a plan, and has plan mode.

// planMode is one more mode to an editor. It holds back the user's own until a plan is accepted.
const planMode = "plan"

var entryStatuses = map[tool.TodoStatus]sdk.PlanEntryStatus{
	tool.TodoPending:    sdk.PlanEntryStatusPending,
	tool.TodoInProgress: sdk.PlanEntryStatusInProgress,
	tool.TodoCompleted:  sdk.PlanEntryStatusCompleted,
}

// showTodos replaces the list that the editor shows.
func (v *view) showTodos(list tool.TodoList) {
	entries := []sdk.PlanEntry{}
	for _, item := range list {
		entries = append(entries, sdk.PlanEntry{Content: sanitize.Line(item.Content), Status: entryStatuses[item.Status], Priority: sdk.PlanEntryPriorityMedium})
	}
	v.send(sdk.UpdatePlan(entries...))
}

// setPlanning turns plan mode on or off. The journal has that only from the next prompt on, so it is saved until then.
func (c *conversation) setPlanning(on bool) error {
	if on == c.chat.Planning() {
		return nil
	}
	c.chat.SetPlanning(on)
	return c.save(planChoice, strconv.FormatBool(on))
}

// plan is the command that turns plan mode on, and sends the task if there is one.
func (t turn) plan(ctx context.Context, task string) error {
	off := strings.EqualFold(task, "off")
	if err := t.setPlanning(!off); err != nil {
		return err
	}
	t.followMode(ctx)
	switch {
	case off:
		t.view.print("Plan mode is off.")
	case task == "":
		t.view.print("Plan mode is on: nothing is changed until you accept a plan.")
	default:
		return t.send(ctx, message{text: task, files: t.files})
	}
	return nil
}

// askAboutPlan puts a plan to the editor's user, who can't add a note. After a no, the model asks what to change.
func (t turn) askAboutPlan(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
	call := t.view.question(q)
	call.Title = sdk.PatchSet(q.Question)
	call.Content = sdk.PatchSet([]sdk.ToolCallContent{markdown(q.Details)})
	chosen, err := t.choose(ctx, call,
		sdk.PermissionOption{OptionId: allow, Kind: sdk.PermissionOptionKindAllowOnce, Name: "Carry it out, in mode " + t.agent.ChosenPermissions().Name()},
		sdk.PermissionOption{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Keep planning"})
	return astralis.Decision{Approver: approverName, Approved: chosen == allow}, err
}

// endProposal shows a plan with what became of it, and reports whether the call was one.
func (v *view) endProposal(item feed.ToolEnded) bool {
	proposal, found := plan.ProposalIn(item.Event)
	if found {
		v.end(item.StepID, sdk.ToolCallStatusCompleted, markdown(proposal.Plan), plain(proposal.Outcome()))
	}
	return found
}

func markdown(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(sanitize.Text(text)))
}
