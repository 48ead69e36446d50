package astralistest

import (
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
)

// Options returns those of a run that follows the script, and keeps its journal
// in a temporary folder.
func Options(t testing.TB, script Script) astralis.Options {
	return astralis.Options{Provider: &Model{Script: script}, RunsDir: t.TempDir()}
}

// Run returns the output of a workflow that follows the script. It fails the
// test if the workflow fails.
func Run[In, Out any](t testing.TB, w *astralis.Workflow[In, Out], input In, script Script) Out {
	t.Helper()
	result, err := w.Run(t.Context(), input, Options(t, script))
	if err != nil {
		t.Fatalf("running %s: %v", w.Name(), err)
	}
	return result.Output
}

// Replay makes a regression test of the journal at path. It fails the test
// unless the workflow takes the same steps, makes the same requests, and ends
// with the same output or error. It returns the output.
func Replay[In, Out any](t testing.TB, w *astralis.Workflow[In, Out], path string) Out {
	t.Helper()
	recorded, err := journal.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	result, err := w.Replay(t.Context(), path)
	if recorded.Status == journal.StatusFailed {
		if was, _ := recorded.Root.Failure(); err == nil || !redact.Matches(was.Error, err.Error()) {
			t.Fatalf("replaying %s: the run failed with %q, and now gives: %v", path, was.Error, err)
		}
		return result.Output
	}
	if err != nil {
		t.Fatalf("replaying %s: %v", path, err)
	}
	was, _ := journal.Decode[journal.RunEnd](recorded.Last()) // without one there is no output to match
	if now, _ := jsonx.Marshal(result.Output); !redact.Matches(string(was.Output), string(now)) {
		t.Fatalf("replaying %s: the output has changed\n%s", path, textdiff.JSON(was.Output, now))
	}
	return result.Output
}
