package clitest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

// patience is how long a test waits for what should come at once, on a machine that may be very busy.
const patience = 90 * time.Second

// Main is the TestMain of a package whose tests run "astralis" from PATH. The
// test binary stands in for it, by calling main.
func Main(m *testing.M, main func(args []string) int) {
	testscript.Main(m, map[string]func(){"astralis": func() {
		// This keeps a command from asking on the terminal of whoever runs the tests. One
		// that a test has started on a pty leads a session already, and stays in it.
		_, _ = syscall.Setsid()
		os.Exit(main(os.Args[1:]))
	}})
}

// goEnv returns the settings that go would lose with a new home.
var goEnv = sync.OnceValue(func() (env []string) {
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS", "GOSUMDB", "GOTOOLCHAIN"}
	out, _ := exec.Command("go", append([]string{"env"}, names...)...).Output() // with no go, tests that need it say so
	for i, value := range strings.Split(strings.TrimSuffix(string(out), "\n"), "\n") {
		env = append(env, names[i]+"="+value)
	}
	return env
})

// Env returns the variables of a new user whose home is the given folder, with
// no key and no local server. Go's caches are the real ones, and ours is shared
// by all tests, so that the library is compiled once.
func Env(home string) []string {
	cache := filepath.Join(os.TempDir(), fmt.Sprint("astralis-test-cache-", os.Getuid()))
	return append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_CACHE_HOME=" + cache,
		"ASTRALIS_LOCAL_SERVERS=none", "AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}, goEnv()...)
}

// Use makes the server's model the default of the user whose home is given.
func (m *Model) Use(home string) error {
	dir := filepath.Join(home, ".config", "astralis")
	return errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "astralis.config.json"), []byte(m.Config()), 0o600))
}

// Scripts runs the testscripts in dir, with $HOME at $WORK/home and any further variables. They have the
// conditions [sandbox] and [have:PROGRAM], and these commands besides the usual ones:
//
//	model FILE      serve the script in FILE (see [Model]) as the user's default
//	                model, at $MODEL_URL; again to change it; "model stop" to stop
//	calls N         the server has had N calls; "calls wait N" waits for that many
//	request N       write the body of call N (from 1, or -1 for the last) to stdout
//	exits N ARG...  run astralis, and require exit status N
//	await FILE RE   wait until a file that matches the glob FILE matches RE
//	capture VAR RE  set VAR to the first group of RE in the last stdout, or else stderr
func Scripts(t *testing.T, dir string, vars ...string) {
	testscript.Run(t, testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = slices.Concat(env.Vars, Env(home), vars)
			model := NewModel("")
			env.Values[modelKey{}] = model
			env.Setenv("MODEL_URL", model.URL+"/v1")
			env.Defer(model.Close)
			return os.MkdirAll(home, 0o700)
		},
		Condition: func(name string) (bool, error) { return condition(t, name) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model": serveModel, "calls": countCalls, "request": showRequest, "exits": exits, "await": await, "capture": capture,
		},
	})
}

// condition evaluates [sandbox] and [have:PROGRAM]. Where [need.All] is true, one
// that does not hold is an error.
func condition(t *testing.T, name string) (bool, error) {
	var missing error
	switch kind, program, _ := strings.Cut(name, ":"); kind {
	case "have":
		_, missing = exec.LookPath(program)
	case "sandbox":
		box, err := sandbox.New(sandbox.Config{Workspace: t.TempDir()})
		if err != nil {
			return false, err
		}
		missing = box.Check()
	default:
		return false, fmt.Errorf("unknown condition %q", name)
	}
	if need.All() {
		return missing == nil, missing
	}
	return missing == nil, nil
}

type modelKey struct{}

func modelOf(ts *testscript.TestScript) *Model { return ts.Value(modelKey{}).(*Model) }

func serveModel(ts *testscript.TestScript, _ bool, args []string) {
	model := modelOf(ts)
	if args[0] == "stop" {
		model.Close()
		return
	}
	model.SetScript(ts.ReadFile(args[0]))
	ts.Check(model.Use(ts.Getenv("HOME")))
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func countCalls(ts *testscript.TestScript, _ bool, args []string) {
	want := number(ts, args[len(args)-1])
	if args[0] == "wait" {
		Eventually(func() bool { return len(modelOf(ts).Requests()) >= want })
	}
	if got := len(modelOf(ts).Requests()); got != want {
		ts.Fatalf("the server has had %d calls, want %d", got, want)
	}
}

func showRequest(ts *testscript.TestScript, _ bool, args []string) {
	requests, n := modelOf(ts).Requests(), number(ts, args[0])
	if n < 0 {
		n += len(requests) + 1
	}
	if n < 1 || n > len(requests) {
		ts.Fatalf("the server has had %d calls", len(requests))
	}
	_, err := ts.Stdout().Write(requests[n-1])
	ts.Check(err)
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("astralis", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if status != number(ts, args[0]) {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[1])
	found := Eventually(func() bool {
		files, _ := filepath.Glob(ts.MkAbs(args[0]))
		return slices.ContainsFunc(files, func(file string) bool {
			text, _ := os.ReadFile(file)
			return pattern.Match(text)
		})
	})
	if !found {
		ts.Fatalf("no %s came to match %s", args[0], args[1])
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout") + "\n" + ts.ReadFile("stderr"))
	if len(match) < 2 {
		ts.Fatalf("the output does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// Eventually waits until done returns true, and reports whether it ever did.
func Eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
