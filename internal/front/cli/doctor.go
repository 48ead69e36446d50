package cli

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/session/doctor"
	"github.com/astralis-go/astralis/provider"
)

func (a *app) doctorCommand(cmd *cobra.Command) {
	var opts doctor.Options
	var probe bool
	a.usesDatabase(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		checks := doctor.Check(cmd.Context(), a.Session, opts)
		text := checkLines(checks)
		if probe {
			findings := doctor.Probe(cmd.Context(), a.Session)
			checks = append(checks, findings...)
			text += fmt.Sprintf("\nProbe by astralis %s on %s/%s. From here down it holds no key, and can go in a bug report.\n", buildVersion(), runtime.GOOS, runtime.GOARCH)
			text += checkLines(findings)
		}
		if err := a.sayResult(checks, text); err != nil {
			return err
		}
		if slices.ContainsFunc(checks, func(c provider.Check) bool { return c.Status == provider.Fail }) {
			return exitStatus(statusFailed)
		}
		return nil
	}
	a.jsonFlag(cmd, "print the checks as JSON")
	cmd.Flags().BoolVar(&opts.Offline, "offline", false, "contact no server")
	cmd.Flags().BoolVar(&probe, "probe", false, "also try the model on a tool call, a second turn, an image and a typed answer")
	cmd.Flags().StringVar(&a.Engine.Model, "model", "", "the model to probe, as `provider/id`")
	cmd.MarkFlagsMutuallyExclusive("offline", "probe")
	fromEnv(cmd, "model")
}

// checkLines gives each finding a line, and its fix another.
func checkLines(checks []provider.Check) string {
	var text strings.Builder
	for _, c := range checks {
		message := c.Cause
		if c.Fix != "" {
			message += "\nfix: " + c.Fix
		}
		fmt.Fprintf(&text, "%-4s  %s: %s\n", c.Status, c.ID, strings.ReplaceAll(message, "\n", "\n      "))
	}
	return text.String()
}
