package journal_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// lines makes a journal of events given as "type stepId data", with "-" for no step.
func lines(events ...string) string {
	var text []byte
	for i, event := range append([]string{`run_start - {"workflow":"w","formatVersion":1,"cwd":"/","input":{}}`}, events...) {
		parts := strings.SplitN(event, " ", 3)
		e := journal.Event{Seq: i + 1, Time: time.Unix(int64(i), 0).UTC(), RunID: "r", Type: journal.Type(parts[0]), StepID: strings.Trim(parts[1], "-"), Data: []byte(parts[2])}
		text = e.AppendLine(text)
	}
	return string(text)
}

var finished = lines(`step_start 1 {"kind":"do","name":"d","attempt":1}`, `from_the_future 1 {"x":1}`, `step_end 1 {"kind":"do","name":"d","output":1}`, `run_end - {"output":1}`)

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), journal.FileName)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestJournalAsAnEditorLeavesIt(t *testing.T) {
	for _, text := range []string{finished, strings.TrimSpace(finished), "\uFEFF" + strings.ReplaceAll(finished, "\n", "\r\n\r\n")} {
		path := save(t, text)
		run, err := journal.Load(path)
		must(t, err)
		if run.Status != journal.StatusDone || run.Torn != nil || run.Step("1").Events[1].Type != "from_the_future" {
			t.Errorf("%q was read as %+v", text, run)
		}
		summary, err := journal.Peek(path)
		must(t, err)
		if summary.Status != journal.StatusDone || summary.Events != 5 || summary.Workflow != "w" {
			t.Errorf("%q was summarised as %+v", text, summary)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	each := slices.Collect(strings.Lines(finished))
	for says, text := range map[string]string{
		"line 3 is not a journal event":   each[0] + each[1] + each[2][:20] + "\n" + each[3],
		"line 4 has seq 4 where 3 is due": each[0] + "\n" + each[1] + each[3],
		"line 1 is not a journal event":   each[1],
		"holds no event":                  "",
		"update astralis":                 strings.Replace(finished, `"formatVersion":1`, `"formatVersion":99`, 1),
		"step 2, which has not started":   lines(`step_end 2 {}`),
		"has no parent":                   lines(`step_start 1.1 {}`),
		"one run_start":                   lines(`run_start - {}`),
		"names step 9":                    lines(`run_resumed - {"redo":["9"]}`),
	} {
		if _, err := journal.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestPeekAgreesWithLoadAtEveryByte(t *testing.T) {
	path := save(t, "")
	for size := strings.Index(finished, "\n"); size <= len(finished); size++ {
		must(t, os.WriteFile(path, []byte(finished[:size]), 0o600))
		run, err := journal.Load(path)
		must(t, err)
		summary, err := journal.Peek(path)
		must(t, err)
		if summary.Status != run.Status || summary.Events != len(run.Events) || (run.Status == journal.StatusCrashed) != (size < len(finished)-1) {
			t.Fatalf("at %d bytes, Peek says %s after %d events, and Load %s after %d", size, summary.Status, summary.Events, run.Status, len(run.Events))
		}
	}
}

func TestPeekPastLongLines(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	w, err := journal.Create(t.TempDir(), "r")
	must(t, err)
	for _, p := range []journal.Payload{journal.RunStart{Workflow: "w", Title: long, Input: []byte(`"` + long + `"`)}, journal.RunEnd{Output: []byte(`"` + long + `"`)}} {
		_, err = w.Write("", p)
		must(t, err)
	}
	must(t, w.Close())
	summary, err := journal.Peek(w.Path())
	if must(t, err); summary.Status != journal.StatusDone || summary.Title != long {
		t.Errorf("it is %s, with a title of %d bytes", summary.Status, len(summary.Title))
	}
}

func TestReaderFollowsAGrowingJournal(t *testing.T) {
	var file bytes.Buffer
	events, got := journal.NewReader(&file), ""
	for i := range len(finished) {
		file.WriteByte(finished[i])
		if e, err := events.Next(); !errors.Is(err, io.EOF) {
			must(t, err)
			got += string(e.AppendLine(nil))
		}
	}
	if got != finished || events.Torn() != nil {
		t.Errorf("it read\n%s", got)
	}
}

func TestOpenSetsATornLineAside(t *testing.T) {
	whole := lines(`step_start 1 {"kind":"do","name":"d","attempt":1}`)
	for text, torn := range map[string]string{whole + `{"seq":3,"ts`: `{"seq":3,"ts` + "\n", whole + "\x00\x00": "\x00\x00\n", strings.TrimSpace(whole): ""} {
		path := save(t, text)
		for i := range 2 {
			w, run, err := journal.Open(path)
			must(t, err)
			if seq, err := w.Write("", journal.RunResumed{}); err != nil || seq != 3+i || len(run.Events) != 2+i {
				t.Fatalf("wrote event %d after %d: %v", seq, len(run.Events), err)
			}
			must(t, w.Close())
		}
		if aside, _ := os.ReadFile(path + ".torn"); string(aside) != torn {
			t.Errorf("set aside %q, want %q", aside, torn)
		}
	}
}

func TestJournalIsPrivateAndHasOneWriter(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w, err := journal.Create(dir, "r")
	must(t, err)
	_, err = w.Write("", journal.RunStart{Workflow: "w", Input: []byte("{}")})
	must(t, err)
	for path, want := range map[string]fs.FileMode{w.Path(): 0o600, filepath.Dir(w.Path()): 0o700, filepath.Join(dir, "r", ".gitignore"): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	if _, _, err := journal.Open(w.Path()); !errors.Is(err, journal.ErrLocked) {
		t.Errorf("a second writer got %v", err)
	}
	for _, want := range []journal.Status{journal.StatusRunning, journal.StatusCrashed} {
		if summary, err := journal.Peek(w.Path()); err != nil || summary.Status != want {
			t.Errorf("it is %s (%v), want %s", summary.Status, err, want)
		}
		_ = w.Close()
	}
	if _, err := journal.Create(dir, "r"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again gave %v", err)
	}
}

func TestBadReferencesAreErrors(t *testing.T) {
	for _, context := range []string{`{"like":9}`, `{"like":1}`, `{"messages":[{"seq":3}]}`, `{"messages":[{"seq":2}]}`, `{"messages":[{"seq":3,"to":5}]}`, `{"messages":[{}]}`} {
		run, err := journal.Read(strings.NewReader(lines(`step_start 1 {}`, `inference_request 1 {"context":`+context+`}`)))
		must(t, err)
		if request, err := run.Request(3); err == nil {
			t.Errorf("%s gave %+v", context, request)
		}
	}
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }
func (discard) Sync() error  { return nil }

func TestForkNeedsAPlaceInTheTree(t *testing.T) {
	run, err := journal.Read(strings.NewReader(finished))
	must(t, err)
	for id, ok := range map[string]bool{"1": true, "2": true, "": false, "0": false, "d": false, "5.1": false, ".1": false} {
		if err := run.ForkTo(store.NewWriter(discard{io.Discard}, nil, "", "fork", 0), id); (err == nil) != ok {
			t.Errorf("forking at %q gave %v", id, err)
		}
	}
}

func TestCompareIDs(t *testing.T) {
	ordered := []string{"", "1", "1.1", "1.2", "1.10", "2", "10", "10.1"}
	for i, a := range ordered {
		for j, b := range ordered {
			if got := journal.CompareIDs(a, b); got < 0 != (i < j) || got > 0 != (i > j) {
				t.Errorf("CompareIDs(%q, %q) = %d", a, b, got)
			}
		}
	}
}

// Whatever a file holds, it is refused or can be used in every way.
func FuzzRead(f *testing.F) {
	f.Add(finished)
	f.Add(lines(`step_start 1 {"kind":"agent"}`, `inference_request 1 {"context":{"messages":[{"role":"user"}]}}`, `inference_response 1 {}`,
		`tool_call 1 {}`, `step_start 1.1 {}`, `step_error 1.1 {}`, `tool_result 1 {"steps":1}`, `context_cut 1 {"items":[{"seq":3}]}`,
		`inference_request 1 {"context":{"like":3,"messages":[{"seq":3,"from":0,"to":1},{"seq":4},{"seq":8}],"unsigned":1}}`,
		`step_error 1 {"causeSeq":8,"failedStepId":"1.1"}`, `run_error - {"failedStepId":"1.1"}`, `run_resumed - {"redo":["1.1"],"stale":["1"]}`))
	f.Add(lines(`step_start 1 {}`, `inference_request 1 {"context":{"messages":[{"role":"user"}],"unsigned":-1}}`))
	f.Add(lines(`step_start 1 {}`, `inference_request 1 {}`, `inference_request 1 {"context":{"messages":[{"seq":3,"from":-5,"to":1}]}}`))
	f.Fuzz(func(t *testing.T, text string) {
		run, err := journal.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		resume.Read(run)
		var again []byte
		for _, e := range run.Events {
			_, _ = run.Request(e.Seq)
			_, _ = astralis.LoadConversation(run, e.StepID)
			again = e.AppendLine(again)
		}
		for step := range run.Root.Descendants() {
			resume.Sealed(step)
			_ = run.ForkTo(store.NewWriter(discard{io.Discard}, nil, "", "fork", 0), step.ID)
		}
		if copied, err := journal.Read(bytes.NewReader(again)); err != nil || copied.Spend().Calls != run.Spend().Calls || len(copied.Events) != len(run.Events) {
			t.Fatalf("written out again, it gives %v", err)
		}
	})
}

func TestEmptyValuesDoNotPanic(t *testing.T) {
	var run journal.Run
	if run.Waiting() != nil || run.Last() != nil || run.LastTurn() != nil {
		t.Error("an empty run holds something")
	}
	if _, err := run.Root.Failure(); err == nil {
		t.Error("a step with no outcome has a failure")
	}
}
