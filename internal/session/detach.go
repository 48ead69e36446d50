package session

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/astralis-go/astralis/internal/session/runs"
)

// ErrNotBegun means that a process in the background ended before its run began, and has said why.
var ErrNotBegun = errors.New("the run ended before it began")

// Detach starts cmd, which is to do the job in the background, with its output in a log beside
// the journal. It waits until the run has begun, so that a mistake is still seen here: if cmd
// ends first, what it printed is copied to out, and the error is [ErrNotBegun].
func (j *Job) Detach(ctx context.Context, cmd *exec.Cmd, out io.Writer) error {
	before := j.events()
	dir := filepath.Dir(j.Path())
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
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for len(exited) == 0 && j.events() <= before {
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), cmd.Process.Signal(syscall.SIGTERM))
		}
		time.Sleep(10 * time.Millisecond)
	}
	if j.events() > before {
		return nil
	}

	<-exited
	if said, _ := io.Copy(out, io.NewSectionReader(log, logStart, 1<<20)); said == 0 {
		j.Session.note("error: %v (%s), and wrote no reason to %s: is the disk full?", ErrNotBegun, cmd.ProcessState, log.Name())
	}
	if logStart == 0 {
		_ = os.Remove(log.Name())
		_ = os.Remove(dir) // only if it is empty
	}
	return ErrNotBegun
}
