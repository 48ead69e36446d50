package changes_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/sys/watch"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.invalid",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.invalid",
	} {
		os.Setenv(name, value)
	}
	goleak.VerifyTestMain(m)
}

type tester interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
	Skip(...any)
	Cleanup(func())
}

// A fixture is a workspace, and a run in it whose records pass through JSON.
type fixture struct {
	tester
	changes.Options
	tracker *changes.Tracker
	records []changes.Record
}

const commit = "; git init -qb main; git add -A; git -c gc.auto=0 commit -qm first --allow-empty;"

// sparse returns more of a script, which makes a file of that many MiB.
func sparse(name string, mib int) string {
	return fmt.Sprintf("\ndd of=%s bs=1 count=0 seek=%d 2>/dev/null\n", name, mib<<20)
}

func newFixture(t tester, script string) *fixture {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && need.All() {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("git is not installed")
	}
	f := &fixture{tester: t}
	top, err := os.MkdirTemp("", "changes")
	f.must(err)
	t.Cleanup(func() {
		f.stop()
		_ = os.Chmod(f.Workspace, 0o755) // if it fails, so does the next line
		f.sh("chmod -R u+rwx ..; rm -rf " + top)
	})
	f.Workspace, f.Store = filepath.Join(top, "work"), filepath.Join(top, "store")
	f.must(os.Mkdir(f.Workspace, 0o755))
	f.sh(script)
	return f
}

// watch has notifications say where to look, as they do in a large tree.
func (f *fixture) watch() {
	f.Watcher = new(watch.Watcher)
	f.Cleanup(f.Watcher.Close)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) sh(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022;"+script)
	cmd.Dir = f.Workspace
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// stop ends the tracker; the next call starts another, as a resumed run does.
func (f *fixture) stop() {
	if f.tracker != nil {
		f.tracker.Close()
		f.tracker = nil
	}
}

func (f *fixture) track() *changes.Tracker {
	if f.tracker == nil {
		var err error
		f.tracker, err = changes.Track(f.Options)
		f.must(err)
	}
	return f.tracker
}

func (f *fixture) keep(r changes.Record) error {
	data, err := jsonx.Marshal(r)
	f.must(err)
	var decoded changes.Record
	f.must(jsonx.Unmarshal(data, &decoded))
	f.records = append(f.records, decoded)
	return nil
}

func (f *fixture) begin(paths ...string) (done func() changes.Record) {
	f.Helper()
	opening, done, err := f.track().Begin(context.Background(), paths...)
	f.must(err)
	f.must(f.keep(opening))
	return done
}

// call runs a script as a tool call that names the given paths.
func (f *fixture) call(script string, paths ...string) changes.Record {
	f.Helper()
	done := f.begin(paths...)
	f.sh(script)
	r := done()
	f.must(f.keep(r))
	return r
}

// undo undoes the records, and replaces them with its own.
func (f *fixture) undo() changes.Outcome {
	f.Helper()
	f.stop()
	records := f.records
	f.records = nil
	out, err := changes.Undo(context.Background(), f.Options, changes.Request{Records: records}, f.keep)
	f.must(err)
	return out
}

// undoAs undoes the records as the request says, and keeps them. It first checks that a preview foretells it.
func (f *fixture) undoAs(req changes.Request) changes.Outcome {
	f.Helper()
	f.stop()
	req.Records = f.records
	before := f.state()
	plan, err := changes.Preview(context.Background(), f.Options, req)
	f.must(err)
	f.wantState(before)
	out, err := changes.Undo(context.Background(), f.Options, req, func(changes.Record) error { return nil })
	f.must(err)
	if fmt.Sprint(plan) != fmt.Sprint(out) {
		f.Fatalf("the preview was %+v, and the outcome %+v", plan, out)
	}
	return out
}

// finish ends the run as a task does.
func (f *fixture) finish(unlocked bool) {
	if r, ok := f.track().Finish(context.Background(), unlocked); ok {
		f.must(f.keep(r))
	}
}

func (f *fixture) summary() changes.Summary {
	return changes.Summarize(context.Background(), f.Options, f.records)
}

// state returns the mode and bytes of everything in the workspace, .git included.
func (f *fixture) state() map[string]string {
	state := map[string]string{}
	f.must(filepath.Walk(f.Workspace, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		text, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(name)
			f.must(err)
			text = string(data)
		}
		state[strings.TrimPrefix(name, f.Workspace)] = fmt.Sprint(info.Mode(), " ", text)
		return nil
	}))
	return state
}

func (f *fixture) wantState(want map[string]string) {
	f.Helper()
	got := f.state()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		if got[name] != want[name] {
			f.Fatalf("%q is %.80q, want %.80q", name, got[name], want[name])
		}
	}
}

// wantLeft takes the start of each "path: reason".
func (f *fixture) wantLeft(out changes.Outcome, want ...string) {
	f.Helper()
	if len(out.Problems) > 0 || !slices.EqualFunc(out.Left, want, func(l changes.Left, want string) bool {
		return strings.HasPrefix(string(l.Path)+": "+l.Reason, want)
	}) {
		f.Fatalf("left %+v with problems %q, want %q", out.Left, out.Problems, want)
	}
}

// wantSkipped takes the paths, with spaces between them.
func (f *fixture) wantSkipped(out changes.Outcome, want string) {
	f.Helper()
	if !slices.EqualFunc(out.Skipped, strings.Fields(want), func(l changes.Left, want string) bool { return string(l.Path) == want }) {
		f.Fatalf("skipped %+v, want %q", out.Skipped, want)
	}
}

func (f *fixture) wantOutput(script, want string) {
	f.Helper()
	if got := f.sh(script); got != want {
		f.Fatalf("%s printed %q, want %q", script, got, want)
	}
}
