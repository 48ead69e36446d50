package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/session/doctor"
	"github.com/astralis-go/astralis/provider"
)

func (a *app) doctorCommand(cmd *cobra.Command) {
	var opts doctor.Options
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		checks := doctor.Check(cmd.Context(), a.Session, opts)
		var text strings.Builder
		var status exitStatus
		for _, c := range checks {
			message := c.Cause
			if c.Fix != "" {
				message += "\nfix: " + c.Fix
			}
			fmt.Fprintf(&text, "%-4s  %s: %s\n", c.Status, c.ID, strings.ReplaceAll(message, "\n", "\n      "))
			if c.Status == provider.Fail {
				status = statusFailed
			}
		}
		if err := a.sayResult(checks, text.String()); err != nil {
			return err
		}
		return status
	}
	a.jsonFlag(cmd, "print the checks as JSON")
	cmd.Flags().BoolVar(&opts.Offline, "offline", false, "contact no server")
	cmd.Flags().BoolVar(&opts.Probe, "probe", false, "also make one typed call, and say which setting a failing server needs")
	cmd.Flags().StringVar(&a.Engine.Model, "model", "", "the model to probe, as `provider/id`")
	cmd.MarkFlagsMutuallyExclusive("offline", "probe")
	fromEnv(cmd, "model")
}
