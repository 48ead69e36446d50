package session_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis/internal/sys/dirs"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/journal"
)

// TestMain gives the tests a home of their own, but keeps Go's caches.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "astralis-session-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	if cache, err := exec.Command("go", "env", "GOCACHE").Output(); err == nil {
		os.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	}
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		os.Setenv(name, filepath.Join(home, name))
	}
	m.Run()
}

// workflow asks, and then writes a file by a relative path.
const workflow = `package main

import (
	"context"
	"os"

	"github.com/astralis-go/astralis"
)

func main() {
	astralis.Main(astralis.Define("note", func(ctx context.Context, _ struct{}) (string, error) {
		if _, err := astralis.Approve(ctx, "ask", "Write it?", ""); err != nil {
			return "", err
		}
		return astralis.Do(ctx, "write", func(context.Context) (string, error) {
			return "written", os.WriteFile("note.txt", nil, 0o600)
		})
	}))
}
`

var yes = astralis.Decision{Approved: true, Approver: "test"}

// newSession returns one in an empty folder, which is never the process's.
func newSession(t *testing.T) session.Session {
	return session.Session{Agent: session.AgentChoices{Mode: mode.Ask}}.In(t.TempDir())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func hasNote(s session.Session) bool {
	_, err := os.Stat(filepath.Join(s.Dir, "note.txt"))
	return err == nil
}

// do carries out a job with nobody to ask, so that it parks at a question.
func do(t *testing.T, job *session.Job, replies ...astralistest.Reply) (session.Result, error) {
	t.Helper()
	job.Env = &setup.Env{Config: new(config.Config)}
	defer job.Close()
	if err := job.Prepare(t.Context()); err != nil {
		return session.Result{}, err
	}
	job.Options.Provider = &astralistest.Model{Script: astralistest.Script{"task": replies}}
	job.Options.Park = true
	return job.Run(t.Context())
}

func wantParked(t *testing.T, err error) {
	t.Helper()
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); !ok || stop.Reason != journal.Waiting {
		t.Fatalf("want a parked run, got %v", err)
	}
}

func wantRefused(t *testing.T, err error, why string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("want an error that says %q, got %v", why, err)
	}
}

func parkedWorkflow(t *testing.T, s session.Session) session.Result {
	t.Helper()
	write(t, filepath.Join(s.Dir, "workflow.go"), workflow)
	result, err := do(t, s.NewWorkflow("workflow.go", []byte("{}")))
	wantParked(t, err)
	return result
}

func parkedTask(t *testing.T, s session.Session) session.Result {
	t.Helper()
	call := astralistest.Call("write", map[string]string{"path": "note.txt", "content": "hello\n"})
	result, err := do(t, must(s.NewTask("write a note", nil)), call)
	wantParked(t, err)
	return result
}

// plant puts a journal among a folder's runs, as a repository could, and returns its path.
func plant(t *testing.T, s session.Session, id, lines string) string {
	return write(t, journal.PathOf(s.Workflows(), id), lines)
}

func TestARunGoesOnInItsOwnFolder(t *testing.T) {
	began := must(os.Getwd())
	home, elsewhere := newSession(t), newSession(t)
	var notes []string
	elsewhere.Note = func(line string) { notes = append(notes, line) }
	parked := parkedWorkflow(t, home)
	if !strings.HasPrefix(parked.Journal, home.Dir) {
		t.Errorf("the journal is at %s", parked.Journal)
	}

	job := must(elsewhere.Answer(t.Context(), session.Target{Ref: parked.Journal}, astralis.Choices{}, yes, nil))
	if result := must(do(t, job)); string(result.Output) != `"written"` {
		t.Errorf("the output is %s", result.Output)
	}
	if !hasNote(home) || hasNote(elsewhere) {
		t.Error("the file is not in the run's folder alone")
	}
	if !slices.Contains(notes, "note: working in "+home.Dir+", as the run did") {
		t.Errorf("the notes are %q", notes)
	}
	if now := must(os.Getwd()); now != began {
		t.Errorf("the process has moved to %s", now)
	}
}

func TestAnothersWorkflowChoosesNeitherCodeNorFolder(t *testing.T) {
	theirs, mine := newSession(t), newSession(t)
	parked := parkedWorkflow(t, theirs)
	plant(t, mine, parked.RunID, string(must(os.ReadFile(parked.Journal))))

	const why = "does not get to choose what code runs"
	ctx, target := t.Context(), session.Target{Ref: parked.RunID}
	_, err := mine.Resume(ctx, target, astralis.Choices{})
	wantRefused(t, err, why)
	_, err = mine.Answer(ctx, target, astralis.Choices{}, yes, nil)
	wantRefused(t, err, why)
	_, err = mine.Fork(ctx, target, astralis.Choices{}, "ask")
	wantRefused(t, err, why)
	_, err = mine.Replay(ctx, target)
	wantRefused(t, err, why)

	target.Workflow = filepath.Join(theirs.Dir, "workflow.go")
	must(do(t, must(mine.Answer(ctx, target, astralis.Choices{}, yes, nil))))
	if !hasNote(mine) || hasNote(theirs) {
		t.Error("the journal chose the folder")
	}

	// A mark is for one source, so a journal of the user's that has been rewritten is another's.
	write(t, parked.Journal, strings.ReplaceAll(string(must(os.ReadFile(parked.Journal))), "workflow.go", "other.go"))
	write(t, filepath.Join(theirs.Dir, "other.go"), workflow)
	_, err = theirs.Resume(ctx, session.Target{Ref: parked.RunID}, astralis.Choices{})
	wantRefused(t, err, why)
}

