package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/host/library"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/starter/templates"
)

func (a *app) templatesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "templates",
		Short: "List the starter projects",
		Args:  needs(0, 0),
		RunE: func(*cobra.Command, []string) error {
			var list string
			for _, t := range templates.All() {
				list += fmt.Sprintf("%-22s%s\n", t.Name, t.Description)
			}
			return a.sayResult(templates.All(), list)
		},
	}
	a.jsonFlag(cmd, "list them as JSON")
	return cmd
}

func (a *app) initCommand() *cobra.Command {
	var update bool
	cmd := &cobra.Command{
		Use:   "init TEMPLATE [DIR]",
		Short: "Start a project from a template",
		Long: `Write a workflow, its offline test, a config and a copy of the library into DIR, or the
working folder. If any of those files exists, nothing is written.

In a folder that has other Go code, the workflow goes to .astralis/TEMPLATE, as a module of
its own, and that code and its go.mod are left alone.`,
		Example: `  astralis init pipeline my-project
  astralis init coding-task .
  astralis init --update`,
		Args: func(cmd *cobra.Command, args []string) error {
			if update {
				return needs(0, 1)(cmd, args)
			}
			return needs(1, 2)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			args = append(args, ".") // the default of DIR
			if update {
				return updateProject(args[0])
			}
			return a.initProject(cmd.Context(), args[0], args[1])
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			if update || len(args) > 0 {
				return nil, cobra.ShellCompDirectiveFilterDirs
			}
			for _, t := range templates.All() {
				names = append(names, cobra.CompletionWithDesc(t.Name, t.Description))
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
	cmd.Flags().BoolVar(&update, "update", false, "take no TEMPLATE, and only replace "+templates.LibDir+" and raise the requirements that it needs")
	return cmd
}

func updateProject(dir string) error {
	updated, err := templates.Update(dir)
	if err != nil {
		return err
	}
	if exists(filepath.Join(dir, "vendor", library.Module)) {
		defer note("go builds with the copy of the library in vendor: run `go mod vendor` to update that too")
	}
	return sayFiles("updated", dir, updated)
}

func (a *app) initProject(ctx context.Context, name, dir string) error {
	template, err := templates.Find(name)
	if err != nil {
		return err
	}
	env, err := setup.Load(setup.Options{Dir: dir, ConfigPath: a.ConfigPath})
	if err != nil {
		return err
	}
	starter := a.starterConfig(ctx, env)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	project, err := template.Create(dir, starter)
	if err != nil {
		return err
	}
	if err := sayFiles("created", dir, project.Created); err != nil {
		return err
	}
	switch {
	case !slices.Contains(project.Created, config.FileName):
		note("%s was there, and is kept", config.FileName)
	case starter == nil:
		note("no model was found to use, so %s is an example: put your server and model in it, or delete it and export a key", config.FileName)
	default:
		note("model: %s", starter.DefaultModel)
		if err := trustWrittenConfig(dir); err != nil {
			return err
		}
	}
	note("next: run `astralis doctor` in %s, and then the command in %s", dir, filepath.Join(dir, project.Readme))
	return nil
}

// starterConfig returns a config for the model that would be used now, or nil.
func (a *app) starterConfig(ctx context.Context, env *setup.Env) *config.Config {
	starter, err := env.Router.Starter(ctx)
	if err != nil {
		return nil
	}
	// The new project will not have the file that --config names, so it needs the provider from there.
	id, _, _ := strings.Cut(starter.DefaultModel, "/")
	if provider, listed := env.Config.Providers[id]; listed && a.ConfigPath != "" {
		if len(provider.Headers) > 0 {
			return nil // they may hold a key
		}
		starter.Providers = map[string]config.Provider{id: provider}
	}
	return starter
}

// trustWrittenConfig trusts a project whose config is ours, unless it came with mods.
func trustWrittenConfig(dir string) error {
	env, err := setup.Load(setup.Options{Dir: dir})
	if err != nil || len(env.Config.Withheld) == 0 || env.Config.IsWithheld(config.ModsDir) {
		return err
	}
	return env.Trust()
}

func sayFiles(verb, dir string, names []string) error {
	var list strings.Builder
	for _, name := range names {
		fmt.Fprintln(&list, verb, filepath.Join(dir, name))
	}
	return say(list.String())
}
