package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// An addition is what the flags of `mcp add` say.
type addition struct {
	// server has the flags that need no work.
	server        config.MCPServer
	env, headers  []string
	tokenVariable string
	from          string
}

func (a *app) mcpAddCommand(cmd *cobra.Command) {
	var add addition
	chosenScope := scopeFlag(cmd)
	cmd.Aliases = []string{"add-json"}
	cmd.Long = `Add an MCP server to your own config, or with --scope project to the project's.

JSON is one entry or a whole block from a README, and needs no NAME if it has names of
its own. In its place, - reads it from stdin. The rest of the config stays as it is.`
	cmd.Example = `  astralis mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  astralis mcp add tracker --env TRACKER_TOKEN -- tracker-mcp
  astralis mcp add docs https://example.com/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'
  astralis mcp add '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'
  astralis mcp add --from ~/.claude.json`
	cmd.Args = cobra.ArbitraryArgs
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; put -- before the server's command, as in `astralis mcp add NAME -- npx -y PACKAGE`", err)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scope, err := chosenScope()
		if err != nil {
			return err
		}
		env, err := a.quietSetup()
		if err != nil {
			return err
		}
		list, err := add.servers(env, args)
		if err != nil {
			return err
		}
		if err := checkAdded(list); err != nil {
			return err
		}
		path, err := env.AddServers(cmd.Context(), scope, list.Written)
		if err != nil {
			return err
		}
		return a.sayAdded(cmd, list, path, scope)
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&add.env, "env", "e", nil, "give the program a variable, as `NAME=value`; NAME alone passes yours on")
	flags.StringArrayVarP(&add.headers, "header", "H", nil, "send a header, as `\"Name: value\"`")
	flags.StringVarP(&add.server.Type, "transport", "t", "", "`stdio`, http or sse; found out if not given")
	flags.StringVar(&add.server.URL, "url", "", "the server's `address`, in place of the argument")
	flags.StringVar(&add.tokenVariable, "bearer-token-env-var", "", "send this `variable` as a bearer token")
	flags.StringVar(&add.server.OAuth.ClientID, "client-id", "", "the `id` of an OAuth client that you have registered")
	flags.IntVar(&add.server.OAuth.CallbackPort, "callback-port", 0, "the `port` that this client's sign-in comes back to")
	flags.StringSliceVar(&add.server.Tools, "tools", nil, "keep only the tools with these `names`")
	flags.StringVar(&add.from, "from", "", "copy the servers in another program's JSON `file`: those named, or else all")
}

// servers returns the servers that the command line describes.
func (add addition) servers(env *setup.Env, args []string) (config.MCPList, error) {
	last := ""
	if len(args) > 0 {
		last = args[len(args)-1]
	}
	isPasted := len(args) <= 2 && (last == "-" || strings.IndexAny(strings.TrimSpace(last), `{"`) == 0)
	switch {
	case (isPasted || add.from != "") && add.shapesEntry():
		return config.MCPList{}, errors.New("of the flags, only --scope goes with JSON; put the rest in the entry")
	case add.from != "":
		return copied(env, add.from, args)
	case isPasted:
		return pasted(last, strings.Join(args[:len(args)-1], ""))
	case len(args) == 0, len(args) == 1 && add.server.URL == "":
		return config.MCPList{}, errors.New("give a name and then the server: -- COMMAND [ARG...], a URL or JSON; `astralis mcp add --help` has examples")
	}
	server, err := add.entry(args[1:])
	if err != nil {
		return config.MCPList{}, err
	}
	text, err := jsonx.Marshal(config.Config{MCPServers: map[string]config.MCPServer{args[0]: server}})
	if err != nil {
		return config.MCPList{}, err
	}
	return config.ParseMCP("", text)
}

// shapesEntry reports whether a flag sets part of an entry.
func (add addition) shapesEntry() bool {
	add.from = ""
	return !reflect.ValueOf(add).IsZero()
}

// entry makes a server of the flags and the words after its name.
func (add addition) entry(words []string) (config.MCPServer, error) {
	s := add.server
	for len(words) > 1 && isAssignment(words[0]) { // as in --env A=1 B=2 -- COMMAND
		add.env = append(add.env, words[0])
		words = words[1:]
	}
	switch {
	case len(words) == 0:
	case s.URL != "":
		return s, errors.New("give either --url or a command")
	case len(words) == 1 && (strings.Contains(words[0], "://") && !strings.Contains(words[0], " ") || s.Type != "" && s.Type != "stdio"):
		s.URL = words[0]
	case strings.Contains(words[0], "://") && !strings.Contains(words[0], " "):
		return s, errors.New("a URL takes no further argument; give each header a --header of its own")
	default:
		s.Command, s.Args = words[0], words[1:]
	}
	s.Env = map[string]string{}
	for _, variable := range add.env {
		name, value, hasValue := strings.Cut(variable, "=")
		if !hasValue {
			value = "${" + name + "}"
		}
		s.Env[name] = value
	}
	s.Headers = map[string]string{}
	for _, header := range add.headers {
		at := strings.IndexAny(header, ":=")
		if at < 0 {
			return s, errors.New(`--header takes "Name: value"`)
		}
		s.Headers[strings.TrimSpace(header[:at])] = strings.TrimSpace(header[at+1:])
	}
	if add.tokenVariable != "" {
		s.Headers["Authorization"] = "Bearer ${" + add.tokenVariable + "}"
	}
	switch {
	case s.URL != "" && len(s.Env) > 0:
		return s, errors.New("--env goes with a command; pass settings to a URL with --header")
	case s.URL == "" && len(s.Headers) > 0:
		return s, errors.New("headers go with a URL; pass settings to a command with --env")
	}
	return s, nil
}

