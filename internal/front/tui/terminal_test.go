package tui_test

import (
	"bytes"
	"image/color"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/front/cli"
	"github.com/astralis-go/astralis/sandbox"
)

func TestMain(m *testing.M) { clitest.Main(m, cli.Main) }

// patience is how long a test waits for what should come at once, on a machine that may be very busy.
const patience = 3 * time.Minute

// What the keys send, and what the screen says when it waits for the user.
const (
	enter, esc, tab, up, down, backspace = "\r", "\x1b[27u", "\t", "\x1b[A", "\x1b[B", "\x7f"
	ctrlC, ctrlD, ctrlG, ctrlJ           = "\x03", "\x04", "\x07", "\n"
	ctrlL, ctrlO, shiftTab, altEnter     = "\x0c", "\x0f", "\x1b[Z", "\x1b\r"

	idle     = "Ask anything"
	asking   = "Type your answer"
	choosing = "Type to filter"
)

// A user has a home, a workspace and a model that follows a script.
type user struct {
	t             *testing.T
	home, dir     string
	model         *clitest.Model
	env           []string
	width, height int
	background    color.Color
}

func newUser(t *testing.T, script string) *user {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	u := &user{t: t, home: home, dir: filepath.Join(home, "work"), model: clitest.NewModel(script), background: color.Black, width: 80, height: 24}
	t.Cleanup(u.model.Close)
	// The emulator cuts rows off when it narrows, as xterm does.
	u.env = append(clitest.Env(home), "TERM=xterm-256color", "COLORTERM=truecolor", "XTERM_VERSION=1")
	check(t, os.Mkdir(u.dir, 0o700))
	check(t, u.model.Use(home))
	return u
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (u *user) needsSandbox() {
	box, err := sandbox.New(sandbox.Config{Workspace: u.dir})
	if err == nil {
		err = box.Check()
	}
	if err != nil {
		need.Missing(u.t, "needs a working sandbox (bubblewrap):", err)
	}
}

func (u *user) write(name, text string) {
	path := filepath.Join(u.dir, name)
	check(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(u.t, os.WriteFile(path, []byte(text), 0o700))
}

func (u *user) settings(text string) { u.write("../.config/astralis/settings.json", text) }

// file returns the text of a file, or nothing if there is none.
func (u *user) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(u.dir, name))
	return string(text)
}

func (u *user) wantFile(name, want string) {
	u.t.Helper()
	if got := u.file(name); got != want {
		u.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// lastRequest checks what the model was last sent. A text after ! must be absent.
func (u *user) lastRequest(texts ...string) {
	u.t.Helper()
	requests := u.model.Requests()
	wantAll(u.t, "the last request", string(requests[len(requests)-1]), texts)
}

func wantAll(t *testing.T, what, got string, texts []string) {
	t.Helper()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(got, text) == absent {
			t.Fatalf("whether %s has %q should be %t:\n%s", what, text, !absent, got)
		}
	}
}

// A terminal shows one process.
type terminal struct {
	t     *testing.T
	cmd   *exec.Cmd
	pty   *os.File
	ended chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	output   bytes.Buffer
}

// chat starts astralis, and waits for its header.
func (u *user) chat(args ...string) *terminal {
	u.t.Helper()
	term := u.start("astralis", args...)
	term.see("workspace", idle)
	return term
}

func (u *user) start(program string, args ...string) *terminal {
	term := &terminal{t: u.t, cmd: exec.Command(program, args...), emulator: vt.NewEmulator(u.width, u.height), ended: make(chan struct{})}
	term.cmd.Dir, term.cmd.Env = u.dir, u.env
	term.emulator.SetBackgroundColor(u.background)
	var err error
	term.pty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Cols: uint16(u.width), Rows: uint16(u.height)})
	check(u.t, err)
	go func() { // the answers to queries
		_, _ = io.Copy(term.pty, term.emulator)
		_, _ = io.Copy(io.Discard, term.emulator)
	}()
	go func() {
		defer close(term.ended)
		_, _ = io.Copy(term, term.pty)
		_ = term.cmd.Wait()
	}()
	u.t.Cleanup(func() {
		term.signal(syscall.SIGTERM)
		_ = term.pty.Close()
		_ = term.emulator.InputPipe().(io.Closer).Close()
		wantAll(u.t, "the output", term.raw(), []string{"!DATA RACE", "!a fault in astralis"})
	})
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.output.Write(p)
	return term.emulator.Write(p)
}

