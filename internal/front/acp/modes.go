package acp

import (
	"os"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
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

// modes lists those on offer, with the one that the conversation was opened in.
func (c *conversation) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: customMode}
	for _, m := range mode.All() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(m), Name: string(m), Description: new(describeMode(m))})
		if m.Permissions() == c.permissions {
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
