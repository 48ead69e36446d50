package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/host/library"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/starter/templates"
)

func (a *app) templatesCommand(cmd *cobra.Command) {
	cmd.RunE = func(*cobra.Command, []string) error {
		var list string
		for _, t := range templates.All() {
			list += fmt.Sprintf("%-22s%s\n", t.Name, t.Description)
		}
		return a.sayResult(templates.All(), list)
	}
	a.jsonFlag(cmd, "list them as JSON")
}

func (a *app) initCommand(cmd *cobra.Command) {
	var update bool
	cmd.Long = `Write a workflow, its offline test, a config and a copy of the library into DIR, or the
working folder. If any of those files exists, nothing is written.

In a folder that has other Go code, the workflow goes to .astralis/TEMPLATE, as a module of
its own, and that code and its go.mod are left alone.`
	cmd.Example = `  astralis init pipeline my-project
  astralis init coding-task .
  astralis init --update`
	cmd.Args = oneOrTwoUnless(&update)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args = append(args, ".") // the default of DIR
		if update {
			return updateProject(args[0])
		}
		return a.initProject(cmd.Context(), args[0], args[1])
	}
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if update || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveFilterDirs
		}
		for _, t := range templates.All() {
			names = append(names, cobra.CompletionWithDesc(t.Name, t.Description))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.Flags().BoolVar(&update, "update", false, "take no TEMPLATE, and only replace "+templates.LibDir+" and raise the requirements that it needs")
}

func updateProject(dir string) error {
	updated, err := templates.Update(dir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, "vendor", library.Module)); err == nil {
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
	starter := env.Starter(ctx)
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
		if err := setup.TrustWritten(dir); err != nil {
			return err
		}
	}
	note("next: run `astralis doctor` in %s, and then the command in %s", dir, filepath.Join(dir, project.Readme))
	return nil
}

func sayFiles(verb, dir string, names []string) error {
	var list string
	for _, name := range names {
		list += fmt.Sprintln(verb, filepath.Join(dir, name))
	}
	return say(list)
}