// raw returns every byte that the process has written.
func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.output.String()
}

// text returns the scrollback and the screen.
func (term *terminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var text strings.Builder
	for _, line := range term.emulator.Scrollback().Lines() {
		text.WriteString(line.String() + "\n")
	}
	return text.String() + term.emulator.String()
}

func (term *terminal) until(what string, done func() bool) {
	term.t.Helper()
	for deadline := time.Now().Add(patience); ; {
		over := time.Now().After(deadline)
		select {
		case <-term.ended:
			over = true
		case <-time.After(10 * time.Millisecond):
		}
		if done() {
			return
		} else if over {
			term.t.Fatalf("waited in vain for %s:\n%s", what, term.text())
		}
	}
}

// see waits until the texts are on the terminal, in that order.
func (term *terminal) see(texts ...string) {
	term.t.Helper()
	term.until(strings.Join(texts, " … "), func() (found bool) {
		rest := term.text()
		for _, text := range texts {
			if _, rest, found = strings.Cut(rest, text); !found {
				break
			}
		}
		return found
	})
}

func (term *terminal) gone(text string) {
	term.t.Helper()
	term.until("the end of "+text, func() bool { return !strings.Contains(term.text(), text) })
}

// shows checks the terminal as it is now. A text after ! must be absent.
func (term *terminal) shows(texts ...string) {
	term.t.Helper()
	wantAll(term.t, "the terminal", term.text(), texts)
}

func (term *terminal) press(keys ...string) {
	_, err := term.pty.WriteString(strings.Join(keys, ""))
	check(term.t, err)
}

func (term *terminal) paste(text string) { term.press("\x1b[200~", text, "\x1b[201~") }

// send enters a line, and waits for the texts.
func (term *terminal) send(line string, texts ...string) {
	term.t.Helper()
	if term.press(line, enter); len(texts) > 0 {
		term.see(texts...)
	}
}

// turn sends a message, and waits for the texts after it and for the end of the turn.
func (term *terminal) turn(message string, texts ...string) {
	term.t.Helper()
	term.send(message, append([]string{"❯ " + message}, texts...)...)
	term.settle()
}

// settle waits for all that has been sent to be dealt with, since commands wait their turn.
func (term *terminal) settle() {
	term.t.Helper()
	const reply = "/steps takes nothing"
	before := strings.Count(term.text(), reply)
	term.send("/steps now")
	term.until("the queue to empty", func() bool { return strings.Count(term.text(), reply) > before })
}

func (term *terminal) resize(width, height int) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emulator.Resize(width, height)
	check(term.t, pty.Setsize(term.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

// hangUp closes the terminal. That waits for the read in progress, so the process must be drawing.
func (term *terminal) hangUp() {
	check(term.t, term.pty.Close())
}

func (term *terminal) signal(s os.Signal) {
	_ = term.cmd.Process.Signal(s) // it may have ended
	term.wait()
}

func (term *terminal) wait() {
	term.t.Helper()
	select {
	case <-term.ended:
	case <-time.After(patience):
		_ = term.cmd.Process.Kill()
		term.t.Fatalf("it does not end:\n%s", term.text())
	}
}

func (term *terminal) exits(status int) {
	term.t.Helper()
	if term.wait(); term.cmd.ProcessState.ExitCode() != status {
		term.t.Fatalf("it ended with %s, want status %d:\n%s", term.cmd.ProcessState, status, term.text())
	}
}

func (term *terminal) quit() {
	term.t.Helper()
	term.press(ctrlD)
	term.exits(0)
}
