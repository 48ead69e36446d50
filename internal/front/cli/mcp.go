package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/tool/mcp"
)

// addServerCommands gives `astralis mcp` the commands for the servers that the agent uses.
func (a *app) addServerCommands(parent *cobra.Command) {
	addCommands(parent, "", []command{
		{"add NAME (-- COMMAND [ARG...] | URL | JSON)", "Add an MCP server for the agent to use", a.mcpAddCommand},
		{"list", "Connect to each MCP server, and show its source and state", a.mcpListCommand},
		{"remove NAME", "Remove an MCP server", a.mcpRemoveCommand},
		{"login NAME", "Sign in to an MCP server, in a browser", a.mcpLoginCommand},
		{"logout NAME", "Sign out of an MCP server, and delete its tokens", a.mcpLogoutCommand},
	})
}

// quietSetup is Setup with no note about trust.
func (a *app) quietSetup() (*setup.Env, error) {
	return setup.Load(setup.Options{Dir: a.Dir, ConfigPath: a.ConfigPath})
}

// scopeFlag adds --scope. The function that it returns gives its value.
func scopeFlag(cmd *cobra.Command) func() (setup.Scope, error) {
	scope := cmd.Flags().StringP("scope", "s", "", "whose config to change: `user` (yours, for every project) or project")
	return func() (setup.Scope, error) {
		if *scope == "local" {
			note("note: there is no local scope, so this is in your own config, for every project")
			return setup.User, nil
		}
		return setup.Scope(*scope), oneOf("scope", setup.Scope(*scope), setup.User, setup.Project)
	}
}

func (a *app) mcpListCommand(cmd *cobra.Command) {
	var offline bool
	cmd.Aliases = []string{"ls"}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		env, err := a.quietSetup()
		if err != nil {
			return err
		}
		reports := env.Servers(cmd.Context(), offline)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		if a.json {
			return sayJSON(reports)
		}
		err = sayServers(reports)
		for _, source := range slices.Concat(env.PassedOver(), env.PersonalServers()) {
			noteWithFix("passed over in "+source.Path+": "+source.Why, source.Fix)
		}
		return err
	}
	a.jsonFlag(cmd, "print them as JSON")
	cmd.Flags().BoolVar(&offline, "offline", false, "start and contact no server")
}

// sayServers prints a table of servers, and then what is wrong with any.
func sayServers(reports []setup.ServerReport) error {
	if len(reports) == 0 {
		return say("There is no MCP server. `astralis mcp add` adds one.")
	}
	rows := [][]string{{"NAME", "STATE", "SOURCE", "COMMAND OR URL"}}
	for _, r := range reports {
		rows = append(rows, []string{r.Name, r.Summary(), shortPath(r.File), r.Target})
	}
	err := sayTable(rows)
	for _, r := range reports {
		if r.Problem != "" {
			noteWithFix(sanitize.Line(r.Name)+": "+r.Problem, r.Fix)
		}
	}
	if i := slices.IndexFunc(reports, func(r setup.ServerReport) bool { return r.State == setup.AwaitsTrust }); i >= 0 {
		noteWithFix("a server that awaits trust is not started", reports[i].Fix)
	}
	return err
}

// shortPath gives a path from the home folder or the working folder, if that is shorter.
func shortPath(path string) string {
	short := path
	if rest, inHome := strings.CutPrefix(path, dirs.Home()+"/"); inHome {
		short = "~/" + rest
	}
	dir, _ := os.Getwd() // without it there is no relative path
	if rel, err := filepath.Rel(dir, path); err == nil && len(rel) < len(short) {
		return rel
	}
	return short
}

func noteWithFix(problem, fix string) {
	if fix != "" {
		problem += "\n  fix: " + fix
	}
	note("%s", problem)
}

func (a *app) mcpRemoveCommand(cmd *cobra.Command) {
	chosenScope := scopeFlag(cmd)
	cmd.Aliases = []string{"rm"}
	a.takesServer(cmd, func(env *setup.Env, name string) error {
		scope, err := chosenScope()
		if err != nil {
			return err
		}
		server, unusable := env.Server(name)
		path, err := env.RemoveServer(cmd.Context(), scope, name)
		if err != nil {
			return err
		}
		if unusable == nil && server.URL != "" {
			if err := a.logoutUnlessUsed(cmd, server); err != nil {
				note("warning: its sign-in may remain: %v", err)
			}
		}
		return say(fmt.Sprintf("Removed %s from %s.", name, path))
	})
}

// logoutUnlessUsed signs out of a server that has been removed, unless another entry has its address.
func (a *app) logoutUnlessUsed(cmd *cobra.Command, removed mcp.Server) error {
	env, err := a.quietSetup()
	if err != nil {
		return err
	}
	for name := range env.Config.MCPServers {
		if other, _ := env.Server(name); other.URL == removed.URL {
			return nil
		}
	}
	_, err = mcp.Logout(cmd.Context(), removed)
	return err
}

func (a *app) mcpLoginCommand(cmd *cobra.Command) {
	a.takesServer(cmd, func(env *setup.Env, name string) error {
		server, err := remoteServer(env, name)
		if err != nil {
			return err
		}
		show := func(link string) {
			note("Open this link in a browser to sign in to %s:\n\n%s\n", name, link)
			note("If the browser is on another machine, paste here the address that it ends on.")
		}
		err = mcp.Login(cmd.Context(), server, mcp.LoginOptions{Show: show, Pasted: os.Stdin})
		if errors.Is(err, mcp.ErrNoLogin) {
			return say(name + " asks for no sign-in.")
		} else if err != nil {
			return err
		}
		if err := env.TrustSignIn(name); err != nil {
			return err
		}
		return say("Signed in to " + name + ".")
	})
}

func (a *app) mcpLogoutCommand(cmd *cobra.Command) {
	a.takesServer(cmd, func(env *setup.Env, name string) error {
		server, err := remoteServer(env, name)
		if err != nil {
			return err
		}
		switch was, err := mcp.Logout(cmd.Context(), server); {
		case err != nil:
			return err
		case !was:
			return say("You were not signed in to " + name + ".")
		}
		return say("Signed out of " + name + ".")
	})
}

// remoteServer returns a server that can be signed in to.
func remoteServer(env *setup.Env, name string) (mcp.Server, error) {
	server, err := env.Server(name)
	if err == nil && server.URL == "" {
		err = fmt.Errorf(`%q is a program, and only a server with a url has a sign-in; give a program its key in "env"`, name)
	}
	return server, err
}

// takesServer has a command take the name of one server, which a shell can complete.
func (a *app) takesServer(cmd *cobra.Command, run func(env *setup.Env, name string) error) {
	cmd.Args = needs(1, 1)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		env, err := a.quietSetup()
		if err != nil {
			return err
		}
		return run(env, args[0])
	}
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if env, err := a.quietSetup(); err == nil {
			for name := range env.Config.MCPServers {
				names = append(names, sanitize.Line(name))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
