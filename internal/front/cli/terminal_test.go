package cli_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/astralis-go/astralis/internal/dev/clitest"
)

// A session is a command on a terminal of its own.
type session struct {
	*user
	cmd *exec.Cmd
	tty *os.File

	mu     sync.Mutex
	output bytes.Buffer
}

func (u *user) onTerminal(cmd *exec.Cmd) *session {
	cmd.Env = append(cmd.Env, "TERM=xterm")
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	u.check(err)
	u.Cleanup(func() { _ = tty.Close() })
	s := &session{user: u, cmd: cmd, tty: tty}
	go func() { _, _ = io.Copy(s, tty) }()
	return s
}

func (s *session) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.Write(p)
}

// expect waits for text, and forgets all up to its end.
func (s *session) expect(text string) {
	s.Helper()
	var seen string
	if !clitest.Eventually(func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		seen = s.output.String()
		at := strings.Index(seen, text)
		if at >= 0 {
			s.output.Next(at + len(text))
		}
		return at >= 0
	}) {
		s.Fatalf("no %q came after:\n%s", text, seen)
	}
}

func (s *session) enter(text string) {
	_, err := s.tty.WriteString(text)
	s.check(err)
}

func (s *session) exits(want int) {
	s.Helper()
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != want {
		s.Fatalf("the exit status is %d, want %d", s.cmd.ProcessState.ExitCode(), want)
	}
}

func TestWorkflowShowsProgressAndAsksOnATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t, "say fine\nwhen slow\nwait 1000 && say fine")
	u.Write("flow.go", `package main

import (
	"context"

	"github.com/astralis-go/astralis"
)

func main() {
	astralis.Main(astralis.Define("flow", func(ctx context.Context, _ struct{}) (string, error) {
		_, err := astralis.Fanout(ctx, "each", []string{"quick", "quick", "slow"}, 1, func(ctx context.Context, prompt string, _ int) (string, error) {
			return astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: prompt})
		})
		if err != nil {
			return "", err
		}
		decision, err := astralis.Approve(ctx, "confirm", "Send it?", "a\x1b[2Jb")
		if decision.Note == "spin" {
			for {
			}
		}
		return decision.Note, err
	}))
}`)
	s := u.onTerminal(u.command("run", "flow.go"))
	s.expect("1 each 2/3 · 3 model calls, 220 tokens")
	s.expect("✓ 1 fanout each 3/3")
	s.expect(`a\x1b[2Jb`)
	s.expect("Approve?")
	s.enter("perhaps\n")
	s.expect("Approve?")
	s.enter("y looks good\n")
	s.expect(`"looks good"`)
	s.exits(0)

	// Ctrl-C ends even code that ignores its context, and the journal says so.
	s = u.onTerminal(u.command("run", "flow.go"))
	s.expect("Approve?")
	s.enter("y spin\n")
	s.expect("✓ 2 approve")
	s.enter("\x03")
	s.expect("resume with:")
	s.exits(130)
	if events := u.run("journal", "last"); !strings.Contains(events, "run_interrupted") {
		t.Errorf("the journal does not say that it was interrupted:\n%s", events)
	}
}

func TestTaskAsksOnTheTerminalWhenItsOutputIsRedirected(t *testing.T) {
	t.Parallel()
	u := newUser(t, `wait 300 && call bash {"command":"touch first\n# and more","leaveSandbox":"to test"}
		call bash {"command":"touch second","leaveSandbox":"to test"}
		say done`)
	cmd := exec.Command("sh", "-c", "exec astralis run 'make files' 3<&0 >out 2>err </dev/null")
	cmd.Dir, cmd.Env = u.Dir, u.Env
	s := u.onTerminal(cmd)
	s.enter("yes\n") // typed ahead, so it does not count
	s.expect("OUTSIDE the sandbox")
	s.expect("│ touch first\r\n  │ # and more")
	s.expect("Type yes")
	s.enter("perhaps\n")
	s.expect("Type yes")
	s.enter("no, use another name\n")
	s.expect("touch second")
	s.expect("Type yes")
	s.enter("y\n")
	s.exits(0)

	if got := u.Read("out"); got != "done\n" {
		t.Errorf("stdout has %q", got)
	}
	if log := u.Read("err"); strings.Contains(log, "created  first") || !strings.Contains(log, "created  second") {
		t.Errorf("want only the second command run:\n%s", log)
	}
	if !bytes.Contains(u.Model.Requests()[1], []byte("use another name")) {
		t.Error("the model was not given the note")
	}
}

func TestTaskLeftToNohupDoesNotAsk(t *testing.T) {
	t.Parallel()
	u := newUser(t, `call bash {"command":"true","leaveSandbox":"to test"}`)
	cmd := exec.Command("sh", "-mc", "nohup astralis run 'do it' --park >log 2>&1 & wait $!")
	cmd.Dir, cmd.Env = u.Dir, u.Env
	u.onTerminal(cmd).exits(3)
}
