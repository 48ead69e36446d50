package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	goversion "go/version"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/host/library"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/starter/templates"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/sandbox"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON, offline, probe bool
	var modelName string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, keys, servers and sandbox, with a fix for each problem",
		Args:  needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			checks := append([]provider.Check{checkGo(ctx)}, checkLibrary()...)
			var own settings.Settings
			if env, err := setup.Load(setup.Options{ConfigPath: a.ConfigPath}); err != nil {
				checks = append(checks, provider.Check{ID: "config", Status: provider.Fail, Message: err.Error()})
			} else {
				own, checks = env.Settings, slices.Concat(checks, checkConfig(env), env.Router.Check(ctx, offline))
				if probe {
					checks = append(checks, env.Router.Probe(ctx, modelName, typedCall(modelName)))
				}
			}
			checks = append(checks, a.checkSandbox(own), a.checkRunsDirs())
			if err := printChecks(checks, asJSON); err != nil {
				return err
			}
			if slices.ContainsFunc(checks, func(c provider.Check) bool { return c.Status == provider.Fail }) {
				return exitStatus(statusFailed)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the checks as JSON")
	cmd.Flags().BoolVar(&offline, "offline", false, "contact no server")
	cmd.Flags().BoolVar(&probe, "probe", false, "also make one typed call, and say which setting a failing server needs")
	cmd.Flags().StringVar(&modelName, "model", "", "the model to probe, as `provider/id`")
	cmd.MarkFlagsMutuallyExclusive("offline", "probe")
	fromEnv(cmd, "model")
	return cmd
}

func printChecks(checks []provider.Check, asJSON bool) error {
	if asJSON {
		return sayJSON(checks)
	}
	var text strings.Builder
	for _, c := range checks {
		message := c.Message
		// A message gives its cause and then, after a semicolon, its fix.
		if cause, fix, found := strings.Cut(message, "; "); found && c.Status != provider.OK {
			message = cause + "\nfix: " + fix
		}
		fmt.Fprintf(&text, "%-4s  %s: %s\n", c.Status, c.ID, strings.ReplaceAll(message, "\n", "\n      "))
	}
	return say(text.String())
}

func checkGo(ctx context.Context) provider.Check {
	cmd := exec.CommandContext(ctx, "go", "env", "GOVERSION")
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=local")
	out, err := cmd.Output()
	have, _, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	switch need := "go" + library.GoVersion(); {
	case err != nil:
		return provider.Check{ID: "go", Status: provider.Warn, Message: "go does not run, and workflows and mods need it (tasks and chat do not); install it from https://go.dev/dl"}
	case goversion.IsValid(have) && goversion.Compare(have, need) < 0:
		return provider.Check{ID: "go", Status: provider.Warn, Message: fmt.Sprintf("%s is older than %s, which it will try to download to build a workflow; install that or a later one", have, need)}
	}
	return provider.Check{ID: "go", Status: provider.OK, Message: have}
}

// checkLibrary looks at the project's copy, which a new astralis does not replace by itself.
func checkLibrary() []provider.Check {
	switch {
	case !exists(templates.LibDir):
		return nil
	case !library.IsCurrent(templates.LibDir):
		return []provider.Check{{ID: "library", Status: provider.Warn, Message: templates.LibDir + " is not the version that this astralis has; run `astralis init --update`"}}
	}
	return []provider.Check{{ID: "library", Status: provider.OK, Message: templates.LibDir + " is up to date"}}
}

func checkConfig(env *setup.Env) []provider.Check {
	checks := []provider.Check{{ID: "config", Status: provider.OK, Message: cmp.Or(strings.Join(env.Project.Files, ", "), "no file, so keys in the environment and local servers are used")}}
	for _, grant := range env.Config.Withheld {
		checks = append(checks, provider.Check{ID: "trust", Status: provider.Warn, Message: "not in effect for tasks, chat or these checks: " + strings.ReplaceAll(grant.String(), "; ", ", ") + "; if you mean it, run `astralis trust`"})
	}
	return checks
}

func (a *app) checkSandbox(own settings.Settings) provider.Check {
	// The working folder may be one that can't be a workspace, such as the home folder.
	workspace, err := os.MkdirTemp("", "astralis-doctor")
	if err == nil {
		defer process.Temporary(workspace)()
		var box *sandbox.Sandbox
		if box, err = sandbox.New(coder.SandboxConfig(workspace, own.Sandbox)); err == nil {
			err = box.Check()
		}
	}
	if why, ok := errors.AsType[*sandbox.UnavailableError](err); ok {
		err = fmt.Errorf("%s; %s", strings.ReplaceAll(why.Cause, "; ", ", "), why.Fix)
	}
	if err != nil {
		return provider.Check{ID: "sandbox", Status: provider.Fail, Message: err.Error()}
	}
	return provider.Check{ID: "sandbox", Status: provider.OK, Message: "a command ran in it"}
}

func (a *app) checkRunsDirs() provider.Check {
	tasks, err := a.Tasks()
	folders := slices.Compact([]string{a.Workflows(), tasks})
	for _, dir := range folders {
		err = cmp.Or(err, canCreate(dir))
	}
	if err != nil {
		return provider.Check{ID: "runs-dir", Status: provider.Fail, Message: err.Error() + "; change that, or pass --runs-dir"}
	}
	return provider.Check{ID: "runs-dir", Status: provider.OK, Message: strings.Join(folders, ", ")}
}

// canCreate reports whether files could be put in dir, and creates nothing.
func canCreate(dir string) error {
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if err := unix.Access(dir+"/.", unix.W_OK); err != nil {
		return fmt.Errorf("%s can't be written: %w", dir, err)
	}
	return nil
}

// typedCall returns the smallest run that shows whether a model gives typed results.
func typedCall(modelName string) func(context.Context, model.Provider) error {
	type colour struct {
		Colour string `json:"colour" jsonschema:"enum=blue,enum=green"`
	}
	probe := astralis.Define("probe", func(ctx context.Context, _ struct{}) (colour, error) {
		return astralis.Infer[colour](ctx, "probe", astralis.Ask{Prompt: "What colour is a clear sky?"})
	})
	return func(ctx context.Context, p model.Provider) error {
		dir, err := os.MkdirTemp("", "astralis-doctor")
		if err != nil {
			return err
		}
		defer process.Temporary(dir)()
		_, err = probe.Run(ctx, struct{}{}, astralis.Options{Provider: p, Model: modelName, RunsDir: dir})
		if step, ok := errors.AsType[*astralis.StepError](err); ok {
			return step.Err
		}
		return err
	}
}
