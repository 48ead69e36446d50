package cli

import (
	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/eval/save"
)

func (a *app) saveCaseCommand(cmd *cobra.Command) {
	var req save.Request
	cmd.Long = `Add a task to a file of cases, with its check and the files as they were before it, so that
eval can try other models on it. Secrets and ignored files are left out. The check is then run
in the sandbox, to see that it fails on those files and passes with the task's changes.

CASES is ` + save.DefaultCases + ` by default, and the files go in a folder beside it.`
	cmd.Example = "  astralis eval save last\n  astralis eval save last ../evals/tasks.jsonl --name fix-parser"
	cmd.Args = needs(1, 2)
	cmd.ValidArgsFunction = a.completeRuns
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		req.Ref = args[0]
		if len(args) > 1 {
			req.Cases = args[1]
		}
		saved, err := save.Task(cmd.Context(), a.Session, req)
		if err != nil {
			return err
		}
		if err := a.sayResult(saved, saved.String()); err != nil {
			return err
		}
		for _, warning := range saved.Warnings {
			note("warning: %s", warning)
		}
		note("To score a model on it: %s", a.commandLine("eval", saved.Cases, "--model", "NAME"))
		return nil
	}
	cmd.Flags().StringVar(&req.Name, "name", "", "the `name` of the case and its folder (default: the task's first words)")
	cmd.Flags().StringVar(&req.Check, "check", "", "the `command` that judges the case, in place of the task's own check")
	cmd.Flags().StringArrayVar(&req.Without, "without", nil, "leave out this file or folder of the workspace (`PATH`); can be repeated")
	a.jsonFlag(cmd, "print what was saved as JSON")
}
