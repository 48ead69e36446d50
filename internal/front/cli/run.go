package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

func (a *app) runCommand(cmd *cobra.Command) {
	var input inputFlags
	var task taskOptions
	cmd.Long = `Run a workflow, or have the coding agent do a task in the working folder.

A .go file or a folder is a workflow. Anything else is a task, and - reads one from stdin.
Text that is piped to a task is sent with it. A pipe that is silent for three seconds is
passed over, unless - follows the task.
Stdout gets only the result. Progress and errors are on stderr.

With --check, a task is done only when that command passes on the files as they are left.
With --attempts too, it is tried several times at once, and the first to pass is applied.

It exits with 0 when done, 1 on failure, 3 when parked, and 130 when interrupted.`
	cmd.Example = `  astralis run workflow.go --input '{"text":"The export button crashes."}'
  astralis run "fix the failing test"
  astralis run --check "go test ./..." --protect "**/*_test.go" "fix the parser"
  git diff | astralis run "review this"
  astralis run --continue "now fix what you found"`
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		task.waitForStdin = len(args) == 2 && args[1] == "-"
		if task.waitForStdin {
			return nil
		}
		return needs(1, 1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch workflow, err := a.NamesWorkflow(args[0]); {
		case err != nil:
			return err
		case workflow && task.waitForStdin:
			return errors.New("a workflow reads its input from stdin with --input-file -")
		case workflow:
			return a.runWorkflow(cmd.Context(), args[0], input)
		}
		return a.runTask(cmd.Context(), args[0], task)
	}
	a.usesDatabase(cmd)
	a.jobFlags(cmd)
	a.workersFlags(cmd)
	a.contextFlags(cmd)
	task.attempts.register(cmd)
	input.register(cmd, "the workflow's input (default {})")
	cmd.Flags().StringVar(&task.schemaFile, "output-schema", "", "a `file` with the JSON Schema of the task's result")
	cmd.Flags().BoolVarP(&task.followUp, "continue", "c", false, "go on from the conversation of this folder's last task")
	cmd.MarkFlagsMutuallyExclusive("attempts", "continue")
}

// taskOptions are what only run says of a task.
type taskOptions struct {
	schemaFile             string
	followUp, waitForStdin bool
	attempts               attemptFlags
}

// taskFlags are those of run that only a task takes.
var taskFlags = []string{
	"mode", "read-policy", "write-policy", "shell-policy", "add-dir", "allow-git", "allow-host",
	"shell-timeout", "output-schema", "continue", "reasoning", "temperature", "repairs",
	"context-tokens", "response-reserve", "context-bytes", "summary-bytes", "context-policy",
	"check", "check-tries", "check-timeout", "protect", "attempts", "wait-all",
}

func (a *app) runWorkflow(ctx context.Context, path string, flags inputFlags) error {
	if err := a.refuse("is for a task; a workflow sets that in its own code", taskFlags...); err != nil {
		return err
	}
	input, err := flags.read()
	if err != nil {
		return err
	}
	if input == nil {
		input = []byte("{}")
	}
	return a.do(ctx, a.NewWorkflow(path, input), input)
}

func (a *app) runTask(ctx context.Context, typed string, opts taskOptions) error {
	why := fmt.Sprintf("is for a workflow, and %q is not a .go file or a folder", typed)
	if err := a.refuse(why, "input", "input-file", "temporal"); err != nil {
		return err
	}
	if a.Agent.Check.Command == "" && !opts.followUp {
		if err := a.refuse("needs --check COMMAND", "check-tries", "check-timeout"); err != nil {
			return err
		}
	}
	task, err := readTask(ctx, typed, opts)
	if err != nil {
		return err
	}
	schema, err := readSchema(ctx, opts.schemaFile)
	if err != nil {
		return err
	}
	job, err := a.jobFor(ctx, task, schema, opts)
	if err != nil {
		return err
	}
	return a.do(ctx, job, []byte(task))
}

// jobFor returns the job of doing a task once, or of making several attempts at it.
func (a *app) jobFor(ctx context.Context, task string, schema []byte, opts taskOptions) (*session.Job, error) {
	if flags := opts.attempts; a.given("attempts") != nil {
		return a.NewAttempts(task, schema, flags.count, flags.models, flags.waitForAll)
	}
	if err := a.refuse("needs --attempts N", "wait-all"); err != nil {
		return nil, err
	}
	job, err := a.NewTask(task, schema)
	if err == nil && opts.followUp {
		err = job.FollowUp(ctx)
	}
	return job, err
}

// readTask returns the task that an argument stands for, with any text that is piped to it.
func readTask(ctx context.Context, task string, opts taskOptions) (string, error) {
	isOnStdin := task == "-" || detachedID() != ""
	if isOnStdin {
		text, err := readText("-")
		if err != nil {
			return "", err
		}
		task = string(text)
	}
	task = strings.TrimSpace(task)
	if task == "" || !utf8.ValidString(task) {
		return "", errors.New("the task is empty, or is not UTF-8 text")
	}
	if isOnStdin || opts.schemaFile == "-" || opts.schemaFile == "/dev/stdin" {
		return task, nil
	}
	piped, err := readPiped(ctx, opts.waitForStdin)
	return coder.WithPiped(task, string(piped)), err
}

// inputFlags give a workflow its input.
type inputFlags struct{ text, file string }

func (f *inputFlags) register(cmd *cobra.Command, purpose string) {
	cmd.Flags().StringVar(&f.text, "input", "", purpose+", as `JSON`")
	cmd.Flags().StringVar(&f.file, "input-file", "", "the same from a `file`, or from stdin for -")
	cmd.MarkFlagsMutuallyExclusive("input", "input-file")
}

// read returns nil if neither flag was given.
func (f *inputFlags) read() ([]byte, error) {
	switch {
	case f.file != "":
		text, err := readText(f.file)
		return append([]byte{}, bytes.TrimSpace(text)...), err
	case f.text != "":
		return []byte(f.text), nil
	}
	return nil, nil
}

// readFrom has read take a user's file, or stdin for "-".
func readFrom(path string, read func(*os.File) ([]byte, error)) ([]byte, error) {
	if path == "-" {
		return read(os.Stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return read(f)
}

// readText reads a task or an input.
func readText(path string) ([]byte, error) {
	if detachedID() != "" { // it may have been a pipe, so the command that read it hands it on
		return textfile.ReadUpTo(os.Stdin, textfile.MaxFileBytes)
	}
	text, err := readFrom(path, textfile.ReadFile)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("%w; pass the names of files, and read them in steps", err)
	}
	return text, err
}

// readSchema returns the JSON Schema of a task's result, or nil for an empty path.
func readSchema(ctx context.Context, path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	text, err := readFrom(path, func(f *os.File) ([]byte, error) { return textfile.ReadUpTo(f, schema.MaxBytes) })
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, fmt.Errorf("%s: %w", path, schema.ErrTooLarge)
	}
	if err != nil {
		return nil, err
	}
	s, err := schema.ParseContext(ctx, text)
	if err == nil && !s.Object {
		err = errors.New(`it must have "type": "object"; make any other value a property of one`)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return jsonx.Marshal(json.RawMessage(text))
}
