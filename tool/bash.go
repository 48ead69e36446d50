package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/jsonx"
	"github.com/astralis-go/astralis/internal/process"
	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/sandbox"
)

const (
	defaultBashTimeout = 120 * time.Second
	maxBashTimeout     = 24 * time.Hour
	maxCommandBytes    = 128<<10 - 1 // Linux's limit on one argument

	bashDescription = "Run a command in a new shell in the workspace, with no stdin. " +
		"Long output loses its middle. Background processes end with the command."
)

// BashOptions tune the shell tool.
type BashOptions struct {
	// Timeout applies to a call that gives none. The default is 120 seconds.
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
	sh := shell{BashOptions: options, box: box,
		wayOut: "Its Writable, ReadOnly and Network settings allow more, and only the workflow's author can change them."}
	t := typed("bash", bashDescription, func(ctx context.Context, call Call, in args) (Result, error) {
		return sh.run(ctx, call, BashArgs{Command: in.Command, Timeout: in.Timeout}, true)
	})
	t.reach = runsCommand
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
}

// AgentBashOptions tune [AgentBash].
type AgentBashOptions struct {
	BashOptions
	// Outside, if set, is called before each command. True runs it outside the
	// sandbox, whatever its arguments say.
	Outside func() bool
}

// AgentBash is [Bash] for an agent that a person watches over: a call may leave
// the sandbox, and then runs in dir with all of the user's rights. Give it a
// [RuleFunc] that asks about any call whose [BashArgs] have LeaveSandbox.
//
// The sandbox is not started until a command needs it, and may be nil. The
// definition that a model sees is the same whatever the options.
func AgentBash(dir string, box *sandbox.Sandbox, options AgentBashOptions) Tool {
	sh := shell{BashOptions: options.BashOptions, box: box, dir: dir,
		wayOut: "To run it outside, call again with leaveSandbox set to the reason."}
	t := typed("bash", bashDescription, func(ctx context.Context, call Call, in BashArgs) (Result, error) {
		if in.LeaveSandbox != "" || options.Outside != nil && options.Outside() {
			return sh.run(ctx, call, in, false)
		}
		if box == nil {
			return Result{}, errors.New("the command did not run: there is no sandbox here. " + sh.wayOut)
		}
		if err := box.Check(); err != nil {
			return Result{}, fmt.Errorf("the command did not run: %w. %s", err, sh.wayOut)
		}
		return sh.run(ctx, call, in, true)
	})
	t.reach = runsCommand
	return t
}

// BashDetails are the Details of a command's [Result].
type BashDetails struct {
	// ExitCode is 128 plus the number of a fatal signal, and -1 for a command that
	// timed out or was cancelled.
	ExitCode  int  `json:"exitCode"`
	Sandboxed bool `json:"sandboxed"`
	TimedOut  bool `json:"timedOut,omitzero"`
	// StdoutBytes and StderrBytes count all output, after redaction, and
	// OmittedBytes the part of it that the result's text lacks.
	StdoutBytes  int64 `json:"stdoutBytes"`
	StderrBytes  int64 `json:"stderrBytes"`
	OmittedBytes int64 `json:"omittedBytes,omitzero"`
	// KilledBackground is true if processes outlived the command, and were killed.
	KilledBackground bool `json:"killedBackground,omitzero"`
}

type shell struct {
	BashOptions
	box    *sandbox.Sandbox
	dir    string
	wayOut string // what a model can do about the sandbox
}

var shellProgram = sync.OnceValue(func() string {
	path, _ := exec.LookPath("bash")
	return cmp.Or(path, "/bin/sh")
})

func (sh shell) run(ctx context.Context, call Call, in BashArgs, sandboxed bool) (Result, error) {
	if err := in.check(); err != nil {
		return Result{}, err
	}
	limit := cmp.Or(max(sh.Timeout, 0), defaultBashTimeout)
	if in.Timeout > 0 {
		limit = time.Duration(min(in.Timeout, maxBashTimeout.Seconds()) * float64(time.Second))
	}
	late := fmt.Errorf("the command was killed after %v; if it needs longer, give a higher timeout", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, late)
	defer cancel()

	secrets := redact.New(call.Secrets...)
	stdout, stderr := newCapture(Stdout, call, secrets), newCapture(Stderr, call, secrets)
	exit, err := sh.execute(ctx, in.Command, sandboxed, stdout, stderr)
	stdout.finish()
	stderr.finish()

	text, omitted := joinOutput(stdout, stderr)
	details := BashDetails{
		ExitCode: exit.Code, Sandboxed: sandboxed, TimedOut: errors.Is(err, late), KilledBackground: exit.Strays,
		StdoutBytes: stdout.total, StderrBytes: stderr.total, OmittedBytes: omitted,
	}
	if err != nil {
		details.ExitCode, details.KilledBackground = -1, false
	}
	text = appendNotes(text, sh.notes(details, exit.SetAside, text))
	data, marshalErr := jsonx.Marshal(details)
	return Result{Text: cmp.Or(text, "(no output)"), Details: data}, cmp.Or(err, marshalErr)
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

func (sh shell) execute(ctx context.Context, command string, sandboxed bool, stdout, stderr io.Writer) (sandbox.Exit, error) {
	args := []string{shellProgram(), "-c", "--", command}
	if sandboxed {
		return sh.box.Run(ctx, sandbox.Command{Args: args, Stdout: stdout, Stderr: stderr})
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = sh.dir, stdout, stderr
	exit, err := process.Run(ctx, cmd)
	return sandbox.Exit{Code: exit.Code, Strays: exit.Strays}, err
}
