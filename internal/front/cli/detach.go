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

	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/runs"
)

// detachedEnv gives the process in the background the id of its run.
const detachedEnv = "ASTRALIS_DETACHED"

// detachedID returns that id, if this is that process. Its children are not.
var detachedID = sync.OnceValue(func() string {
	defer os.Unsetenv(detachedEnv)
	return os.Getenv(detachedEnv)
})

// handOver runs this same command again in the background, with its output in a log beside
// the journal. It waits until the run has begun, so that a mistake in the command is still seen here.
func (a *app) handOver(ctx context.Context, job *session.Job, stdin []byte) error {
	before := job.Events(ctx)
	dir := filepath.Dir(job.Path())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(dir, runs.LogName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{
		Path:        self,
		Args:        os.Args,
		Env:         append(os.Environ(), detachedEnv+"="+job.ID),
		Stdin:       bytes.NewReader(stdin),
		Stdout:      log,
		Stderr:      log,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for len(exited) == 0 && job.Events(ctx) <= before {
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), cmd.Process.Signal(syscall.SIGTERM))
		}
		time.Sleep(10 * time.Millisecond)
	}
	if job.Events(ctx) > before {
		return a.leave(job, "It goes on in the background. Follow it with")
	}

	<-exited
	if said, _ := io.Copy(os.Stderr, io.NewSectionReader(log, logStart, 1<<20)); said == 0 {
		note("error: the run ended before it began (%s), and wrote no reason to %s: is the disk full?", cmd.ProcessState, log.Name())
	}
	if logStart == 0 {
		_ = os.Remove(log.Name())
		_ = os.Remove(dir) // only if it is empty
	}
	return exitStatus(cmd.ProcessState.ExitCode())
}

// leave prints the id of a run that goes on without this process, and how to follow it.
func (a *app) leave(job *session.Job, how string) error {
	note("%s: %s", how, a.commandOn("attach", job.ID))
	defer note("journal: %s", job.Path())
	return say(job.ID)
}
