// Package setup gathers what a command needs to work in a folder: its config, as
// far as that is trusted, the user's settings, and the models.
package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/provider"
)

// Options say which config is meant.
type Options struct {
	// Dir is the project's folder. The default is the working folder.
	Dir string
	// ConfigPath names a file, which is consent to all that it says.
	ConfigPath string
	// Consent is true if the user is running the project's own code anyway.
	Consent bool
}

// An Env is the set-up of one folder.
type Env struct {
	Project *config.Project
	// Config is what is in effect. Its Withheld lists what awaits trust.
	Config   *config.Config
	Settings settings.Settings
	Router   *provider.Router

	named bool // the user named the config's file
}

// Load reads the set-up. It makes no request.
func Load(o Options) (*Env, error) {
	project, err := config.Load(config.Options{Dir: o.Dir, Path: o.ConfigPath})
	if err != nil {
		return nil, err
	}
	e := &Env{Project: project, Config: project.Untrusted, named: o.ConfigPath != ""}
	if e.Settings, err = settings.Load(); err != nil {
		return nil, err
	}
	if o.Consent || e.named || len(project.Grants) == 0 || e.IsTrusted() {
		e.Config = project.Trusted
	}
	e.Refresh()
	return e, nil
}

// Refresh replaces Router with one that looks afresh for servers and sign-ins.
func (e *Env) Refresh() { e.Router = provider.New(e.Config, provider.Options{}) }

// trustFile returns the path of the file that holds the hash of what the user has trusted here.
func (e *Env) trustFile() (string, error) {
	dir, err := filepath.EvalSymlinks(e.Project.Dir)
	if err != nil {
		return "", err
	}
	return dirs.Config("trust", dirs.Key(dir))
}

// IsTrusted reports whether the user has trusted the project's grants just as they are now.
func (e *Env) IsTrusted() bool {
	path, err := e.trustFile()
	if err != nil {
		return false
	}
	pinned, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	hash, err := e.Project.Hash()
	return err == nil && hash == string(pinned)
}

// Trust puts the project's grants into effect, now and for as long as they stay
// the same. It replaces Config and Router.
func (e *Env) Trust() error {
	hash, err := e.Project.Hash()
	if err != nil {
		return err
	}
	path, err := e.trustFile()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = atomicfile.Write(path, []byte(hash), 0o600)
	}
	if err != nil {
		return fmt.Errorf("the trust can't be saved: %w", err)
	}
	e.Config = e.Project.Trusted
	e.Refresh()
	return nil
}

// Distrust forgets any trust in the project.
func (e *Env) Distrust() error {
	path, err := e.trustFile()
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// Starter returns a config for a new project, with the model that would be used now, or nil.
func (e *Env) Starter(ctx context.Context) *config.Config {
	starter, err := e.Router.Starter(ctx)
	if err != nil {
		return nil
	}
	// The new project will not have the file that --config names, so it needs the provider from there.
	id, _, _ := strings.Cut(starter.DefaultModel, "/")
	if used, listed := e.Config.Providers[id]; listed && e.named {
		if len(used.Headers) > 0 {
			return nil // they may hold a key
		}
		starter.Providers = map[string]config.Provider{id: used}
	}
	return starter
}

// TrustWritten trusts a project whose config astralis has just written, unless it came with mods.
func TrustWritten(dir string) error {
	env, err := Load(Options{Dir: dir})
	if err != nil || len(env.Config.Withheld) == 0 || env.Config.IsWithheld(config.ModsDir) {
		return err
	}
	return env.Trust()
}