func isAssignment(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	return assigns && !strings.ContainsAny(name, "/:") && !strings.Contains(word, " ")
}

// pasted reads JSON from an argument, or from stdin for "-". A name renames its one server.
func pasted(argument, name string) (list config.MCPList, err error) {
	text := []byte(argument)
	if argument == "-" {
		if isTerminal(os.Stdin) {
			note("Paste the JSON, and then press Enter and Ctrl-D.")
		}
		if text, err = textfile.ReadFile(os.Stdin); err != nil {
			return list, err
		}
	}
	if list, err = config.ParseMCP("the JSON", text); err != nil || name == "" {
		return list, err
	}
	names := slices.Collect(maps.Keys(list.Servers))
	if len(names) != 1 {
		return list, fmt.Errorf("the JSON has %d servers, so it takes no NAME", len(names))
	}
	list.Servers = map[string]config.MCPServer{name: list.Servers[names[0]]}
	list.Written = map[string]string{name: list.Written[names[0]]}
	return list, nil
}

// copied returns the named servers of another program's file or, with no names, all that we lack.
func copied(env *setup.Env, path string, names []string) (config.MCPList, error) {
	all, err := env.ServersIn(path)
	if err != nil {
		return all, err
	}
	if len(names) == 0 {
		for name := range all.Servers {
			if _, isListed := env.Config.MCPServers[name]; !isListed {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return all, fmt.Errorf("%s has no usable server that you lack", path)
	}
	list := config.MCPList{Servers: map[string]config.MCPServer{}, Written: map[string]string{}}
	for _, name := range names {
		server, exists := all.Servers[name]
		if !exists {
			return list, fmt.Errorf("%s has no usable server named %q, only %q", path, name, slices.Sorted(maps.Keys(all.Servers)))
		}
		list.Servers[name] = server
		list.Written[name] = all.Written[name]
	}
	return list, nil
}

// checkAdded refuses what could not be used once it was added.
func checkAdded(list config.MCPList) error {
	if len(list.Servers) == 0 {
		return errors.New("the JSON has no server")
	}
	for _, name := range slices.Sorted(maps.Keys(list.Servers)) {
		switch fault := list.Servers[name].Fault; {
		case strings.TrimSpace(name) == "", strings.Contains(name, "://"), strings.ContainsFunc(name, unicode.IsControl):
			return errors.New("the server needs a name: `astralis mcp add NAME ...`")
		case fault != nil:
			return &config.Error{Key: fault.Key, Problem: fault.Problem, Fix: fault.Fix}
		}
	}
	return nil
}

// sayAdded reports the new servers, and what stands between them and their use.
func (a *app) sayAdded(cmd *cobra.Command, list config.MCPList, path string, scope setup.Scope) error {
	for _, name := range slices.Sorted(maps.Keys(list.Servers)) {
		if err := say(fmt.Sprintf("Added %s to %s: %s", name, path, setup.Target(list.Servers[name]))); err != nil {
			return err
		}
		if scope == setup.Project && hasPlainSecret(list.Servers[name]) {
			note("warning: a key of %s is now in the project's file; before you commit that, write it as ${NAME}", name)
		}
	}
	for _, passed := range list.PassedOver {
		noteWithFix("passed over: "+passed.Problem, passed.Fix)
	}
	env, err := a.quietSetup()
	if err != nil {
		return err
	}
	for _, r := range env.Servers(cmd.Context(), true) {
		_, isNew := list.Servers[r.Name]
		switch {
		case !isNew:
		case r.File != path && r.State != setup.AwaitsTrust:
			note("note: in this project, the %s in %s comes first", r.Name, r.File)
		case r.State != setup.NotChecked:
			noteWithFix(r.Name+": "+cmp.Or(r.Problem, string(r.State)), r.Fix)
		}
	}
	note("next: `astralis mcp list` tries the connection")
	return nil
}

// hasPlainSecret reports whether a variable or header that is named like a key has its value written out.
func hasPlainSecret(s config.MCPServer) bool {
	named := regexp.MustCompile(`(?i)key|token|secret|passw|authorization`)
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			if named.MatchString(name) && value != "" && !strings.ContainsAny(value, "${") {
				return true
			}
		}
	}
	return false
}
