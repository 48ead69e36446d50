// Package check decides whether a task is done, by a command of the user's. It has what the
// coding agent and eval share: running the command (run.go), the verdict (report.go), and which
// files a pass depends on (tests.go, files.go and recipes.go).
package check

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// The defaults of [Options].
const (
	DefaultTries   = 4
	DefaultTimeout = 10 * time.Minute
)

// Options are the user's choices. There is no check if Command is empty.
type Options struct {
	// Command is a line of bash, which passes by exiting with 0.
	Command string
	// Tries is how often the model may finish and be checked.
	Tries int
	// Timeout ends one run of the command, which has then failed.
	Timeout time.Duration
}

// A Spec is the check of one task or turn, as its journal has it.
type Spec struct {
	Command        string  `json:"command"`
	Tries          int     `json:"tries"`
	TimeoutSeconds float64 `json:"timeoutSeconds"`
	// MaxOutput is how many bytes of the output are kept, and sent to the model.
	MaxOutput int `json:"maxOutput,omitempty"`
	// Files are the check's own, as [FilesOf] found them before the work began.
	Files []string `json:"files,omitempty"`
	// Earlier is what the conversation had touched by then.
	Earlier Touched `json:"earlier,omitzero"`
}

// Spec returns the check with its defaults filled in, for a task in the given workspace.
func (o Options) Spec(workspace, task string) Spec {
	return Spec{
		Command:        o.Command,
		Tries:          cmp.Or(o.Tries, DefaultTries),
		TimeoutSeconds: cmp.Or(o.Timeout, DefaultTimeout).Seconds(),
		Files:          FilesOf(o.Command, workspace, task),
	}
}

// Timeout returns how long one run of the command may take.
func (s Spec) Timeout() time.Duration { return time.Duration(s.TimeoutSeconds * float64(time.Second)) }

// maxCommandBytes keeps a command from crowding the system prompt.
const maxCommandBytes = 8 << 10

// Validate refuses a command whose exit status could say nothing.
func Validate(command string) error {
	trimmed := strings.TrimSpace(command)
	switch {
	case trimmed == "":
		return errors.New(`the check is empty: give a command, such as "go test ./..."`)
	case len(command) > maxCommandBytes:
		return errors.New("the check is longer than 8 KiB: put it in a script, and name that")
	case strings.HasSuffix(trimmed, "&") && !strings.HasSuffix(trimmed, `\&`):
		return errors.New("the check ends in &, so it would pass before it had run: leave that out")
	}
	return nil
}

// Prompt tells a model of the check, before it begins.
func (s Spec) Prompt() string {
	return fmt.Sprintf("The work is done only when this command exits with 0 in the workspace:\n<check>\n%s\n</check>\n"+
		"It is run after the final reply, and you can run it sooner. Make it pass by doing what was asked, and never by weakening it. "+
		"The user is told of each change to a test or to the check's own files. If it can't pass honestly, say why.", s.Command)
}

// Objection tells a model that the check has failed. Try counts from 1.
func (s Spec) Objection(try int, failed Outcome) string {
	output := "It printed nothing."
	if failed.Output != "" {
		output = "<output>\n" + failed.Output + "\n</output>"
	}
	if failed.Again {
		output = "It had passed, but had changed files, so it was run again on those.\n" + output
	}
	return fmt.Sprintf("The check %s, so the work is not done. This was try %d of %d.\n$ %s\n%s\n"+
		"Find the cause and fix it, then give your final reply again. If it can't pass honestly, say why.", failed.Failure, try, s.Tries, s.Command, output)
}
