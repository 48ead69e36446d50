package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/dirs"
)

var (
	// reference matches ${NAME}, ${NAME:-default}, ${env:NAME}, ${input:id} and {env:NAME}.
	reference = lazyRegexp(`\$\{(env:|input:)?([A-Za-z_][\w.-]*)(:-[^}]*)?\}|\{env:(\w+)\}`)
	// bareReference matches $NAME only where it is unlikely to be part of a password.
	bareReference = lazyRegexp(`^(Bearer )?\$([A-Z_][A-Z0-9_]*)(/|$)`)
	secretName    = lazyRegexp(`(?i)key|token|secret|passw|credential|auth|(^|_)pat$`)
	word          = lazyRegexp(`(?:"[^"]*"|'[^']*'|\$\{[^}]*\}|\S)+`)
	quoted        = lazyRegexp(`"([^"]*)"|'([^']*)'`)
)

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// folderNames are what other programs call the project's folder.
var folderNames = []string{"workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR"}

// Expand returns the server as it is to be started or called, and the secrets that
// went into it. Its variables are filled in, its Command is one program, and its Cwd
// is absolute. The user's own entries take workspace, an absolute path, as their folder.
//
// The error is the entry's Fault, or names what is missing.
func (s MCPServer) Expand(workspace string) (_ MCPServer, secrets []string, _ error) {
	if s.Fault != nil {
		return s, nil, s.Fault
	}
	x := &expander{dir: workspace}
	if s.Dir != "" {
		x.dir = s.Dir
	}
	if s.Command != "" {
		s.Cwd = resolve(x.dir, x.text("cwd", s.Cwd))
		words := x.commandLine(s)
		s.Command, s.Args = words[0], words[1:]
		s.Env = union(x.envFile(s.EnvFile), x.values(s.Env))
	}
	s.URL = x.text("url", s.URL)
	s.Headers = x.values(s.Headers)
	s.OAuth.ClientID = x.text("clientId", s.OAuth.ClientID)
	s.OAuth.ClientSecret = x.secret("clientSecret", s.OAuth.ClientSecret)
	return s, x.secrets, x.err
}

// An expander fills in the variables of one entry. It keeps the first error.
type expander struct {
	dir     string
	secrets []string
	err     error
	// skips, if set, tells which variables are left as they are written.
	skips func(name string) bool
}

func (x *expander) fail(problem, fix string) {
	if x.err == nil {
		x.err = &Error{Problem: problem, Fix: fix}
	}
}

// text expands the value of a key. A variable counts as a secret if its name says so.
func (x *expander) text(key, text string) string { return x.expand(key, text, false) }

// secret is text for a key whose variables are all taken for secrets, unless they are paths.
func (x *expander) secret(key, text string) string { return x.expand(key, text, true) }

func (x *expander) values(values map[string]string) map[string]string {
	expanded := make(map[string]string, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		expanded[key] = x.secret(key, values[key])
	}
	return expanded
}

func (x *expander) expand(key, text string, isSecret bool) string {
	if rest, inHome := strings.CutPrefix(text+"/", "~/"); inHome {
		text = strings.TrimSuffix("${userHome}/"+rest, "/")
	}
	if match := bareReference().FindStringSubmatch(text); match != nil && x.lookup(match[2]) != "" && x.skips == nil {
		text = bareReference().ReplaceAllString(text, "$1$${$2}$3")
	}
	return reference().ReplaceAllStringFunc(text, func(written string) string {
		name, fallback, hasFallback := parseReference(written)
		value := x.lookup(name)
		switch {
		case x.skips != nil && x.skips(name):
			return written
		case value == "" && hasFallback:
			return fallback
		case value == "":
			x.fail(fmt.Sprintf("%q needs the environment variable %q, which is not set", key, name), "export it")
		case secretName().MatchString(name) && !dirs.Exists(value), isSecret && x.isFromUser(name, value):
			x.secrets = append(x.secrets, value)
		}
		return value
	})
}

// isFromUser reports whether a value is one of the user's variables, and is no path.
func (x *expander) isFromUser(name, value string) bool {
	first, _, _ := strings.Cut(value, ":")
	isPath := filepath.IsAbs(first) && dirs.Exists(first)
	return os.Getenv(name) != "" && name != "PATH" && !isPath
}

