// Package doctor checks what runs need: Go, the config, keys, servers, the sandbox and
// the folders for journals. Each problem that it finds comes with its fix.
package doctor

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

	"golang.org/x/sys/unix"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/host/library"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/starter/templates"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/sandbox"
)

// Options say how far the checks go.
type Options struct {
	// Offline contacts no server.
	Offline bool
}

// Check returns the findings about a session's folder, the good ones too.
func Check(ctx context.Context, s session.Session, opts Options) []provider.Check {
	checks := append([]provider.Check{checkGo(ctx)}, checkLibrary(s.Dir)...)
	var box settings.Sandbox
	if env, err := setup.Load(setup.Options{Dir: s.Dir, ConfigPath: s.ConfigPath}); err != nil {
		checks = append(checks, failed("config", err))
	} else {
		box = env.Settings.Sandbox
		checks = slices.Concat(checks, checkConfig(env), env.Router.Check(ctx, opts.Offline), checkMCP(ctx, env, opts.Offline))
		checks = append(checks, checkInstructions(s.Dir, env.Settings.PersonalFiles)...)
	}
	return append(checks, checkSandbox(box), checkRunsDirs(s))
}

func passed(id, finding string) provider.Check {
	return provider.NewCheck(id, provider.OK, finding, "")
}

func warned(id, cause, fix string) provider.Check {
	return provider.NewCheck(id, provider.Warn, cause, fix)
}

// failed returns err as a finding, with the fix that it holds, if any.
func failed(id string, err error) provider.Check {
	cause, fix := err.Error(), ""
	if why, ok := errors.AsType[*sandbox.UnavailableError](err); ok {
		cause, fix = why.Cause, why.Fix
	} else if why, ok := errors.AsType[*config.Error](err); ok {
		cause, fix = strings.TrimSuffix(cause, "; "+why.Fix), why.Fix
	} else if why, ok := errors.AsType[*model.Error](err); ok {
		cause, fix = strings.TrimSuffix(cause, "; "+why.Fix), why.Fix
	}
	return provider.NewCheck(id, provider.Fail, cause, fix)
}

func checkGo(ctx context.Context) provider.Check {
	cmd := exec.CommandContext(ctx, "go", "env", "GOVERSION")
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=local")
	out, err := cmd.Output()
	have, _, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	need := "go" + library.GoVersion()
	switch {
	case err != nil:
		return warned("go", "go does not run, and workflows and mods need it (tasks and chat do not)", "install it from https://go.dev/dl")
	case goversion.IsValid(have) && goversion.Compare(have, need) < 0:
		return warned("go", fmt.Sprintf("%s is older than %s, which it will try to download to build a workflow", have, need), "install that or a later one")
	}
	return passed("go", have)
}

// checkLibrary looks at the project's copy, which a new astralis does not replace by itself.
func checkLibrary(project string) []provider.Check {
	dir := filepath.Join(project, templates.LibDir)
	if _, err := os.Stat(dir); err != nil {
		return nil
	}
	check := passed("library", templates.LibDir+" is up to date")
	if !library.IsCurrent(dir) {
		check = warned("library", templates.LibDir+" is not the version that this astralis has", "run `astralis init --update`")
	}
	return []provider.Check{check}
}

func checkConfig(env *setup.Env) []provider.Check {
	files := cmp.Or(strings.Join(env.Project.Files, ", "), "no file, so keys in the environment and local servers are used")
	checks := []provider.Check{passed("config", files)}
	for _, grant := range env.Config.Withheld {
		checks = append(checks, warned("trust", "not in effect for tasks, chat or these checks: "+grant.String(), "if you mean it, run `astralis trust`"))
	}
	return checks
}

// checkSandbox tries it in an empty folder, since the session's may be one that can't
// be a workspace, such as the home folder.
func checkSandbox(own settings.Sandbox) provider.Check {
	workspace, err := os.MkdirTemp("", "astralis-doctor")
	if err != nil {
		return failed("sandbox", err)
	}
	defer process.Temporary(workspace)()
	box, err := sandbox.New(coder.SandboxConfig(workspace, own))
	if err == nil {
		err = box.Check()
	}
	if err != nil {
		return failed("sandbox", err)
	}
	return passed("sandbox", "a command ran in it")
}

func checkRunsDirs(s session.Session) provider.Check {
	if s.Database != nil { // it has been opened
		return passed("runs-dir", s.Database.String())
	}
	tasks, err := s.Tasks()
	folders := slices.Compact([]string{s.Workflows(), tasks})
	for _, dir := range folders {
		if err == nil {
			err = canCreate(dir)
		}
	}
	if err != nil {
		return provider.NewCheck("runs-dir", provider.Fail, err.Error(), "change that, or pass --runs-dir")
	}
	return passed("runs-dir", strings.Join(folders, ", "))
}

// canCreate reports whether files could be put in dir, and creates nothing.
func canCreate(dir string) error {
	if _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir) {
		return canCreate(filepath.Dir(dir))
	}
	if err := unix.Access(dir+"/.", unix.W_OK); err != nil {
		return fmt.Errorf("%s can't be written: %w", dir, err)
	}
	return nil
}
