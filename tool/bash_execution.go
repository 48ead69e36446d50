package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/sys/netns"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/sys/unattended"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/sandbox"
)

// An execution is one command, from its start to its last result. That of a job
// outlasts its call, and gives a result to each call that asks about it.
type execution struct {
	shell
	launch    *Launch
	sandboxed bool
	started   time.Time
	errands   chan errand
	end       context.CancelCauseFunc
	// listening is closed, by noteListening, when the command first listens on a port.
	listening     chan struct{}
	noteListening func()

	// done is closed once the command is over, and exit and err are set.
	done chan struct{}
	exit sandbox.Exit
	err  error

	// outputMu guards the captures, and the call that their live output goes to.
	outputMu       sync.Mutex
	stdout, stderr *capture
	watcher        func(Stream, string)
	// reader is nil until the command gives a result before it is over.
	reader *outputReader
	// placesTold is what the model knows of where a job's ports and output are.
	placesTold []string

	mu sync.Mutex
	// id is zero unless the command is a job.
	id    int
	ports []int
	urls  []string
}

// A timeoutError is why a command that reached its timeout was ended.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("the command was killed after %v; if it needs longer, give a higher timeout", time.Duration(e))
}

// errStopped is why a job was ended that somebody had stopped.
var errStopped = errors.New("the job was stopped")

