package acp

import (
	"context"
	"errors"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/agent/plan"
)

// customMode stands for permissions, set by flags, that are those of no mode.
const customMode = "custom"

var modeDescriptions = map[mode.Mode]string{
	mode.ReadOnly:  "Reads files, and runs commands that can change none of them",
	mode.Ask:       "Asks before each edit and each command",
	mode.Auto:      "Edits files, and asks before each command",
	mode.Sandboxed: "Edits files, and runs commands in the sandbox",
	mode.Unbound:   "Edits files, and runs commands with all your rights, unasked",
}

// modes lists those on offer, with the one that holds now.
func (c *conversation) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: c.currentMode()}
	for _, m := range mode.All() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(m), Name: string(m), Description: new(modeDescriptions[m])})
	}
	state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: planMode, Name: planMode, Description: new("Explores, and changes nothing until you accept a plan")})
	if modeID(c.permissions) == customMode {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: customMode, Name: c.permissions.Name()})
	}
	return state
}

func (c *conversation) currentMode() sdk.SessionModeId {
	if c.chat.Planning() {
		return planMode
	}
	return modeID(c.agent.ChosenPermissions())
}

func modeID(p mode.Permissions) sdk.SessionModeId {
	if slices.Contains(mode.All(), mode.Mode(p.Name())) {
		return sdk.SessionModeId(p.Name())
	}
	return customMode
}

// setMode takes effect from the next tool call on, even in the middle of a turn. Plan mode begins and ends between turns.
func (c *conversation) setMode(id sdk.SessionModeId) error {
	if !slices.ContainsFunc(c.modes().AvailableModes, func(m sdk.SessionMode) bool { return m.Id == id }) {
		return problem(codeInvalidParams, "there is no mode %q; the modes are %q and %q", id, mode.All(), planMode)
	}
	if id == planMode {
		return c.setPlanning(true)
	}
	permissions := c.permissions
	if id != customMode {
		permissions = mode.Mode(id).Permissions()
	}
	if err := c.agent.SetPermissions(permissions); err != nil {
		return failed(err)
	}
	return errors.Join(c.setPlanning(false), c.save(modeChoice, string(id)))
}

// approverName is on record for each answer.
const approverName = "editor"

// The answers to a question.
const (
	allow       = "allow"
	allowAlways = "allow-always"
	reject      = "reject"
)

// ask puts a question to the editor's user. Only a yes that was on offer is one.
func (t turn) ask(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
	if plan.IsQuestion(q) {
		return t.askAboutPlan(ctx, q)
	}
	options := []sdk.PermissionOption{{OptionId: allow, Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow"}}
	offer := t.agent.Offer(q)
	if !offer.IsEmpty() {
		options = append(options, sdk.PermissionOption{OptionId: allowAlways, Kind: sdk.PermissionOptionKindAllowAlways, Name: "Always allow " + offer.String() + " in this project"})
	}
	options = append(options, sdk.PermissionOption{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Reject"})
	chosen, err := t.choose(ctx, t.view.question(q), options...)
	decision := astralis.Decision{Approver: approverName}
	switch {
	case chosen == allow:
		decision.Approved = true
	case chosen == allowAlways && !offer.IsEmpty():
		decision.Approved = true
		if err := t.agent.Keep(offer); err != nil {
			t.view.note(err.Error())
		}
	}
	return decision, err
}

// choose returns the option that the editor's user picks for a call.
func (t turn) choose(ctx context.Context, call sdk.ToolCallUpdate, options ...sdk.PermissionOption) (sdk.PermissionOptionId, error) {
	response, err := t.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: t.id, ToolCall: call, Options: options})
	if err != nil {
		return "", err
	}
	if response.Outcome.Selected == nil { // which an editor answers when its user cancels the turn
		t.cancel()
		return "", context.Canceled
	}
	return response.Outcome.Selected.OptionId, nil
}
