package acp

import (
	"os"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/renameio/v2"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/dirs"
)

// Some clients start the agent anew for each request, and set a mode only once.
// So the user's state folder keeps it, and a loaded session may do no more than
// that allowed. It never grants anything: only flags and settings do.

func modeFile(dir string, id sdk.SessionId) (string, error) {
	return dirs.State("modes", dirs.Key(dirs.Real(dir)), dirs.Key(string(id)))
}

func keepMode(dir string, id sdk.SessionId, m sdk.SessionModeId) error {
	path, err := modeFile(dir, id)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(m), 0o600)
}

// keptMode returns the mode that was last set for a session, if any was.
func keptMode(dir string, id sdk.SessionId) mode.Mode {
	path, _ := modeFile(dir, id)
	text, _ := os.ReadFile(path)
	return mode.Mode(text)
}

// within returns p, less whatever m does not allow.
func within(m mode.Mode, p mode.Permissions) mode.Permissions {
	if !slices.Contains(mode.All(), m) {
		return p
	}
	limit, order := m.Permissions(), []mode.Action{mode.Deny, mode.AskFirst, mode.Allow}
	lesser := func(a, b mode.Action) mode.Action { return order[min(slices.Index(order, a), slices.Index(order, b))] }
	return mode.Permissions{
		Read: lesser(p.Read, limit.Read), Write: lesser(p.Write, limit.Write), Shell: lesser(p.Shell, limit.Shell), Unbound: p.Unbound && limit.Unbound,
	}
}
