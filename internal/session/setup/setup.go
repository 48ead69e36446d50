// Package setup gathers what a command needs to work in a folder: its config, as
// far as that is trusted, the user's settings, and the models.
package setup

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis"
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
}

// Load reads the set-up. It makes no request.
func Load(o Options) (*Env, error) {
	project, err := config.Load(config.Options{Dir: o.Dir, Path: o.ConfigPath})
	if err != nil {
		return nil, err
	}
	e := &Env{Project: project}
	if e.Settings, err = settings.Load(); err != nil {
		return nil, err
	}
	if o.Consent || o.ConfigPath != "" || len(project.Grants) == 0 || e.IsTrusted() {
		e.use(project.Trusted)
	} else {
		e.use(project.Untrusted)
	}
	return e, nil
}

func (e *Env) use(c *config.Config) { e.Config, e.Router = c, provider.New(c, provider.Options{}) }

// Refresh replaces Router with one that looks afresh for servers and sign-ins.
func (e *Env) Refresh() { e.use(e.Config) }

// RunOptions returns the engine's options as the config sets them.
func (e *Env) RunOptions() astralis.Options {
	return astralis.Options{Provider: e.Router, Budget: e.Config.Budget, Retries: e.Config.Retries}
}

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
	e.use(e.Project.Trusted)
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
