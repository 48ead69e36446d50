package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/internal/text/textfile"
	"github.com/astralis-go/astralis/journal"
)

// inputFlags give a workflow its input.
type inputFlags struct{ text, file string }

func (f *inputFlags) register(cmd *cobra.Command, purpose string) {
	cmd.Flags().StringVar(&f.text, "input", "", purpose+", as `JSON`")
	cmd.Flags().StringVar(&f.file, "input-file", "", "the same from a `file`, or from stdin for -")
	cmd.MarkFlagsMutuallyExclusive("input", "input-file")
}

// read returns nil if neither flag was given.
func (f *inputFlags) read() ([]byte, error) {
	if file := f.file; file != "" {
		if detachedID() != "" {
			file = "-" // it may have been a pipe, so the command that read it hands it on
		}
		text, err := readText(file)
		return append([]byte{}, bytes.TrimSpace(text)...), err
	}
	if f.text == "" {
		return nil, nil
	}
	return []byte(f.text), nil
}

func (a *app) runCommand() *cobra.Command {
	j := &job{app: a}
	var input inputFlags
	var schemaFile string
	cmd := &cobra.Command{
		Use:   `run WORKFLOW | "TASK" | -`,
		Short: "Run a workflow, or have the coding agent do a task",
		Long: `Run a workflow, or have the coding agent do a task in the working folder.

A .go file or a folder is a workflow. Anything else is a task, and - reads one from stdin.
Stdout gets only the result. Progress and errors are on stderr.

It exits with 0 when done, 1 on failure, 3 when parked, and 130 when interrupted.`,
		Example: `  astralis run workflow.go --input '{"text":"The export button crashes."}'
  astralis run "fix the failing test"`,
		Args: needs(1, 1),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch workflow, err := namesWorkflow(args[0]); {
		case err != nil:
			return err
		case workflow:
			if err := refuse(cmd, "is for a task; a workflow sets that in its own code", taskFlags...); err != nil {
				return err
			}
			return j.runWorkflow(cmd.Context(), args[0], input)
		}
		if err := refuse(cmd, fmt.Sprintf("is for a workflow, and %q is not a .go file or a folder", args[0]), "input", "input-file", "temporal"); err != nil {
			return err
		}
		return j.runTask(cmd.Context(), args[0], schemaFile)
	}
	j.register(cmd)
	j.registerRemote(cmd)
	j.agent.registerContext(cmd)
	input.register(cmd, "the workflow's input (default {})")
	cmd.Flags().StringVar(&schemaFile, "output-schema", "", "a `file` with the JSON Schema of the task's result")
	return cmd
}

var taskFlags = []string{
	"mode", "read-policy", "write-policy", "shell-policy", "add-dir", "shell-timeout", "output-schema", "reasoning", "temperature", "repairs",
	"context-tokens", "response-reserve", "context-bytes", "summary-bytes", "context-policy",
}

// namesWorkflow tells a workflow from a task. A mistyped path must not become
// a task, which would be sent to a model.
func namesWorkflow(arg string) (bool, error) {
	info, err := os.Stat(arg)
	// The name of a folder that exists may have spaces.
	dir, name := filepath.Split(arg)
	switch oneWord := len(strings.Fields(arg)) == 1 || exists(dir) && !strings.ContainsAny(name, " \t\n"); {
	case err == nil && (info.IsDir() || filepath.Ext(arg) == ".go"):
		return true, nil
	case err == nil && oneWord && arg != "-":
		return false, fmt.Errorf("%s is not a .go file or a folder; to use its text as a task: astralis run - < %[1]s", arg)
	case oneWord && exists(arg+".go"):
		return false, fmt.Errorf("there is no workflow at %s; did you mean %[1]s.go?", arg)
	case oneWord && !isUnspacedSentence(arg) && (strings.Contains(arg, "/") || len(filepath.Ext(arg)) > 1), strings.HasPrefix(arg, "./"), strings.HasPrefix(arg, "../"):
		return false, fmt.Errorf("there is no workflow at %s; a task is a sentence, in quotes", arg)
	}
	return false, nil
}

// isUnspacedSentence reports whether arg is a sentence in a script that puts no spaces
// between words, and not the path of a Go file in a folder that exists.
func isUnspacedSentence(arg string) bool {
	unspaced := func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
	}
	first, _, inFolder := strings.Cut(arg, "/")
	isPath := inFolder && exists(first) && filepath.Ext(arg) == ".go"
	return strings.ContainsFunc(arg, unspaced) && !filepath.IsAbs(arg) && !isPath
}

func (j *job) runWorkflow(ctx context.Context, path string, flags inputFlags) error {
	source, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	input, err := flags.read()
	if err != nil {
		return err
	}
	if input == nil {
		input = []byte("{}")
	}
	if j.remote.address != "" {
		return j.submit(ctx, source, input)
	}
	runsDir := j.shelf().Workflows()
	id, detached, err := j.begin(ctx, runsDir, input)
	if detached || err != nil {
		return err
	}
	return j.onWorkflow(ctx, source, func(program *launcher.Program, opts astralis.Options) (launcher.Result, error) {
		opts.RunsDir, opts.RunID = runsDir, id
		runs.MarkOwn(journal.PathOf(runsDir, id), source)
		return program.Run(ctx, input, opts)
	})
}

func (j *job) runTask(ctx context.Context, task, schemaFile string) error {
	if task == "-" {
		text, err := readText(task)
		if err != nil {
			return err
		}
		task = string(text)
	}
	if task = strings.TrimSpace(task); task == "" || !utf8.ValidString(task) {
		return errors.New("the task is empty, or is not UTF-8 text")
	}
	shape, err := readSchema(ctx, schemaFile)
	if err != nil {
		return err
	}
	runsDir, err := j.shelf().Tasks()
	if err != nil {
		return err
	}
	id, detached, err := j.begin(ctx, runsDir, []byte(task))
	if detached || err != nil {
		return err
	}
	env, err := j.env(setup.Options{})
	if err != nil {
		return err
	}
	// With no model, there is nothing worth a journal.
	if _, err := env.Router.Describe(ctx, j.engine.model); err != nil {
		return err
	}
	return j.onTask(ctx, env, func(ctx context.Context, agent *coder.Coder, opts astralis.Options) (coder.Result, error) {
		opts.RunID = id
		runs.MarkOwn(journal.PathOf(runsDir, id), "")
		return agent.Task(ctx, task, shape, opts)
	})
}

func readSchema(ctx context.Context, path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	f, closeIt, err := openText(path)
	if err != nil {
		return nil, err
	}
	defer closeIt()
	text, err := textfile.ReadUpTo(f, schema.MaxBytes)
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
