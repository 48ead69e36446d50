package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/unattended"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/sandbox"
)

// DefaultBashTimeout applies to a command whose call and options give none.
const DefaultBashTimeout = 120 * time.Second

const (
	maxBashTimeout  = 24 * time.Hour
	maxCommandBytes = 128<<10 - 1 // Linux's limit on one argument

	bashDescription = "Run a command in a new shell in the workspace, with no stdin. " +
		"Long output loses its middle. Background processes end with the command."
)

// BashOptions tune the shell tool.
type BashOptions struct {
	// Timeout applies to a call that gives none. The default is [DefaultBashTimeout].
	Timeout time.Duration
}

// Bash returns the tool "bash", which runs every command in box. [NewSet] fails
// if the sandbox cannot start. A command that exits with a status other than 0 is
// a result and not an error; its [BashDetails] have the code.
func Bash(box *sandbox.Sandbox, options BashOptions) Tool {
	type args struct {
		Command string  `json:"command"`
		Timeout float64 `json:"timeout,omitzero" jsonschema:"description=Seconds"`
	}
	sh := shell{
		AgentBashOptions: AgentBashOptions{BashOptions: options},
		box:              box,
		maxSeconds:       maxBashTimeout.Seconds(),
		advice:           "Its Writable, ReadOnly and Network settings allow more, and only the workflow's author can change them.",
	}
	t := typed("bash", bashDescription, func(ctx context.Context, call Call, in args) (Result, error) {
		return sh.run(ctx, call, BashArgs{Command: in.Command, Timeout: in.Timeout}, true)
	})
	t.kind = KindExecute
	if box == nil {
		t.err = errors.New("it needs a sandbox; make one with sandbox.New")
	} else {
		t.err = box.Check()
	}
	return t
}

// BashArgs are the arguments of [AgentBash], for its rule to decode.
type BashArgs struct {
	Command string  `json:"command"`
	Timeout float64 `json:"timeout,omitzero" jsonschema:"description=Seconds"`
	// LeaveSandbox, unless it is empty, runs the command outside the sandbox.
	LeaveSandbox string `json:"leaveSandbox,omitempty" jsonschema:"description=Why it must run outside the sandbox (no network; .git is read-only). The user is asked."`
	// Unlock names locked paths that the command may change. See [Launch].
	Unlock []string `json:"unlock,omitempty" jsonschema:"description=Locked paths that it must change. The user is asked."`
}

// AgentBashOptions tune [AgentBash].
type AgentBashOptions struct {
	BashOptions
	// Outside, if set, is called before each command. True runs it outside the
	// sandbox, whatever its arguments say.
	Outside func() bool
	// Tmp, if set, returns the folder in which output that is too long for a result is
	// kept whole. It is [sandbox.World.Tmp] for commands that run in a world.
	Tmp func() (sandbox.Scratch, error)
	// Prepare, if set, is called before each command in the sandbox, with the call's
	// context. It can add locks, for one. An error keeps the command from running.
	Prepare func(context.Context, *Launch) error
}

// AgentBash is [Bash] for an agent that a person watches over: a call may leave
// the sandbox, and then runs in dir with all of the user's rights. Give it a
// [RuleFunc] that asks about any call whose [BashArgs] have LeaveSandbox or Unlock.
//
// A command's stderr is merged into its stdout, in the order written. A timeout of
// 10,000 or more is read as milliseconds, as other agents' shells take it.
//
// The sandbox is not started until a command needs it, and may be nil. The
// definition that a model sees is the same whatever the options.
func AgentBash(dir string, box *sandbox.Sandbox, options AgentBashOptions) Tool {
	sh := shell{
		AgentBashOptions: options,
		box:              box,
		dir:              dir,
		merged:           true,
		maxSeconds:       9999,
		advice:           "To run it outside, call again with leaveSandbox set to the reason.",
	}
	t := typed("bash", bashDescription, func(ctx context.Context, call Call, in BashArgs) (Result, error) {
		if in.LeaveSandbox != "" || options.Outside != nil && options.Outside() {
			return sh.run(ctx, call, in, false)
		}
		if box == nil {
			return Result{}, errors.New("the command did not run: there is no sandbox here. " + sh.advice)
		}
		if err := box.Check(); err != nil {
			return Result{}, fmt.Errorf("the command did not run: %w. %s", err, sh.advice)
		}
		return sh.run(ctx, call, in, true)
	})
	t.kind = KindExecute
	return t
}

