package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/text/textfile"
	"github.com/astralis-go/astralis/journal"
)

// An app holds the flags that every command takes.
type app struct {
	configPath string
	runsDir    string
	// startedIn is the working folder that the command began in, if it has since left it.
	startedIn string
	// unprinted is why a run's events, or its result, did not reach stdout.
	unprinted error
	remote    remote
}

// shelf returns where the working folder's runs are kept.
func (a *app) shelf() runs.Shelf {
	dir, _ := os.Getwd() // if it has gone, so has all that is looked for there
	return runs.Shelf{Dir: dir, RunsDir: a.runsDir}
}

// moveTo changes the working folder, and keeps the flags meaning what they did.
func (a *app) moveTo(dir string) error {
	a.startedIn = a.shelf().Dir
	for _, path := range []*string{&a.configPath, &a.runsDir} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(a.startedIn, *path)
		}
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	return os.Setenv("PWD", dir)
}

// env loads the working folder's set-up, and says what of it awaits trust.
func (a *app) env(o setup.Options) (*setup.Env, error) {
	o.ConfigPath = a.configPath
	env, err := setup.Load(o)
	if err == nil && len(env.Config.Withheld) > 0 {
		note("note: %s", untrusted(env))
	}
	return env, err
}

// untrusted says what of a set-up is withheld.
func untrusted(env *setup.Env) string {
	var keys []string
	for _, grant := range env.Config.Withheld {
		keys = append(keys, grant.Key)
	}
	return "this project is not trusted, so these are not in effect: " + strings.Join(keys, ", ") + ". `astralis trust --show` says what they do, and `astralis trust` allows them."
}

// find returns the summary of the run that ref names.
func (a *app) find(ref string) (journal.Summary, error) {
	path, err := a.shelf().Find(ref)
	if err != nil {
		return journal.Summary{}, err
	}
	return journal.Peek(path)
}

// load reads the whole of the run that ref names, and returns it with its path.
func (a *app) load(ref string) (*journal.Run, string, error) {
	path, err := a.shelf().Find(ref)
	if err != nil {
		return nil, "", err
	}
	run, err := journal.Load(path)
	if err == nil && run.Status != journal.StatusRunning {
		noteTorn(path, run.Torn)
	}
	return run, path, err
}

func noteTorn(path string, torn []byte) {
	if len(torn) > 0 {
		note("note: the last line of %s was cut short (%d bytes), and is skipped", path, len(torn))
	}
}

// completeRuns offers the ids of runs to a shell.
func (a *app) completeRuns(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	choices := []cobra.Completion{"last"}
	list, _ := a.shelf().List(false) // offer those that can be read
	for _, run := range list[:min(50, len(list))] {
		choices = append(choices, cobra.CompletionWithDesc(sanitize.Line(run.ID), sanitize.Line(cmp.Or(run.Title, run.Workflow))))
	}
	return choices, cobra.ShellCompDirectiveKeepOrder
}

// note writes a line to stderr.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, sanitize.Text(fmt.Sprintf(format, args...)))
}

// say writes a line of a result to stdout: byte for byte, unless that is a terminal.
func say(text string) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = sanitize.Text(text)
	}
	_, err := fmt.Println(strings.TrimSuffix(text, "\n"))
	return err
}

func sayJSON(v any) error {
	var text strings.Builder
	if err := jsonx.Print(&text, v); err != nil {
		return err
	}
	return say(text.String())
}

// canRedraw reports whether f is a terminal whose cursor can be moved.
func canRedraw(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// openText opens a user's file, or stdin for "-".
func openText(path string) (f *os.File, closeIt func(), err error) {
	if path == "-" {
		return os.Stdin, func() {}, nil
	}
	f, err = os.Open(path)
	return f, func() { f.Close() }, err
}

// readText reads a task or an input.
func readText(path string) ([]byte, error) {
	if path == "-" && detachedID() != "" { // the command that hands it on may have had it from a file
		return textfile.ReadUpTo(os.Stdin, textfile.MaxFileBytes)
	}
	f, closeIt, err := openText(path)
	if err != nil {
		return nil, err
	}
	defer closeIt()
	text, err := textfile.ReadFile(f)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("%w; pass the names of files, and read them in steps", err)
	}
	return text, err
}
