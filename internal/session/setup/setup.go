// Package setup gathers what a command needs to work in a folder: its config, as
// far as that is trusted, the user's settings, and the models.
package setup

import (
	"context"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/provider"
)

// Options say which config is meant.
type Options struct {
	// Dir is the folder that the work is in. The default is the working folder.
	Dir string
	// ConfigPath names a file, which is consent to all that it says, and to no other file.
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

	named   string // the config's file, if the user named it
	consent bool   // to the project's config, for this command
}

// Load reads the set-up. It makes no request.
func Load(o Options) (*Env, error) {
	project, err := config.Load(config.Options{Dir: o.Dir, Path: o.ConfigPath})
	if err != nil {
		return nil, err
	}
	e := &Env{Project: project, named: o.ConfigPath}
	e.consent = o.Consent || o.ConfigPath != ""
	if e.Settings, err = settings.Load(); err != nil {
		return nil, err
	}
	if !e.consent {
		project.OfferLocal(e.gainOf)
	}
	e.apply()
	return e, nil
}

// Refresh replaces Router with one that looks afresh for servers and sign-ins.
func (e *Env) Refresh() { e.Router = provider.New(e.Config, provider.Options{}) }

// Starter returns a config for a new project, with the model that would be used now, or nil.
func (e *Env) Starter(ctx context.Context) *config.Config {
	starter, err := e.Router.Starter(ctx)
	if err != nil {
		return nil
	}
	// The new project will not read the file that --config names, or one in a folder above, so it needs the provider from there.
	isElsewhere := e.named != "" || e.Project.Root != e.Project.Dir
	id, _, _ := strings.Cut(starter.DefaultModel, "/")
	if used, listed := e.Config.Providers[id]; listed && isElsewhere {
		if len(used.Headers) > 0 {
			return nil // they may hold a key
		}
		starter.Providers = map[string]config.Provider{id: used}
	}
	return starter
}
