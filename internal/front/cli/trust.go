package cli

import (
	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/session/setup"
)

func (a *app) trustCommand() *cobra.Command {
	var show, revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project's config send keys, reach hosts and start programs",
		Long: `Put into effect the parts of this project's config that use a key, contact another
machine or start a program, and its mods. It lists them, and the trust lasts
only while they, and the files that they name, stay the same.`,
		Args: needs(0, 0),
		RunE: func(*cobra.Command, []string) error {
			env, err := setup.Load(setup.Options{ConfigPath: a.ConfigPath})
			switch {
			case err != nil:
				return err
			case revoke:
				if err := env.Distrust(); err != nil {
					return err
				}
				return say("This project is not trusted.")
			case len(env.Project.Grants) == 0:
				return say("Nothing in this project needs trust.")
			}
			var list string
			for _, grant := range env.Project.Grants {
				list += "\n  " + grant.String()
			}
			if !show {
				if err := env.Trust(); err != nil {
					return err
				}
			}
			if env.IsTrusted() {
				return say("Trusted, until these change:" + list)
			}
			return say("Not trusted. `astralis trust` would allow:" + list)
		},
	}
	cmd.Flags().BoolVar(&show, "show", false, "only list what needs trust")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back")
	cmd.MarkFlagsMutuallyExclusive("show", "revoke")
	return cmd
}
