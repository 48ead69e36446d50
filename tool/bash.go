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
	"github.com/astralis-go/astralis/sandbox"
)

// DefaultBashTimeout is how long a call waits for a command, if neither it nor the options give a timeout.
const DefaultBashTimeout = 120 * time.Second

const (
	maxBashTimeout  = 24 * time.Hour
	maxCommandBytes = 128<<10 - 1 // Linux's limit on one argument

	// A call waits startPatience for a background command to end or to open a port, and
	// after a port bannerPatience for what a server then prints.
	startPatience  = 3 * time.Second
	bannerPatience = 200 * time.Millisecond

	bashDescription = "Run a command in a new shell in the workspace, with no stdin. Long output loses its middle."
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
	t := typed("bash", bashDescription+" Background processes end with the command.", func(ctx context.Context, call Call, in args) (Result, error) {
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
	// Background has the command run on as one of [AgentBashOptions.Jobs].
	Background bool `json:"background,omitzero" jsonschema:"description=Keep it running as a job (such as a server)"`
	// LeaveSandbox, unless it is empty, runs the command outside the sandbox.
	LeaveSandbox string `json:"leaveSandbox,omitempty" jsonschema:"description=Why it must run outside the sandbox (which has no credentials). The user is asked."`
	// Unlock names locked paths that the command may change. See [Launch].
	Unlock []string `json:"unlock,omitempty" jsonschema:"description=Locked paths that it must change. The user is asked."`
}

// AgentBashOptions tune [AgentBash].
type AgentBashOptions struct {
	BashOptions
	// Outside, if set, is called before each command. True runs it outside the
	// sandbox, whatever its arguments say.
	Outside func() bool
	// Env holds more variables, as NAME=VALUE, and Stdin the input, of each command, wherever it runs.
	Env   []string
	Stdin string
	// Tmp, if set, returns the folder in which output that is too long for a result is
	// kept whole. It is [sandbox.World.Tmp] for commands that run in a world.
	Tmp func() (sandbox.Scratch, error)
	// Prepare, if set, is called before each command in the sandbox, with the call's
	// context. It can add locks, for one. An error keeps the command from running.
	Prepare func(context.Context, *Launch) error
	// Jobs, if set, takes the commands that run on after their call: those that ask for it
	// or end in "&", and those that outlast [DefaultBashTimeout] when no timeout is given.
	// Offer its tool too.
	Jobs *Jobs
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
		advice:           leaveAdvice,
		remedies:         agentRemedies,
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
	// timed out or was cancelled. It means nothing if there is a State.
	ExitCode  int  `json:"exitCode"`
	Sandboxed bool `json:"sandboxed"`
	TimedOut  bool `json:"timedOut,omitzero"`
	// StdoutBytes and StderrBytes count all output, after redaction and without
	// colours, and OmittedBytes what was cut from the middle of the result's text.
	StdoutBytes  int64 `json:"stdoutBytes"`
	StderrBytes  int64 `json:"stderrBytes"`
	OmittedBytes int64 `json:"omittedBytes,omitzero"`
	// Notes counts the notes for a model that follow the output, each a line in brackets.
	Notes int `json:"notes,omitzero"`
	// KilledBackground is true if processes outlived the command, and were killed.
	KilledBackground bool `json:"killedBackground,omitzero"`
	// Job is the id of a command that is a job, and URLs are where the user can open its ports.
	Job   int      `json:"job,omitzero"`
	State JobState `json:"jobState,omitzero"`
	URLs  []string `json:"urls,omitempty"`
}

// A shell runs the commands of [Bash] or [AgentBash].
type shell struct {
	AgentBashOptions
	box        *sandbox.Sandbox
	dir        string
	merged     bool                // stderr goes to stdout
	maxSeconds float64             // a greater timeout is in milliseconds
	advice     string              // what a model can do about the sandbox
	remedies   map[obstacle]string // if not nil, the advice for each obstacle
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
	in.Background = in.Background || sh.Jobs != nil && in.endsInAmpersand()
	if in.Background {
		if err := sh.Jobs.checkRoom(); err != nil {
			return Result{}, fmt.Errorf("the command did not run: %w", err)
		}
	}
	e, err := sh.start(ctx, call, in, sandboxed)
	if err != nil {
		return Result{}, err
	}
	if in.Background {
		return e.inBackground(ctx, call)
	}
	return e.inForeground(ctx, call)
}

// inForeground waits for the command. A timeout that somebody chose ends it, and the
// default one makes it a job, if it can be one.
func (e *execution) inForeground(ctx context.Context, call Call) (Result, error) {
	given := e.launch.Args.Timeout
	limit, notes := e.timeout(given)
	switch err := e.await(ctx, limit, nil); {
	case err != nil:
		return e.abort(call, err)
	case e.isOver():
	case given == 0 && e.Timeout <= 0 && e.Jobs.checkRoom() == nil:
		e.Jobs.adopt(e, 0)
		notes = append(notes, fmt.Sprintf("It had not ended after %v, so it goes on in the background. Wait for it with the tool job.", limit))
	default:
		e.stop(process.Gently(timeoutError(limit)))
	}
	return e.result(call, notes...)
}

// inBackground gives the command a moment to start, and makes it a job unless it has ended by then.
func (e *execution) inBackground(ctx context.Context, call Call) (Result, error) {
	var limit time.Duration // none
	var notes []string
	patience := startPatience
	if given := e.launch.Args.Timeout; given > 0 {
		limit, notes = e.timeout(given)
		patience = min(patience, limit)
	}
	err := e.await(ctx, patience, e.listening)
	if err == nil {
		err = e.await(ctx, bannerPatience, nil)
	}
	switch {
	case err != nil:
		return e.abort(call, err)
	case e.isOver():
	case limit > 0 && time.Since(e.started) >= limit:
		e.stop(process.Gently(timeoutError(limit)))
	default:
		e.Jobs.adopt(e, limit)
		if limit > 0 {
			notes = append(notes, fmt.Sprintf("It will be killed at its timeout of %v.", limit))
		}
	}
	return e.result(call, notes...)
}

// abort ends a command whose call can't go on.
func (e *execution) abort(call Call, why error) (Result, error) {
	e.stop(why)
	result, _ := e.result(call) // why says more
	return result, why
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

// endsInAmpersand reports whether the shell would start the command's last part, and exit.
func (in BashArgs) endsInAmpersand() bool {
	before, found := strings.CutSuffix(strings.TrimSpace(in.Command), "&")
	return found && !strings.HasSuffix(before, "&") && !strings.HasSuffix(before, `\`)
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
		locks = slices.DeleteFunc(locks, func(lock sandbox.Lock) bool { return !lock.Fixed && realpath.Within(lock.Path, path) })
		for i, lock := range locks {
			if !lock.Fixed && realpath.Within(path, lock.Path) {
				locks[i].Except = append(slices.Clip(lock.Except), path)
			}
		}
	}
	return locks
}
