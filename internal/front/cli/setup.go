package cli

import (
	"cmp"
	"math"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/settings"
)

func (a *app) trustCommand(cmd *cobra.Command) {
	var show, revoke bool
	cmd.Long = `Put into effect the parts of this project's config that use a key, contact another
machine or start a program, its mods, and the MCP servers in its .mcp.json. It lists
them, and the trust lasts only while they, and the files that they name, stay the same.`
	cmd.RunE = func(*cobra.Command, []string) error {
		env, err := setup.Load(setup.Options{ConfigPath: a.ConfigPath})
		switch {
		case err != nil:
			return err
		case revoke:
			if err := env.Distrust(); err != nil {
				return err
			}
			return say("This project is not trusted.")
		case !show:
			if err := env.TrustAll(); err != nil {
				return err
			}
		}
		for _, fault := range env.Faults() {
			note("warning: %v", fault)
		}
		trusted, waiting := env.Grants()
		list := listGrants("Trusted, until these change:", trusted) + listGrants("Not trusted. `astralis trust` would allow:", waiting)
		return say(cmp.Or(list, "Nothing in this project needs trust."))
	}
	cmd.Flags().BoolVar(&show, "show", false, "only list what needs trust")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	cmd.MarkFlagsMutuallyExclusive("show", "revoke")
}

// listGrants returns a heading and a line for each grant, or nothing if there is none.
func listGrants(heading string, grants []config.Grant) string {
	if len(grants) == 0 {
		return ""
	}
	list := heading + "\n"
	for _, grant := range grants {
		list += "  " + grant.String() + "\n"
	}
	return list
}

func (a *app) settingsCommand(cmd *cobra.Command) {
	cmd.Example = `  astralis settings set mode sandboxed
  astralis settings add allow-commands "go test *"
  astralis settings remove project.allow-commands "npm test *"`
	cmd.RunE = func(*cobra.Command, []string) error {
		s, err := settings.Load()
		if err != nil || a.json {
			return sayJSONUnless(s, err)
		}
		var rows [][]string
		for _, key := range s.Keys(".") {
			rows = append(rows, []string{key.Name, cmp.Or(key.String(), "-"), key.Help})
		}
		if path, err := settings.Path(); err == nil {
			defer note("settings: %s", path)
		}
		return sayTable(rows)
	}
	a.jsonFlag(cmd, "print them as JSON")
	unset := func(key settings.Key, _ ...string) error {
		key.Unset()
		return nil
	}
	withValues := needs(2, math.MaxInt)
	addCommands(cmd, "", []command{
		{"set KEY VALUE...", "Give a setting a value", changesSetting(withValues, settings.Key.Set)},
		{"add KEY VALUE...", "Add to a setting that is a list", changesSetting(withValues, settings.Key.Add)},
		{"remove KEY VALUE...", "Remove from a setting that is a list", changesSetting(withValues, settings.Key.Remove)},
		{"unset KEY", "Restore a setting's default", changesSetting(needs(1, 1), unset)},
	})
}

// changesSetting defines a command that gives change the setting and the values that its arguments name.
func changesSetting(takes cobra.PositionalArgs, change func(settings.Key, ...string) error) func(*cobra.Command) {
	return func(cmd *cobra.Command) {
		cmd.Args = takes
		cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
			for _, key := range new(settings.Settings).Keys(".") {
				if len(args) == 0 {
					choices = append(choices, cobra.CompletionWithDesc(key.Name, key.Help))
				}
			}
			return choices, cobra.ShellCompDirectiveDefault
		}
		cmd.RunE = func(_ *cobra.Command, args []string) error {
			var key settings.Key
			err := settings.Update(func(s *settings.Settings) (err error) {
				if key, err = s.Key(".", args[0]); err != nil {
					return err
				}
				return change(key, args[1:]...)
			})
			if err != nil {
				return err
			}
			return say(key.Name + ": " + cmp.Or(key.String(), "-"))
		}
	}
}