// BashDetails are the Details of a command's [Result].
type BashDetails struct {
	// ExitCode is 128 plus the number of a fatal signal, and -1 for a command that
	// timed out or was cancelled.
	ExitCode  int  `json:"exitCode"`
	Sandboxed bool `json:"sandboxed"`
	TimedOut  bool `json:"timedOut,omitzero"`
	// StdoutBytes and StderrBytes count all output, after redaction and without
	// colours, and OmittedBytes what was cut from the middle of the result's text.
	StdoutBytes  int64 `json:"stdoutBytes"`
	StderrBytes  int64 `json:"stderrBytes"`
	OmittedBytes int64 `json:"omittedBytes,omitzero"`
	// KilledBackground is true if processes outlived the command, and were killed.
	KilledBackground bool `json:"killedBackground,omitzero"`
}

// A shell runs the commands of [Bash] or [AgentBash].
type shell struct {
	AgentBashOptions
	box        *sandbox.Sandbox
	dir        string
	merged     bool    // stderr goes to stdout
	maxSeconds float64 // a greater timeout is in milliseconds
	advice     string  // what a model can do about the sandbox
}

var shellProgram = sync.OnceValue(func() string {
	path, _ := exec.LookPath("bash")
	return cmp.Or(path, "/bin/sh")
})

// run runs one command. It returns the output so far even with an error, which means that the
// command timed out, was cancelled or could not start.
func (sh shell) run(ctx context.Context, call Call, in BashArgs, sandboxed bool) (Result, error) {
	if err := in.check(); err != nil {
		return Result{}, err
	}
	limit, notes := sh.timeout(in.Timeout)
	timedOut := fmt.Errorf("the command was killed after %v; if it needs longer, give a higher timeout", limit)

	secrets := redact.FromContext(ctx, call.Secrets)
	stdout := newCapture(Stdout, call, secrets)
	stderr := newCapture(Stderr, call, secrets)
	stdout.file.folder = sh.outputFolder()
	command := sandbox.Command{Args: []string{shellProgram(), "-c", "--", in.Command}, Stdout: stdout, Stderr: stderr}
	if sh.merged {
		command.Stderr = stdout
	}
	errands := make(chan func(context.Context))
	launch := &Launch{Args: in, Command: command, Run: sh.runOutside, errands: errands}
	if sandboxed {
		if err := sh.prepare(ctx, launch); err != nil {
			return Result{}, fmt.Errorf("the command did not run: %w", err)
		}
	}
	var exit sandbox.Exit
	var err error
	life, end := context.WithCancelCause(ctx)
	defer end(nil)
	done := make(chan struct{})
	go func() {
		defer close(done)
		exit, err = launch.Run(life, launch.Command)
	}()
	if !attend(ctx, done, errands, limit) {
		end(timedOut)
		<-done
	}
	outEnds := stdout.finish()
	errEnds := stderr.finish()

	details := BashDetails{
		ExitCode:         exit.Code,
		Sandboxed:        sandboxed,
		TimedOut:         errors.Is(err, timedOut),
		StdoutBytes:      stdout.live.total,
		StderrBytes:      stderr.live.total,
		KilledBackground: exit.Strays && err == nil,
	}
	if err != nil {
		details.ExitCode = -1
	}
	output, _ := joinOutput(outEnds, errEnds, maxBashText)
	notes = slices.Concat(sh.notes(details, exit.SetAside), sh.sandboxNotes(details, in.Command, output, launch.Command.Locks), launch.takeNotes(), notes)
	room := maxBashText
	if call.MaxBytes > 0 {
		room = min(room, max(call.MaxBytes-len(appendNotes("", notes))-clipNotesSize, minBashText))
	}
	output, details.OmittedBytes = joinOutput(outEnds, errEnds, room)

	result := Result{Text: cmp.Or(appendNotes(output, notes), "(no output)")}
	result.Details, _ = jsonx.Marshal(details) // numbers and booleans always encode
	return result, err
}

