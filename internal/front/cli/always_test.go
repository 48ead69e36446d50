package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

func TestAlwaysOnATasksTerminalIsKeptUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	u := newUser(t, `call bash {"command":"touch first 2>/dev/null"}
		call bash {"command":"touch second"}
		say done`)
	box, err := sandbox.New(sandbox.Config{Workspace: u.Dir})
	if err != nil || box.Check() != nil {
		need.Missing(t, "there is no working sandbox")
	}
	cmd := exec.Command("sh", "-c", "exec astralis run 'make files' --mode auto 3<&0 >out 2>err </dev/null")
	cmd.Dir, cmd.Env = u.Dir, u.Env
	s := u.onTerminal(cmd)
	s.expect(`always allows "touch *" in this project`)
	s.expect("Type yes")
	s.enter("always\n")
	s.exits(0)
	if log := u.Read("err"); !strings.Contains(log, "created  second") {
		t.Errorf("the second command did not run:\n%s", log)
	}

	if listed := u.run("settings"); !strings.Contains(listed, `["touch *"]`) {
		t.Errorf("the rule is not listed:\n%s", listed)
	}
	u.run("settings", "remove", "project.allow-commands", "touch *")
	if saved := u.run("settings", "--json"); strings.Contains(saved, "projects") {
		t.Errorf("the settings are %s", saved)
	}
}
