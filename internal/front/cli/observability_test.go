package cli_test

import (
	"strings"
	"testing"
)

// The terminal follows a run's events too, and must not take them from the recorder.
func TestRunsOnATerminalAreTraced(t *testing.T) {
	t.Parallel()
	u := newUser(t, "say Hello.\nwhen again\nsay Goodbye.")
	wantTraced := func(steps string) {
		t.Helper()
		if got := u.run("trace", "last"); !strings.Contains(got, `"source": "trace"`) || !strings.Contains(got, `"steps": `+steps) {
			t.Errorf("want a trace of %s steps:\n%s", steps, got)
		}
	}
	task := u.onTerminal(u.command("run", "greet me", "--observability", "on"))
	task.expect("Hello.")
	task.exits(0)
	wantTraced("1")

	chat := u.onTerminal(u.command("--observability", "on"))
	chat.expect("fake/m")
	chat.enter("greet me\r")
	chat.expect("Hello.")
	chat.enter("again\r")
	chat.expect("Goodbye.")
	chat.enter("/exit\r")
	chat.exits(0)
	wantTraced("2")
}