// timeout returns how long a command may take, with a note if the value that the
// call gave was not read as seconds.
func (sh shell) timeout(given float64) (limit time.Duration, notes []string) {
	switch {
	case given == 0:
		return cmp.Or(max(sh.Timeout, 0), DefaultBashTimeout), nil
	case given <= sh.maxSeconds:
		return time.Duration(given * float64(time.Second)), nil
	}
	seconds := min(given/1000, maxBashTimeout.Seconds())
	note := fmt.Sprintf("The timeout is in seconds. One over %g is read as milliseconds, so this one was %g s.", sh.maxSeconds, seconds)
	return time.Duration(seconds * float64(time.Second)), []string{note}
}

func (in BashArgs) check() error {
	switch {
	case strings.TrimSpace(in.Command) == "":
		return errors.New("the command is empty")
	case strings.Contains(in.Command, "\x00"):
		return errors.New(`a command cannot hold a NUL byte; print one with printf '\0'`)
	case len(in.Command) > maxCommandBytes:
		return errors.New("a command must be under 128 KiB; write it to a file, and run that")
	case in.Timeout < 0:
		return errors.New("the timeout must be a positive number of seconds")
	}
	return nil
}

// prepare readies a command for the sandbox.
func (sh shell) prepare(ctx context.Context, launch *Launch) error {
	launch.Run = sh.box.Run
	if sh.Prepare == nil {
		return nil
	}
	err := sh.Prepare(ctx, launch)
	launch.Command.Locks = unlock(launch.Command.Locks, launch.Args.Unlock, sh.box.Workspace())
	return err
}

// attend runs errands until done is closed, and reports whether that came within limit.
// The time that errands take is not counted.
func attend(ctx context.Context, done <-chan struct{}, errands <-chan func(context.Context), limit time.Duration) bool {
	for {
		began := time.Now()
		select {
		case <-done:
			return true
		case <-time.After(limit):
			return false
		case errand := <-errands:
			limit -= time.Since(began)
			errand(ctx)
		}
	}
}

func (sh shell) runOutside(ctx context.Context, command sandbox.Command) (sandbox.Exit, error) {
	cmd := exec.Command(command.Args[0], command.Args[1:]...)
	cmd.Dir = sh.dir
	cmd.Env = unattended.Environ(cmd.Environ())
	cmd.Stdout, cmd.Stderr = command.Stdout, command.Stderr
	exit, err := process.Run(ctx, cmd)
	return sandbox.Exit{Code: exit.Code, Strays: exit.Strays}, err
}

// UnlockQuestion returns what to ask a person about a call that has Unlock.
func (in BashArgs) UnlockQuestion() string {
	var names []string
	for _, path := range in.Unlock {
		name := strconv.Quote(filepath.Clean(path))
		if filepath.Clean(path) == "." {
			name = "anything in the workspace"
		}
		names = append(names, name)
	}
	return fmt.Sprintf("Let this command change or delete %s? There is no copy, so undo won't cover that. It stays in the sandbox.", strings.Join(names, ", "))
}

// unlock returns locks without those at or beneath the named paths. A path that is
// inside a locked folder becomes an exception to it. Links are not followed, so
// that no more is unlocked than the question named.
func unlock(locks []sandbox.Lock, names []string, workspace string) []sandbox.Lock {
	locks = slices.Clone(locks)
	for _, name := range names {
		path := filepath.Clean(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(workspace, path)
		}
		locks = slices.DeleteFunc(locks, func(lock sandbox.Lock) bool { return realpath.Within(lock.Path, path) })
		for i, lock := range locks {
			if realpath.Within(path, lock.Path) {
				locks[i].Except = append(slices.Clip(lock.Except), path)
			}
		}
	}
	return locks
}
