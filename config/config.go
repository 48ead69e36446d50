// Package config reads astralis.config.json, and the MCP servers in a project's
// files for other agents. It works out which parts must wait for the user's trust.
package config

import (
	"fmt"
	"os"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// FileName is the name of the file, in a project and in the user's config folder.
const FileName = "astralis.config.json"

// A Config is the content of one or more files. Its zero value is valid, and a
// zero field was not set.
type Config struct {
	Schema           string               `json:"$schema,omitempty" jsonschema_description:"The schema that an editor checks this file against."`
	DefaultModel     string               `json:"defaultModel,omitempty" jsonschema:"minLength=1" jsonschema_description:"The model, as provider/model-id, for whatever names none."`
	BuiltinProviders *bool                `json:"builtinProviders,omitempty" jsonschema_description:"Whether hosted providers and local servers are usable without being listed here. The default is true."`
	Providers        map[string]Provider  `json:"providers,omitempty" jsonschema_description:"Your own servers, and corrections of built-in providers, by id."`
	MCPServers       map[string]MCPServer `json:"mcpServers,omitempty" jsonschema_description:"MCP servers whose tools a task or a chat may use, by name."`
	Budget           model.Budget         `json:"budget,omitzero" jsonschema_description:"The most that one run may spend."`
	Retries          int                  `json:"retries,omitempty" jsonschema:"minimum=0" jsonschema_description:"How many times a model call is repeated after a rate limit or an outage. The default is none for a workflow, and 5 for a task or a chat."`
	Hooks            Hooks                `json:"hooks,omitzero" jsonschema_description:"Shell commands that a task or a chat runs before a tool, after an edit and at the end of a turn."`
	TUI              TUI                  `json:"tui,omitzero" jsonschema_description:"Settings for chat."`

	// Withheld lists what was left out for want of trust.
	Withheld []Grant `json:"-"`
	// RetriesGiven tells a Retries of 0 that a file set from one that none did.
	RetriesGiven bool `json:"-"`
}

// UsesBuiltins reports whether providers that are not listed may be used.
func (c *Config) UsesBuiltins() bool { return c.BuiltinProviders == nil || *c.BuiltinProviders }

// TUI holds the settings of chat.
type TUI struct {
	MaxTurns int `json:"maxTurns,omitempty" jsonschema:"minimum=1" jsonschema_description:"The most model calls for one prompt. The default is 20."`
	// Tools is nil if not set, which means [DefaultTools].
	Tools []string `json:"tools,omitzero" jsonschema_description:"The tools that the model may use. The default is read, ls, grep and find."`
	// Mods are absolute paths, once loaded.
	Mods             []string `json:"mods,omitempty" jsonschema:"minLength=1" jsonschema_description:"Mods to load, besides those in .astralis/mods."`
	Theme            string   `json:"theme,omitempty" jsonschema:"minLength=1" jsonschema_description:"The name of a colour theme."`
	LoadContextFiles bool     `json:"loadContextFiles,omitempty" jsonschema_description:"Whether AGENTS.md is added to the prompt."`
}

// DefaultMaxTurns is what [TUI.MaxTurns] means when it is not set.
const DefaultMaxTurns = 20

// DefaultTools returns what [TUI.Tools] means when it is not set.
func DefaultTools() []string { return []string{"read", "ls", "grep", "find"} }

// Expand returns headers or variables with each ${NAME} replaced by that
// environment variable, and the values that it put in, which may be secrets. A
// variable that is not set is an error.
func Expand(values map[string]string) (expanded map[string]string, secrets []string, err error) {
	expanded = make(map[string]string, len(values))
	for key, rest := range values {
		for {
			before, after, opened := strings.Cut(rest, "${")
			name, after, closed := strings.Cut(after, "}")
			if !opened || !closed {
				break
			}
			value := strings.TrimSpace(os.Getenv(name))
			if value == "" {
				return nil, nil, &Error{Problem: fmt.Sprintf("%q needs the environment variable %q, which is not set", key, name)}
			}
			expanded[key] += before + value
			secrets, rest = append(secrets, value), after
		}
		expanded[key] += rest
	}
	return expanded, secrets, nil
}
