// Package session is what every front end calls to start, resume, fork, replay,
// follow, answer and cancel runs, of workflows and of the coding agent, here or on
// a cluster. It also holds the rule for whose journal may run code (past.go).
//
// It works in the folder that it is given, and never changes the process's. It
// prints nothing: what the user should know goes to [Session.Note], or is returned.
package session

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A Session is a folder, and what the user has chosen for the runs in it. It is a
// value that no method changes, so any number of runs can use one at a time.
type Session struct {
	// Catalog has the folder, and says where its journals are.
	runs.Catalog
	// ConfigPath names a config file, in place of the folder's own.
	ConfigPath string
	Engine     EngineChoices
	Agent      AgentChoices
	// Cluster, if it has workers, does the workflows that would be run here.
	Cluster *client.Client
	// Observers serve the runs that have observability on. With nil, none has.
	Observers *Observers
	// Note, if set, is given each line that the user should see. Runs that go on
	// together call it together.
	Note func(string)
}

// A Result is how a run went, with its output as JSON.
type Result = astralis.Result[json.RawMessage]

// In returns the session for the folder at an absolute path. RunsDir and ConfigPath
// still lead where they did.
func (s Session) In(dir string) Session {
	s.RunsDir = s.Abs(s.RunsDir)
	s.ConfigPath = s.Abs(s.ConfigPath)
	s.Dir, s.Relative = dir, false
	return s
}

func (s Session) note(format string, args ...any) {
	if s.Note != nil {
		s.Note(fmt.Sprintf(format, args...))
	}
}

// Setup loads the folder's config and the user's settings, and notes what awaits trust.
func (s Session) Setup() (*setup.Env, error) { return s.setup(s.Dir, false) }

func (s Session) setup(dir string, consent bool) (*setup.Env, error) {
	env, err := setup.Load(setup.Options{Dir: dir, ConfigPath: s.Resolve(s.ConfigPath), Consent: consent})
	// With consent only other agents' MCP servers are withheld, which a workflow does not use.
	if err == nil && len(env.Config.Withheld) > 0 && !consent {
		s.note("note: %s", Untrusted(env))
	}
	return env, err
}

// ModelSetup is Setup, but fails if there is no model to call.
func (s Session) ModelSetup(ctx context.Context) (*setup.Env, error) {
	env, err := s.Setup()
	if err == nil {
		_, err = env.Router.Describe(ctx, s.Engine.Model)
	}
	return env, err
}

// setupFor is Setup for the workflow at an absolute path. It takes the config in the
// session's folder, or else the one beside the workflow, or else the nearest above the former.
func (s Session) setupFor(source string) (*setup.Env, error) {
	dir, beside := s.Dir, source
	if exists(source) && !dirs.IsFolder(source) {
		beside = filepath.Dir(source)
	}
	if !exists(filepath.Join(dir, config.FileName)) && exists(filepath.Join(beside, config.FileName)) {
		dir = beside
	}
	// Running a project's own code is consent to what its config says.
	return s.setup(dir, realpath.Within(source, dir))
}

// Untrusted says what of a set-up is withheld, and how to allow it.
func Untrusted(env *setup.Env) string {
	var keys []string
	for _, grant := range env.Config.Withheld {
		keys = append(keys, grant.Key)
	}
	lead := "this project is not trusted, so these are not in effect: "
	if len(env.Project.Grants) == 0 || !env.Config.IsWithheld(env.Project.Grants[0].Key) {
		lead = "these MCP servers await your trust: "
	}
	return lead + strings.Join(keys, ", ") +
		". `astralis trust --show` says what they do, and `astralis trust` allows them."
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
