package acp

import (
	"os"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// Some clients start the agent anew for each request, and make a choice only once. So the
// user's state folder keeps what was chosen for each session. A loaded session may do no
// more than its saved mode allows, but that never grants anything: only flags and settings do.

// A choice is one thing that is kept. Its value is the name of its folder.
type choice string

const (
	modeChoice      choice = "modes"
	planChoice      choice = "session-planning"
	modelChoice     choice = "session-models"
	reasoningChoice choice = "session-reasoning"
)

func (ch choice) file(dir string, id sdk.SessionId) (string, error) {
	return dirs.State(string(ch), dirs.Key(realpath.Of(dir)), dirs.Key(string(id)))
}

// saved returns what was last chosen for a session, if anything was.
func (ch choice) saved(dir string, id sdk.SessionId) string {
	path, _ := ch.file(dir, id)
	text, _ := os.ReadFile(path)
	return string(text)
}

func hasChoices(dir string, id sdk.SessionId) bool {
	all := []choice{modeChoice, planChoice, modelChoice, reasoningChoice}
	return slices.ContainsFunc(all, func(ch choice) bool { return ch.saved(dir, id) != "" })
}

func (ch choice) forget(dir string, id sdk.SessionId) {
	path, _ := ch.file(dir, id)
	_ = os.Remove(path) // mostly there is none
}

// save keeps a choice that has already taken effect.
func (c *conversation) save(ch choice, value string) error {
	path, err := ch.file(c.dir, c.id)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = atomicfile.Write(path, []byte(value), 0o600)
	}
	if err != nil {
		return problem(codeFailed, "the choice holds only until the session is closed, since it can't be saved: %v", err)
	}
	return nil
}
