package cli

import "github.com/spf13/cobra"

func (a *app) whyCommand(cmd *cobra.Command) {
	cmd.Long = `Show the prompt, the model's words and the call that wrote a line, by tool or by shell, and
the command that opens that step. The line is followed through later edits, renames and undos.
With no LINE, list the file's ranges of lines and who wrote each.`
	cmd.Example = "  astralis why src/parse.go:42\n  astralis why src/parse.go"
	cmd.Args = needs(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		answer, err := a.Why(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return a.sayResult(answer, answer.String())
	}
	a.jsonFlag(cmd, "print the answer as JSON, with each text whole")
}
