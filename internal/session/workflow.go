package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// A Program is a workflow that has been built.
type Program = launcher.Program

// slowBuild is how long a build may take before the user is told of it.
const slowBuild = 3 * time.Second

// NamesWorkflow tells a workflow from a task, in what the user typed. A mistyped path
// must not become a task, which would be sent to a model.
func (s Session) NamesWorkflow(arg string) (bool, error) {
	info, err := os.Stat(s.Resolve(arg))
	// The name of a folder that exists may have spaces.
	dir, name := filepath.Split(arg)
	oneWord := len(strings.Fields(arg)) == 1 || exists(s.Resolve(dir)) && !strings.ContainsAny(name, " \t\n")
	likePath := oneWord && !s.isUnspacedSentence(arg) && (strings.Contains(arg, "/") || len(filepath.Ext(arg)) > 1)
	switch {
	case err == nil && (info.IsDir() || filepath.Ext(arg) == ".go"):
		return true, nil
	case err == nil && oneWord && arg != "-":
		return false, fmt.Errorf("%s is not a .go file or a folder; to use its text as a task: astralis run - < %[1]s", arg)
	case oneWord && exists(s.Resolve(arg+".go")):
		return false, fmt.Errorf("there is no workflow at %s; did you mean %[1]s.go?", arg)
	case likePath && s.callsCommand(arg):
		return false, nil
	case likePath, strings.HasPrefix(arg, "./"), strings.HasPrefix(arg, "../"):
		return false, fmt.Errorf("there is no workflow at %s; a task is a sentence, in quotes", arg)
	}
	return false, nil
}

// callsCommand reports whether a word is a slash and the name of a skill or a command.
func (s Session) callsCommand(word string) bool {
	name, hasSlash := strings.CutPrefix(word, "/")
	if !hasSlash {
		return false
	}
	saved, _ := settings.Load() // the task reports a mistake in them
	_, known := instructions.NewFinder(realpath.Of(s.Dir), saved.PersonalFiles).Find().Command(name)
	return known
}

// isUnspacedSentence reports whether arg is a sentence in a script that puts no spaces
// between words, and not the path of a Go file in a folder that exists.
func (s Session) isUnspacedSentence(arg string) bool {
	unspaced := func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
	}
	first, _, inFolder := strings.Cut(arg, "/")
	isPath := inFolder && exists(s.Resolve(first)) && filepath.Ext(arg) == ".go"
	return strings.ContainsFunc(arg, unspaced) && !filepath.IsAbs(arg) && !isPath
}

// Build compiles the workflow at source, unless its last build is current. If it has
// to compile, it first calls compiling or, if that is nil, notes a build that is slow.
func (s Session) Build(ctx context.Context, source string, compiling func()) (*Program, error) {
	if compiling == nil {
		slow := time.AfterFunc(time.Hour, func() {
			s.note("compiling %s; only the first build takes this long", filepath.Base(source))
		})
		defer slow.Stop()
		compiling = func() { slow.Reset(slowBuild) }
	}
	return launcher.Build(ctx, s.Abs(source), compiling)
}

// OpenWorkflow loads the set-up for the workflow at source, and builds it. It fails if a
// key that the config names is missing.
func (s Session) OpenWorkflow(ctx context.Context, source string) (*setup.Env, *Program, error) {
	env, err := s.setupFor(s.Abs(source))
	if err == nil {
		err = env.Router.CheckKeys()
	}
	if err != nil {
		return nil, nil, err
	}
	program, err := s.Build(ctx, source, nil)
	return env, program, err
}

// StartWorkflow runs a program in the session's folder, as a new run of the user's own,
// and returns when that stops. The session says where the journal goes.
func (s Session) StartWorkflow(ctx context.Context, program *Program, input json.RawMessage, opts astralis.Options) (Result, error) {
	opts.RunsDir = s.Workflows()
	opts.RunID = cmp.Or(opts.RunID, journal.NewID())
	runs.MarkOwn(opts.RunsDir, opts.RunID, program.Source)
	if s.Database == nil {
		return s.placed(program).Run(ctx, input, opts)
	}
	w, err := s.Database.Create(ctx, opts.RunID)
	if err != nil {
		return Result{}, err
	}
	return s.hold(ctx, program, launcher.Held{Writer: w, Input: input}, opts)
}

// ResumeWorkflow continues the run at path, in the session's folder, with a program
// that the caller has chosen. Use [Session.Resume] where the journal is to name it.
func (s Session) ResumeWorkflow(ctx context.Context, program *Program, path string, opts astralis.Options) (Result, error) {
	if s.At(path).InDatabase() {
		return s.resumeInDatabase(ctx, program, filepath.Base(filepath.Dir(path)), opts)
	}
	return s.placed(program).Resume(ctx, path, opts)
}

// placed returns a copy of the program that runs in the session's folder.
func (s Session) placed(program *Program) *Program {
	placed := *program
	if !s.Relative {
		placed.Dir = s.Dir
	}
	return &placed
}

// Work makes this process a worker for the workflow at source, with at most so many
// batches at a time, until ctx ends.
func (s Session) Work(ctx context.Context, source string, slots int) error {
	env, program, err := s.OpenWorkflow(ctx, source)
	if err != nil {
		return err
	}
	if err := program.Pin(ctx); err != nil {
		return err
	}
	workflow, code, err := identify(ctx, program)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // it is only a label
	return s.Cluster.Serve(ctx, &cluster.Worker{
		Name:     fmt.Sprintf("%d@%s", os.Getpid(), host),
		Program:  s.placed(program),
		Code:     code,
		Options:  astralis.Options{Provider: env.Router, Budget: env.Config.Budget, Retries: env.Config.Retries},
		Bucket:   s.Shared().Bucket,
		Observer: func(choice string) func(journal.Event) { return s.observer(env, choice) },
	}, workflow, slots)
}
