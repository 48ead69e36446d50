package acp

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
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

// modes lists those on offer, with the one that the conversation was opened in.
func (c *conversation) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: customMode}
	for _, m := range mode.All() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(m), Name: string(m), Description: new(modeDescriptions[m])})
		if string(m) == c.permissions.Name() {
			state.CurrentModeId = sdk.SessionModeId(m)
		}
	}
	if state.CurrentModeId == customMode {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: customMode, Name: c.permissions.Name()})
	}
	return state
}

// setMode takes effect from the next tool call on, even in the middle of a turn.
func (c *conversation) setMode(id sdk.SessionModeId) error {
	if !slices.ContainsFunc(c.modes().AvailableModes, func(m sdk.SessionMode) bool { return m.Id == id }) {
		return problem(codeInvalidParams, "there is no mode %q; the modes are %q", id, mode.All())
	}
	permissions := c.permissions
	if id != customMode {
		permissions = mode.Mode(id).Permissions()
	}
	if err := c.agent.SetPermissions(permissions); err != nil {
		return failed(err)
	}
	if err := saveMode(c.dir, c.id, id); err != nil {
		return problem(codeFailed, "the mode holds only until the session is closed, since it can't be saved: %v", err)
	}
	return nil
}

// Some clients start the agent anew for each request, and set a mode only once.
// So the user's state folder keeps it, and a loaded session may do no more than
// that allowed. It never grants anything: only flags and settings do.

func modeFile(dir string, id sdk.SessionId) (string, error) {
	return dirs.State("modes", dirs.Key(realpath.Of(dir)), dirs.Key(string(id)))
}

func saveMode(dir string, id sdk.SessionId, m sdk.SessionModeId) error {
	path, err := modeFile(dir, id)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(m), 0o600)
}

// savedMode returns the mode that was last set for a session, if any was.
func savedMode(dir string, id sdk.SessionId) mode.Mode {
	path, _ := modeFile(dir, id)
	text, _ := os.ReadFile(path)
	return mode.Mode(text)
}

// The answers to a question.
const (
	allow       = "allow"
	allowAlways = "allow-always"
	reject      = "reject"
)

// ask puts a question to the editor's user. Only a yes that was on offer is one.
func (c *conversation) ask(ctx context.Context, v *view, q astralis.Question, cancelTurn func()) (astralis.Decision, error) {
	options := []sdk.PermissionOption{{OptionId: allow, Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow"}}
	offer := c.agent.Offer(q)
	if !offer.IsEmpty() {
		options = append(options, sdk.PermissionOption{OptionId: allowAlways, Kind: sdk.PermissionOptionKindAllowAlways, Name: "Always allow " + offer.String() + " in this project"})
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
	case chosen.OptionId == allowAlways && !offer.IsEmpty():
		decision.Approved = true
		if err := c.agent.Keep(offer); err != nil {
			v.note(err.Error())
		}
	}
	return decision, nil
}
