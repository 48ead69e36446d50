package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

func (a *app) runCommand() *cobra.Command {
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
			return a.runWorkflow(cmd.Context(), args[0], input)
		}
		return a.runTask(cmd.Context(), args[0], schemaFile)
	}
	a.jobFlags(cmd)
	a.workersFlags(cmd)
	a.contextFlags(cmd)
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
	oneWord := len(strings.Fields(arg)) == 1 || exists(dir) && !strings.ContainsAny(name, " \t\n")
	likePath := oneWord && !isUnspacedSentence(arg) && (strings.Contains(arg, "/") || len(filepath.Ext(arg)) > 1)
	switch {
	case err == nil && (info.IsDir() || filepath.Ext(arg) == ".go"):
		return true, nil
	case err == nil && oneWord && arg != "-":
		return false, fmt.Errorf("%s is not a .go file or a folder; to use its text as a task: astralis run - < %[1]s", arg)
	case oneWord && exists(arg+".go"):
		return false, fmt.Errorf("there is no workflow at %s; did you mean %[1]s.go?", arg)
	case likePath, strings.HasPrefix(arg, "./"), strings.HasPrefix(arg, "../"):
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

func (a *app) runWorkflow(ctx context.Context, path string, flags inputFlags) error {
	if err := refuse(a.cmd, "is for a task; a workflow sets that in its own code", taskFlags...); err != nil {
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

func (a *app) runTask(ctx context.Context, task, schemaFile string) error {
	why := fmt.Sprintf("is for a workflow, and %q is not a .go file or a folder", task)
	if err := refuse(a.cmd, why, "input", "input-file", "temporal"); err != nil {
		return err
	}
	if task == "-" {
		text, err := readText(task)
		if err != nil {
			return err
		}
		task = string(text)
	}
	task = strings.TrimSpace(task)
	if task == "" || !utf8.ValidString(task) {
		return errors.New("the task is empty, or is not UTF-8 text")
	}
	schema, err := readSchema(ctx, schemaFile)
	if err != nil {
		return err
	}
	job, err := a.NewTask(task, schema)
	if err != nil {
		return err
	}
	return a.do(ctx, job, []byte(task))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
