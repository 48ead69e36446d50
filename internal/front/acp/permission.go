package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/mode"
)

// customMode stands for permissions, set by flags, that are those of no mode.
const customMode = "custom"

func describeMode(m mode.Mode) string {
	switch m {
	case mode.ReadOnly:
		return "Reads files, and changes and runs nothing"
	case mode.Ask:
		return "Asks before each edit and each command"
	case mode.Auto:
		return "Edits files, and asks before each command"
	case mode.Sandboxed:
		return "Edits files, and runs commands in the sandbox"
	}
	return "Edits files, and runs commands with all your rights, unasked"
}

// modes lists those on offer, for a session that has just been opened.
func (s *session) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: customMode}
	for _, m := range mode.All() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(m), Name: string(m), Description: new(describeMode(m))})
		if m.Permissions() == s.Coder.Permissions {
			state.CurrentModeId = sdk.SessionModeId(m)
		}
	}
	if state.CurrentModeId == customMode {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: customMode, Name: s.Coder.Permissions.Name()})
	}
	return state
}

// setMode takes effect from the next tool call on, even in the middle of a turn.
func (s *session) setMode(id sdk.SessionModeId) error {
	if !slices.ContainsFunc(s.modes().AvailableModes, func(m sdk.SessionMode) bool { return m.Id == id }) {
		return problem(codeInvalidParams, "there is no mode %q; the modes are %q", id, mode.All())
	}
	permissions := s.Coder.Permissions
	if id != customMode {
		permissions = mode.Mode(id).Permissions()
	}
	if err := s.agent.SetPermissions(permissions); err != nil {
		return failed(err)
	}
	if err := keepMode(s.Coder.Shelf.Dir, s.id, id); err != nil {
		return problem(codeFailed, "the mode holds only until the session is closed, since it can't be saved: %v", err)
	}
	return nil
}

// The answers to a question.
const (
	allow       = "allow"
	allowAlways = "allow-always"
	reject      = "reject"
)

// ask puts a question to the editor's user. Only a yes that was on offer is one.
func (s *session) ask(ctx context.Context, v *view, q astralis.Question, cancelTurn func()) (astralis.Decision, error) {
	options := []sdk.PermissionOption{{OptionId: allow, Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow"}}
	command := s.agent.Containable(q)
	if command != "" {
		options = append(options, sdk.PermissionOption{OptionId: allowAlways, Kind: sdk.PermissionOptionKindAllowAlways, Name: "Always allow this command in the sandbox"})
	}
	options = append(options, sdk.PermissionOption{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Reject"})
	response, err := s.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: v.question(q), Options: options})
	if err != nil {
		return astralis.Decision{}, err
	}
	decision := astralis.Decision{Approver: "editor"}
	switch chosen := response.Outcome.Selected; {
	case chosen == nil: // which an editor answers when its user cancels the turn
		cancelTurn()
		return decision, context.Canceled
	case chosen.OptionId == allow:
		decision.Approved = true
	case chosen.OptionId == allowAlways && command != "":
		decision.Approved = true
		if err := s.agent.AllowCommand(command); err != nil {
			v.note("the command is allowed only for this conversation: " + err.Error())
		}
	}
	return decision, nil
}
