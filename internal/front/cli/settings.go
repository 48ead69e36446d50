package cli

import (
	"cmp"
	"math"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/settings"
)

func (a *app) settingsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "settings",
		Short: "Show or change your own settings",
		Example: `  astralis settings set mode sandboxed
  astralis settings add allow-commands "go test ./..."`,
		Args: needs(0, 0),
		RunE: func(*cobra.Command, []string) error {
			s, err := settings.Load()
			if err != nil {
				return err
			}
			if a.json {
				return sayJSON(s)
			}
			var rows [][]string
			for _, key := range s.Keys() {
				rows = append(rows, []string{key.Name, cmp.Or(key.String(), "-"), key.Help})
			}
			if path, err := settings.Path(); err == nil {
				defer note("settings: %s", path)
			}
			return sayTable(rows)
		},
	}
	a.jsonFlag(cmd, "print them as JSON")
	cmd.AddCommand(
		changeSetting("set KEY VALUE...", "Give a setting a value", needs(2, math.MaxInt), settings.Key.Set),
		changeSetting("add KEY VALUE...", "Add to a setting that is a list", needs(2, math.MaxInt), settings.Key.Add),
		changeSetting("remove KEY VALUE...", "Remove from a setting that is a list", needs(2, math.MaxInt), settings.Key.Remove),
		changeSetting("unset KEY", "Restore a setting's default", needs(1, 1), func(key settings.Key, _ ...string) error {
			key.Unset()
			return nil
		}),
	)
	return cmd
}

func changeSetting(use, short string, args cobra.PositionalArgs, change func(settings.Key, ...string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: args,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
			for _, key := range new(settings.Settings).Keys() {
				if len(args) == 0 {
					choices = append(choices, cobra.CompletionWithDesc(key.Name, key.Help))
				}
			}
			return choices, cobra.ShellCompDirectiveDefault
		},
		RunE: func(_ *cobra.Command, args []string) error {
			var key settings.Key
			err := settings.Update(func(s *settings.Settings) (err error) {
				if key, err = s.Key(args[0]); err != nil {
					return err
				}
				return change(key, args[1:]...)
			})
			if err != nil {
				return err
			}
			return say(key.Name + ": " + cmp.Or(key.String(), "-"))
		},
	}
}