func (x *expander) lookup(name string) string {
	switch {
	case slices.Contains(folderNames, name):
		return x.dir
	case name == "workspaceFolderBasename":
		return filepath.Base(x.dir)
	case name == "userHome":
		return dirs.Home()
	case name == "pathSeparator":
		return "/"
	}
	return strings.TrimSpace(os.Getenv(name))
}

// parseReference takes apart a match of [reference]. An input, which an editor would
// ask for, stands for the variable of that name in capitals.
func parseReference(written string) (name, fallback string, hasFallback bool) {
	match := reference().FindStringSubmatch(written)
	name = match[2] + match[4]
	if match[1] == "input:" {
		name = strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(name))
	}
	fallback, hasFallback = strings.CutPrefix(match[3], ":-")
	return name, fallback, hasFallback
}

// withDefaults fills in what a project's own files decide: its folder, and the defaults.
func withDefaults(text, dir string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(written string) string {
		name, fallback, hasFallback := parseReference(written)
		switch {
		case slices.Contains(folderNames, name):
			return dir
		case name == "pathSeparator":
			return "/"
		case hasFallback:
			return fallback
		}
		return written
	})
}

// commandLine returns the program and its arguments. There is at least one word.
func (x *expander) commandLine(s MCPServer) []string {
	words := []string{s.Command}
	if !dirs.Exists(resolve(s.Cwd, x.text("command", s.Command))) { // a path may have spaces
		words = splitWords(s.Command)
	}
	if slices.ContainsFunc(words, func(w string) bool { return w == "&&" || w == "|" || w == ";" }) {
		x.fail("the command is a line for a shell", `give "sh" as the command, and "-c" and the line as its args`)
	}
	words = append(words, s.Args...)
	if len(words) > 2 && strings.TrimSuffix(words[0], ".exe") == "cmd" && strings.EqualFold(words[1], "/c") {
		words = append(splitWords(words[2]), words[3:]...) // how Windows starts npx
	}
	if len(words) == 0 {
		return []string{s.Command}
	}
	if name, _, assigns := strings.Cut(words[0], "="); assigns && isVariableName(name) {
		words = append([]string{"env"}, words...)
	}
	words[0] = x.text("command", words[0])
	isShell := slices.Contains([]string{"sh", "bash", "zsh", "dash"}, filepath.Base(words[0]))
	for i := 1; i < len(words); i++ {
		words[i] = x.argument(words[i], s.Env, isShell)
	}
	return words
}

// argument expands one, but for the variables that the program is meant to fill in:
// those that env gives a value of its own and, in a shell's script, any that we lack.
func (x *expander) argument(text string, env map[string]string, isShell bool) string {
	if strings.Contains(text, "${") {
		x.skips = func(name string) bool {
			value, isSet := env[name]
			return isSet && value != "${"+name+"}" || isShell && x.lookup(name) == ""
		}
		defer func() { x.skips = nil }()
	}
	return x.text("args", text)
}

// envFile returns the variables in a file of NAME=value lines, if one is named.
func (x *expander) envFile(path string) map[string]string {
	if path == "" {
		return nil
	}
	path = resolve(x.dir, x.text("envFile", path))
	text, err := readRegular(path, maxFileSize)
	if err != nil {
		x.fail("its envFile can't be read: "+printable(err.Error()), "")
	}
	variables := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, assigns := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if !assigns || strings.HasPrefix(name, "#") {
			continue
		}
		value = strings.TrimSpace(value)
		if at := quoted().FindStringIndex(value); at != nil && at[0] == 0 {
			value = value[1 : at[1]-1]
		} else {
			value, _, _ = strings.Cut(value, " #")
			value = strings.TrimSpace(value)
		}
		variables[strings.TrimSpace(name)] = value
	}
	return variables
}

// splitWords splits a command at the spaces outside quotes and variables, and drops the quotes.
func splitWords(text string) []string {
	words := word().FindAllString(text, -1)
	for i, w := range words {
		words[i] = quoted().ReplaceAllString(w, "$1$2")
	}
	return words
}
