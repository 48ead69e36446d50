package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
)

// The answers to a question.
const (
	allow       = "allow"
	allowAlways = "allow-always"
	reject      = "reject"
)

// ask puts a question to the editor's user. Only a yes that was on offer is one.
func (c *conversation) ask(ctx context.Context, v *view, q astralis.Question, cancelTurn func()) (astralis.Decision, error) {
	options := []sdk.PermissionOption{{OptionId: allow, Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow"}}
	command := c.agent.SandboxedCommand(q)
	if command != "" {
		options = append(options, sdk.PermissionOption{OptionId: allowAlways, Kind: sdk.PermissionOptionKindAllowAlways, Name: "Always allow this command in the sandbox"})
	}
	options = append(options, sdk.PermissionOption{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Reject"})
	response, err := c.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: c.id, ToolCall: v.question(q), Options: options})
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
		if err := c.agent.AllowCommand(command); err != nil {
			v.note("the command is allowed only for this conversation: " + err.Error())
		}
	}
	return decision, nil
}
