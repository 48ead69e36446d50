// Package processtest lets a test see whether the processes it caused are gone.
package processtest

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const patience = 30 * time.Second

// A Tether is a named pipe that processes hold open for as long as they live.
// Unlike a process id, it means the same inside a sandbox and outside.
type Tether struct {
	t    testing.TB
	path string
	pipe *os.File
	ours *os.File // keeps the pipe from ending before anything holds it
}

// NewTether makes a tether in dir.
func NewTether(t testing.TB, dir string) *Tether {
	t.Helper()
	path := filepath.Join(dir, "tether")
	if err := exec.Command("mkfifo", path).Run(); err != nil {
		t.Fatal(err)
	}
	open := func(flag int) *os.File {
		file, err := os.OpenFile(path, flag|syscall.O_NONBLOCK, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return file
	}
	return &Tether{t: t, path: path, pipe: open(os.O_RDONLY), ours: open(os.O_WRONLY)}
}

// Hold returns a shell command that ties the shell, and all that it starts from
// then on, to the tether.
func (h *Tether) Hold() string { return "exec 9>'" + h.path + "'; " }

// Ready is a shell command that lets [Tether.AwaitReady] return.
const Ready = "echo >&9; "

// AwaitReady waits until a holder has run [Ready].
func (h *Tether) AwaitReady() {
	h.t.Helper()
	_ = h.pipe.SetReadDeadline(time.Now().Add(patience))
	if _, err := h.pipe.Read(make([]byte, 1)); err != nil {
		h.t.Fatalf("the process did not get ready: %v", err)
	}
}

// AwaitGone fails the test unless every holder ends.
func (h *Tether) AwaitGone() {
	h.t.Helper()
	h.ours.Close()
	_ = h.pipe.SetReadDeadline(time.Now().Add(patience))
	if _, err := io.Copy(io.Discard, h.pipe); err != nil {
		h.t.Fatalf("a process was left running: %v", err)
	}
}