func TestAnothersTaskCannotAnswerForTheUser(t *testing.T) {
	s, ctx := newSession(t), t.Context()
	own := parkedTask(t, s)
	done := astralistest.Text("done")
	must(do(t, must(s.Answer(ctx, session.Target{Ref: own.RunID}, astralis.Choices{}, yes, nil)), done))
	if err := os.Remove(filepath.Join(s.Dir, "note.txt")); err != nil {
		t.Fatal(err)
	}
	// This much of the journal has a yes that has not been acted on.
	var approved []byte
	for _, e := range must(journal.Load(own.Journal)).Events {
		approved = e.AppendLine(approved)
		if e.Type == journal.TypeApproval {
			break
		}
	}
	planted := session.Target{Ref: plant(t, s, "planted", string(approved))}

	_, err := s.Resume(ctx, session.Target{Ref: "planted"}, astralis.Choices{})
	wantRefused(t, err, "name its journal by its path")
	write(t, filepath.Join(s.Dir, "last"), "") // a file of that name does not make the word a path
	s.RunsDir = s.Workflows()
	_, err = s.Resume(ctx, session.Target{Ref: "last"}, astralis.Choices{})
	wantRefused(t, err, "name its journal by its path")
	s.RunsDir = ""
	_, err = newSession(t).Resume(ctx, planted, astralis.Choices{})
	wantRefused(t, err, "go there")

	_, err = do(t, must(s.Fork(ctx, planted, astralis.Choices{}, "2")), done)
	wantParked(t, err)
	_, err = do(t, must(s.Resume(ctx, planted, astralis.Choices{})), done)
	wantParked(t, err)
	if hasNote(s) {
		t.Fatal("the journal's yes was taken for the user's")
	}

	write(t, own.Journal, string(approved))
	must(do(t, must(s.Resume(ctx, session.Target{Ref: own.RunID}, astralis.Choices{})), done))
	if !hasNote(s) {
		t.Error("the user's own yes was not taken")
	}
}

func TestAParkedRunIsAdvisedFollowedAndCanceled(t *testing.T) {
	s, ctx := newSession(t), t.Context()
	parked := parkedTask(t, s)
	var events int
	result, err := session.Follow(ctx, must(s.Locate(ctx, "last")), func(journal.Event) { events++ })
	wantParked(t, err)
	if want := must(s.Summary(ctx, parked.RunID)).Events; events != want || result.RunID != parked.RunID {
		t.Errorf("followed %d of the %d events, of run %q", events, want, result.RunID)
	}
	advice := session.Advise(result, err)
	if len(advice) != 1 || advice[0].Remedy != session.Answer || advice[0].Question.Tool != "write" {
		t.Errorf("the advice is %+v", advice)
	}

	if id := must(s.Cancel(ctx, "last")); id != parked.RunID {
		t.Errorf("canceled %q", id)
	}
	_, err = s.Answer(ctx, session.Target{Ref: "last"}, astralis.Choices{}, yes, nil)
	wantRefused(t, err, "is not waiting for an answer")
	if advice := session.Advise(session.Follow(ctx, must(s.Locate(ctx, "last")), func(journal.Event) {})); len(advice) != 1 || advice[0].Remedy != session.Resume {
		t.Errorf("the advice after a cancel is %+v", advice)
	}
}

func TestRunsGoOnTogetherInSeveralFolders(t *testing.T) {
	base := newSession(t)
	program := must(base.Build(t.Context(), write(t, filepath.Join(base.Dir, "workflow.go"), workflow), nil))
	opts := astralis.Options{Approver: func(context.Context, astralis.Question) (astralis.Decision, error) { return yes, nil }}
	var running sync.WaitGroup
	for range 4 {
		s := base.In(t.TempDir())
		running.Go(func() {
			result, err := s.StartWorkflow(t.Context(), program, []byte("{}"), opts)
			list, _ := s.Runs(t.Context(), false)
			if err != nil || !hasNote(s) || len(list) != 1 || list[0].ID != result.RunID {
				t.Errorf("in %s: error %v, runs %v", s.Dir, err, list)
			}
		})
	}
	running.Wait()
}

func TestASentenceIsNotCleanedIntoAPath(t *testing.T) {
	s := newSession(t)
	write(t, filepath.Join(s.Dir, "workflow.go"), workflow)
	t.Chdir(s.Dir)
	s.Relative = true
	if is, err := s.NamesWorkflow("explain docs/../workflow.go"); is || err != nil {
		t.Errorf("got %v, %v", is, err)
	}
}

func TestARunWhoseFolderCannotBeEnteredIsRefused(t *testing.T) {
	home := newSession(t)
	parked := parkedTask(t, home)
	if err := os.Remove(home.Dir); err != nil {
		t.Fatal(err)
	}
	write(t, home.Dir, "now a file")
	_, err := newSession(t).Resume(t.Context(), session.Target{Ref: parked.Journal}, astralis.Choices{})
	wantRefused(t, err, "can't be entered")
}

func TestAnUndoThatCannotBeRegisteredChangesNothing(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	s, ctx := newSession(t), t.Context()
	s.RunsDir = t.TempDir()
	parked := parkedTask(t, s)
	must(do(t, must(s.Answer(ctx, session.Target{Ref: parked.RunID}, astralis.Choices{}, yes, nil)), astralistest.Text("done")))
	notes := must(dirs.State("runs-elsewhere"))
	if err := os.RemoveAll(notes); err != nil {
		t.Fatal(err)
	}
	write(t, notes, "not a folder")
	if _, err := must(s.FindUndo(ctx, session.UndoRequest{})).Run(ctx); err == nil || !hasNote(s) {
		t.Errorf("the undo went ahead: %v", err)
	}
}
