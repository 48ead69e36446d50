package cli_test

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/clitest"
)

// A user runs astralis, and fails the test when that goes wrong.
type user struct {
	*testing.T
	*clitest.User
}

func newUser(t *testing.T, script string) *user { return &user{t, clitest.NewUser(t, script)} }

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), "astralis", args...)
	cmd.Dir, cmd.Env = u.Dir, u.Env
	return cmd
}

// run returns the stdout of a command that must succeed.
func (u *user) run(args ...string) string {
	u.Helper()
	var stderr bytes.Buffer
	cmd := u.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		u.Fatalf("astralis %q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}