// start starts a command, whose live output goes to the call. It runs until it ends or is
// stopped, whatever becomes of ctx.
func (sh shell) start(ctx context.Context, call Call, in BashArgs, sandboxed bool) (*execution, error) {
	e := &execution{
		shell:     sh,
		sandboxed: sandboxed,
		started:   time.Now(),
		errands:   make(chan errand),
		listening: make(chan struct{}),
		done:      make(chan struct{}),
		watcher:   call.Output,
	}
	e.noteListening = sync.OnceFunc(func() { close(e.listening) })
	if sh.Jobs != nil {
		e.errands = sh.Jobs.errands
	}
	if call.Output != nil {
		call.Output = e.show
	}
	secrets := redact.FromContext(ctx, call.Secrets)
	e.stdout = newCapture(Stdout, call, secrets)
	e.stdout.file.folder = sh.outputFolder()
	e.stderr = newCapture(Stderr, call, secrets)

	e.launch = &Launch{Args: in, Command: e.command(in), Run: sh.runOutside, Publish: localURLs, errands: e.errands}
	if sandboxed {
		if err := sh.prepare(ctx, e.launch); err != nil {
			return nil, fmt.Errorf("the command did not run: %w", err)
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	e.end = end
	go func() {
		defer close(e.done)
		defer end(nil)
		e.exit, e.err = e.launch.Run(life, e.launch.Command)
	}()
	return e, nil
}

// command returns what runs for a call.
func (e *execution) command(in BashArgs) sandbox.Command {
	script := in.Command
	if e.Jobs != nil && in.endsInAmpersand() {
		script += "\nwait $! && wait"
	}
	command := sandbox.Command{
		Args:   []string{shellProgram(), "-c", "--", script},
		Stdout: &lockedWriter{&e.outputMu, e.stdout},
		Stderr: &lockedWriter{&e.outputMu, e.stderr},
		Env:    slices.Clone(e.Env),
	}
	if e.Stdin != "" {
		command.Stdin = strings.NewReader(e.Stdin)
	}
	if e.merged {
		command.Stderr = command.Stdout
	}
	if e.Jobs != nil {
		command.Listening = e.listenOn
		command.InBackground = func() bool { return e.job().ID != 0 }
	}
	return command
}

type lockedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(data)
}

// prepare readies a command for the sandbox.
func (sh shell) prepare(ctx context.Context, launch *Launch) error {
	launch.Run = sh.box.Run
	launch.Publish = func([]int) []string { return nil }
	if sh.Prepare == nil {
		return nil
	}
	err := sh.Prepare(ctx, launch)
	var unlocked []string
	for _, name := range launch.Args.Unlock { // a command may know the workspace by another path
		unlocked = append(unlocked, relativeTo(sh.box.Config().Dir(), name))
	}
	launch.Command.Locks = unlock(launch.Command.Locks, unlocked, sh.box.Workspace())
	return err
}

func (sh shell) runOutside(ctx context.Context, command sandbox.Command) (sandbox.Exit, error) {
	cmd := exec.Command(command.Args[0], command.Args[1:]...)
	cmd.Dir = sh.dir
	cmd.Env = append(unattended.Environ(cmd.Environ()), command.Env...)
	cmd.Stdin = command.Stdin
	cmd.Stdout, cmd.Stderr = command.Stdout, command.Stderr
	started, err := process.Start(ctx, cmd)
	if err != nil {
		return sandbox.Exit{}, err
	}
	if command.Listening != nil {
		netns.WatchPorts(started, command.Listening)
	}
	exit, err := started.Wait()
	return sandbox.Exit{Code: exit.Code, Strays: exit.Strays}, err
}

// show passes live output to the call that is waiting, if one is. The caller holds outputMu.
func (e *execution) show(stream Stream, text string) {
	if e.watcher != nil {
		e.watcher(stream, text)
	}
}

// watch has live output go to a call, until that takes its result.
func (e *execution) watch(call Call) {
	e.outputMu.Lock()
	defer e.outputMu.Unlock()
	e.watcher = call.Output
}

// await waits until the command is over, early is closed or the limit has passed. Meanwhile
// it runs errands, whose time does not count. An error, of ctx or of an errand, is to end the call.
func (e *execution) await(ctx context.Context, limit time.Duration, early <-chan struct{}) error {
	for {
		began := time.Now()
		select {
		case errand := <-e.errands:
			limit -= time.Since(began)
			if err := errand(ctx); err != nil {
				return err
			}
			continue
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-e.done:
		case <-early:
		case <-time.After(limit):
		}
		return nil
	}
}

func (e *execution) isOver() bool { return isClosed(e.done) }

func isClosed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

// stop ends the command, unless it is over, and waits until none of its processes is left.
func (e *execution) stop(cause error) {
	e.end(cause)
	<-e.done
}

// result returns the output that no result has had yet, with notes on how the command stands.
// An error means that the command timed out, was cancelled or could not start.
func (e *execution) result(call Call, more ...string) (Result, error) {
	job := e.job()
	details := BashDetails{Sandboxed: e.sandboxed, Job: job.ID, State: JobRunning, URLs: job.URLs}
	var exit sandbox.Exit
	var err error
	over := e.isOver()
	if over {
		exit = e.exit
		err = e.describeEnd(&details)
	}
	if over && job.ID != 0 {
		e.Jobs.noteTold(e)
	}

	e.outputMu.Lock()
	defer e.outputMu.Unlock()
	outEnds, errEnds := e.takeOutput(over)
	e.watcher = nil
	details.StdoutBytes = e.stdout.live.total
	details.StderrBytes = e.stderr.live.total

	output, _ := joinOutput(outEnds, errEnds, maxBashText)
	notes := slices.Concat(
		e.notes(details, exit.SetAside),
		droppedNotes(exit.Dropped),
		e.sandboxNotes(details, e.launch.Args.Command, output, e.launch.Command),
		e.launch.takeNotes(),
		more,
		e.jobNotes(job, details),
	)
	details.Notes = len(notes)
	room := maxBashText
	if call.MaxBytes > 0 {
		room = min(room, max(call.MaxBytes-len(appendNotes("", notes))-clipNotesSize, minBashText))
	}
	output, details.OmittedBytes = joinOutput(outEnds, errEnds, room)

	result := Result{Text: cmp.Or(appendNotes(output, notes), "(no output)")}
	result.Details, _ = jsonx.Marshal(details) // numbers, strings and booleans always encode
	return result, err
}

// describeEnd fills in how a command ended, and returns the error for its result.
func (e *execution) describeEnd(d *BashDetails) error {
	d.State = ""
	switch {
	case e.err == nil:
		d.ExitCode = e.exit.Code
		d.KilledBackground = e.exit.Strays
	case errors.Is(e.err, errStopped):
		d.State = JobStopped
		return nil
	default:
		d.ExitCode = -1
		d.TimedOut = errors.As(e.err, new(timeoutError))
	}
	return e.err
}

// takeOutput returns the output that is new. The caller holds outputMu.
func (e *execution) takeOutput(over bool) (stdout, stderr ends) {
	if over && e.reader == nil {
		return e.stdout.finish(), e.stderr.finish()
	}
	if e.reader == nil {
		e.reader = newOutputReader(e.stdout) // a job's streams are merged
	}
	return e.reader.next(over), ends{}
}
