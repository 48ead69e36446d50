package settings

import (
	"encoding"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/suggest"
	"github.com/astralis-go/astralis/sandbox/proxy"
)

// A Key is a setting as the command line names it.
type Key struct {
	Name, Help string
	// Choices are the values of a setting that has only a few.
	Choices []string
	// Field points into the [Settings]: to a bool, a string, a []string or a type that parses itself.
	Field any

	check func(string) error
}

// Keys lists the settings, each bound to its field of s. Those whose names begin
// with "project." are for the project that dir is part of.
func (s *Settings) Keys(dir string) []Key {
	all := s.firstKeys()
	for _, key := range grantKeys(s.Project(dir)) {
		key.Help = key.Name + " for this project alone, where the answer always goes"
		key.Name = "project." + key.Name
		all = append(all, key)
	}
	return append(all, s.otherKeys()...)
}

// globalKeys lists those that hold in every project.
func (s *Settings) globalKeys() []Key { return append(s.firstKeys(), s.otherKeys()...) }

func (s *Settings) firstKeys() []Key {
	return append([]Key{
		{Name: "mode", Help: "the mode of tasks and chat: read-only, ask, auto, sandboxed or unbound", Field: &s.Mode, Choices: mode.Names()},
		{Name: "model", Help: "the model of chat", Field: &s.Model},
	}, grantKeys(&s.Grants)...)
}

var onOff = []string{"on", "off"}

func grantKeys(g *Grants) []Key {
	return []Key{
		{Name: "allow-commands", Help: "commands that run unasked, in the sandbox; a last word * is any arguments", Field: &g.AllowCommands},
		{Name: "allow-hosts", Help: "hosts that commands and fetch can reach, as HOST or HOST:PORT", Field: &g.AllowHosts, check: isHost},
		{Name: "allow-git", Help: "whether commands can commit, and otherwise write to git", Field: &g.AllowGit, Choices: onOff},
	}
}

func (s *Settings) otherKeys() []Key {
	return []Key{
		{Name: "allow-tools", Help: "MCP tools that run unasked, as mcp__SERVER__TOOL", Field: &s.AllowTools, check: isOneTool},
		{Name: "sandbox.network", Help: "whether commands can reach the network", Field: &s.Sandbox.Network, Choices: onOff},
		{Name: "sandbox.read-only", Help: "more folders that commands can read", Field: &s.Sandbox.ReadOnly, check: absolute},
		{Name: "sandbox.writable", Help: "more folders that commands can change", Field: &s.Sandbox.Writable, check: absolute},
		{Name: "sandbox.env", Help: "more variables for commands, as NAME or NAME=VALUE", Field: &s.Sandbox.Env},
		{Name: "hooks.before-tool", Help: "commands that can refuse a tool call, as [TOOL:] COMMAND", Field: &s.Hooks.BeforeTool, check: hook.BeforeTool.Check},
		{Name: "hooks.after-edit", Help: "commands that format or check $ASTRALIS_FILE, as [GLOB:] COMMAND", Field: &s.Hooks.AfterEdit, check: hook.AfterEdit.Check},
		{Name: "hooks.end-of-turn", Help: "commands that run after the final reply, as [GLOB:] COMMAND", Field: &s.Hooks.EndOfTurn, check: hook.EndOfTurn.Check},
		{Name: "personal-files", Help: "which of your files for other agents are used: none, skills or all", Field: &s.PersonalFiles, Choices: []string{"none", "skills", "all"}},
		{Name: "observability", Help: "whether each run also leaves a trace with no content", Field: &s.Observability, Choices: onOff},
		{Name: "expanded-tool-calls", Help: "whether the start of each tool's result is shown", Field: &s.ExpandedToolCalls, Choices: onOff},
		{Name: "quiet", Help: "whether chat keeps from ringing the bell and sending notifications", Field: &s.Quiet, Choices: onOff},
		{Name: "theme", Help: "the colours of chat: " + strings.Join(theme.Names(), ", "), Field: &s.Theme, Choices: theme.Names(), check: theme.Check},
		{Name: "keys", Help: "other keys for chat, as ACTION=KEY; /hotkeys lists the actions", Field: &s.KeyBindings, check: func(binding string) error {
			_, err := keys.New(append(slices.Clip(s.KeyBindings), binding))
			return err
		}},
	}
}

