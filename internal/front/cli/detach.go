package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

// detachedEnv gives the process in the background the id of its run.
const detachedEnv = "ASTRALIS_DETACHED"

// detachedID returns that id, if this is that process. Its children are not.
var detachedID = sync.OnceValue(func() string {
	defer os.Unsetenv(detachedEnv)
	return os.Getenv(detachedEnv)
})

// begin chooses the id of a new run, and under --detach hands the run to another process.
func (j *job) begin(ctx context.Context, runsDir string, stdin []byte) (id string, detached bool, err error) {
	if id = detachedID(); id == "" {
		id = journal.NewID()
	}
	detached, err = j.handOver(ctx, id, journal.PathOf(runsDir, id), stdin)
	return id, detached, err
}

// handOver runs this same command again in the background, if that is asked for
// and this is not that process. It waits until the run has begun, so that a
// mistake in the command is still seen here.
func (j *job) handOver(ctx context.Context, id, path string, stdin []byte) (detached bool, err error) {
	if !j.detach || detachedID() != "" {
		return false, nil
	}
	before, _ := journal.Peek(path) // a new run has no events
	logPath := filepath.Join(filepath.Dir(path), runs.LogName)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return true, err
	}
	log, err := os.OpenFile(logPath, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return true, err
	}
	defer log.Close()
	earlier, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return true, err
	}
	self, err := os.Executable()
	if err != nil {
		return true, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Args[0], cmd.Dir, cmd.Env = os.Args[0], j.startedIn, append(os.Environ(), detachedEnv+"="+id)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return true, err
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()

	for gone := false; ; {
		if now, err := journal.Peek(path); err == nil && now.Events > before.Events {
			note("It goes on in the background. Follow it with: %s", j.commandOn("attach", id))
			defer note("journal: %s", path)
			return true, say(id)
		}
		if gone {
			if said, _ := io.Copy(os.Stderr, io.NewSectionReader(log, earlier, 1<<20)); said == 0 {
				note("error: the run ended before it began (%s), and wrote no reason to %s: is the disk full?", cmd.ProcessState, logPath)
			}
			if earlier == 0 {
				_, _ = os.Remove(logPath), os.Remove(filepath.Dir(path)) // the folder only if it is empty
			}
			return true, exitStatus(cmd.ProcessState.ExitCode())
		}
		select {
		case <-exited:
			gone = true
		case <-ctx.Done():
			return true, errors.Join(ctx.Err(), cmd.Process.Signal(syscall.SIGTERM))
		case <-time.After(10 * time.Millisecond):
		}
	}
}
