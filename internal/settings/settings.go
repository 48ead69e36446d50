// Package settings keeps the user's own choices, which no repository can set.
package settings

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/filelock"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// Settings are the content of settings.json. A zero field is not set.
type Settings struct {
	Mode mode.Mode `json:"mode,omitempty"`
	// Model is the one last chosen in chat.
	Model string `json:"model,omitempty"`
	// Grants hold in every project. Projects has those for one alone, by its real path.
	Grants
	Projects map[string]*Grants `json:"projects,omitempty"`
	// AllowTools names MCP tools that run unasked.
	AllowTools []string `json:"allowTools,omitempty"`
	Sandbox    Sandbox  `json:"sandbox,omitzero"`
	// Hooks run in every project.
	Hooks config.Hooks `json:"hooks,omitzero"`

	PersonalFiles PersonalFiles `json:"personalFiles,omitempty"`

	Observability     bool `json:"observability,omitempty"`
	ExpandedToolCalls bool `json:"expandedToolCalls,omitempty"`
	// Quiet turns off the bell and the notifications of chat.
	Quiet bool `json:"quiet,omitempty"`

	// Theme outranks the config's. KeyBindings holds ACTION=KEY.
	Theme       string   `json:"theme,omitempty"`
	KeyBindings []string `json:"keys,omitempty"`
}

// Sandbox says what more the coding agent's commands may reach.
type Sandbox struct {
	Network  bool     `json:"network,omitempty"`
	ReadOnly []string `json:"readOnly,omitempty"`
	Writable []string `json:"writable,omitempty"`
	// Env holds NAME, to pass on that variable, or NAME=VALUE.
	Env []string `json:"env,omitempty"`
}

// PersonalFiles says which of the user's files for other agents are used. Until the
// user has chosen, it is as [PersonalSkills], and the rest is offered.
type PersonalFiles string

// The choices.
const (
	NoPersonalFiles PersonalFiles = "none"
	// PersonalSkills is the skills and the commands, but not the instructions.
	PersonalSkills   PersonalFiles = "skills"
	AllPersonalFiles PersonalFiles = "all"
)

// UnmarshalText takes one of the choices.
func (p *PersonalFiles) UnmarshalText(text []byte) error {
	switch choice := PersonalFiles(strings.ToLower(string(text))); choice {
	case NoPersonalFiles, PersonalSkills, AllPersonalFiles:
		*p = choice
		return nil
	}
	return fmt.Errorf("%q is not one of none, skills and all", text)
}

// Path returns where the settings are kept.
func Path() (string, error) { return dirs.Config("settings.json") }

// Load reads the settings. With no file, or no home, none is set.
//
// The file may name a setting as the command line does, and may have comments and trailing commas.
func Load() (Settings, error) {
	path, err := Path()
	if err != nil {
		return Settings{}, nil
	}
	f, err := load(path)
	if err != nil {
		return Settings{}, err
	}
	return f.settings, nil
}

func load(path string) (*file, error) {
	text, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w (correct the file, or delete it)", path, err)
	}
	return f, nil
}

// Update changes the settings, with no other process doing so meanwhile. The rest of the file stays as it is.
func Update(change func(*Settings) error) error {
	path, err := Path()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	release, err := filelock.Acquire(context.Background(), path+".lock")
	if err != nil {
		return err
	}
	defer release()
	f, err := load(path)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path) // as it is saved, so that its line ends stay
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if text, err = f.rewrite(text, change); err != nil {
		return err
	}
	// A link into a repository of dotfiles stays one.
	return atomicfile.Write(realpath.Of(path), text, 0o600)
}