func isHost(text string) error {
	_, err := proxy.ParseHost(text)
	return err
}

// isOneTool refuses the ways in which other agents allow a whole server, since they would match nothing.
func isOneTool(name string) error {
	if strings.Contains(name, "*") || strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") < 2 && len(name) < 64 {
		return fmt.Errorf("%q is not one tool; give each in full, as mcp__SERVER__TOOL, which /mcp SERVER lists in chat", name)
	}
	return nil
}

func absolute(path string) error {
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
		return fmt.Errorf("%s must be an absolute path, or start with ~/", path)
	}
	return nil
}

// Key returns the setting with the given name, among those that [Settings.Keys] lists.
func (s *Settings) Key(dir, name string) (Key, error) {
	all := s.Keys(dir)
	for _, key := range all {
		if fold(key.Name) == fold(name) {
			return key, nil
		}
	}
	return Key{}, noSuchKey(name, all)
}

func noSuchKey(name string, all []Key) error {
	var names []string
	for _, key := range all {
		names = append(names, key.Name)
	}
	if nearest := suggest.Nearest(name, names); nearest != "" {
		return fmt.Errorf("there is no setting %q; did you mean %s?", name, nearest)
	}
	return fmt.Errorf("there is no setting %q; the settings are %s", name, strings.Join(names, ", "))
}

// String returns the value as a person reads it, or nothing if it is not set.
func (k Key) String() string {
	switch field := k.Field.(type) {
	case *bool:
		if *field {
			return "on"
		}
		return "off"
	case *[]string:
		if len(*field) == 0 {
			return ""
		}
		return fmt.Sprintf("%q", *field)
	}
	return fmt.Sprint(reflect.ValueOf(k.Field).Elem())
}

// Set replaces the value. Only a list takes several values.
func (k Key) Set(values ...string) (err error) {
	if list, ok := k.Field.(*[]string); ok {
		*list = nil
		return k.Add(values...)
	}
	if len(values) != 1 {
		return fmt.Errorf("%s takes one value", k.Name)
	}
	switch field := k.Field.(type) {
	case *bool:
		*field, err = parseSwitch(values[0])
	case *string:
		if k.check != nil {
			err = k.check(values[0])
		}
		*field = values[0]
	case encoding.TextUnmarshaler:
		err = field.UnmarshalText([]byte(values[0]))
	}
	return err
}

// parseSwitch reads "on" or "off".
func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "on", "true", "yes":
		return true, nil
	case "off", "false", "no":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither on nor off", text)
}

// Unset restores the default.
func (k Key) Unset() { reflect.ValueOf(k.Field).Elem().SetZero() }

// Add puts values in a list.
func (k Key) Add(values ...string) error {
	list, err := k.list()
	for _, value := range values {
		if err == nil && k.check != nil {
			err = k.check(value)
		}
		if err == nil && !slices.Contains(*list, value) {
			*list = append(*list, value)
		}
	}
	return err
}

// Remove takes values out of a list.
func (k Key) Remove(values ...string) error {
	list, err := k.list()
	if err != nil {
		return err
	}
	for _, value := range values {
		i := slices.Index(*list, value)
		if i < 0 {
			return fmt.Errorf("%s does not have %q", k.Name, value)
		}
		*list = slices.Delete(*list, i, i+1)
	}
	return nil
}

// IsList reports whether the setting has several values.
func (k Key) IsList() bool {
	_, err := k.list()
	return err == nil
}

func (k Key) list() (*[]string, error) {
	list, ok := k.Field.(*[]string)
	if !ok {
		return nil, fmt.Errorf("%s is not a list: use set or unset", k.Name)
	}
	return list, nil
}
