package transcript_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/dev/feedtest"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

type recorder struct {
	*transcript.Transcript
	t    *testing.T
	rows []string
}

func record(t *testing.T) *recorder {
	r := &recorder{t: t}
	r.Transcript = transcript.New(&theme.Page{Width: 40}, func(rows ...string) { r.rows = append(r.rows, rows...) })
	return r
}

func (r *recorder) event(p journal.Payload) {
	r.Event(feedtest.Event("", p))
}

func (r *recorder) printed(want string) {
	r.t.Helper()
	if got := strings.Join(r.rows, "\n"); got != want {
		r.t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	r.rows = nil
}

func TestThinkingIsShownOnRequest(t *testing.T) {
	r := record(t)
	r.Delta(astralis.Delta{Kind: astralis.DeltaThinking, Text: "Hmm.\n"})
	r.Delta(astralis.Delta{Kind: astralis.DeltaText, Text: "Yes."})
	r.event(journal.InferenceResponse{Reply: model.Reply{Content: model.TextContent("Yes.")}})
	r.printed("\n  Yes.")
	r.ToggleThinking()
	r.printed("\n  Hmm.")
	r.event(journal.InferenceResponse{Reply: model.Reply{Content: model.Content{{Type: model.Thinking, Text: "So."}, {Type: model.Text, Text: "No."}}}})
	r.printed("\n  So.\n\n  No.")
}

func TestACommandShowsItsEndAndItsStatus(t *testing.T) {
	r := record(t)
	r.event(journal.ToolCall{Tool: "bash", Args: []byte(`{"command":"make a-target-whose-name-is-far-too-long"}`)})
	r.event(journal.ToolResult{Tool: "bash", Content: model.TextContent("1\n2\n3\n4\n5\n6\n10%\r100%\r\n"), Details: []byte(`{"exitCode":2}`)})
	r.printed("\n✗ Run make a-target-whose-name-…  exit 2\n  │ … 1 more line\n  │ 2\n  │ 3\n  │ 4\n  │ 5\n  │ 6\n  │ 100%")
}

func TestAHookIsShownUnderItsOwnEdit(t *testing.T) {
	r := record(t)
	r.event(journal.ToolCall{Tool: "write", Args: []byte(`{"path":"a"}`)})
	r.event(hook.Event{Point: hook.AfterEdit, Command: "fmt"})
	r.event(journal.ToolResult{Tool: "write", Details: []byte(`{"path":"a","added":1,"diff":"@@ -0,0 +1 @@\n+x\n"}`)})
	r.event(journal.ToolCall{Tool: "bash", Args: []byte(`{"command":"make"}`)})
	r.event(journal.ToolResult{Tool: "bash"})
	r.printed("\n● Write a  +1 -0\n  1 + x\n  after-edit hook `fmt`: ok\n\n● Run make")
}

func TestADiffKeepsLinesThatLookLikeItsHeader(t *testing.T) {
	r := record(t)
	r.Block(r.Diff("a.sql", "--- a/a.sql\n+++ b/a.sql\n@@ -9,2 +9,2 @@\n--- old\n+++ new\n same\n@@ -20 +20,0 @@\n-gone\n", 100)...)
	r.printed("\n   9 - -- old\n   9 + ++ new\n  10   same\n       ⋮\n  20 - gone")
}

func TestADiffMarksTheWordsThatChanged(t *testing.T) {
	r := record(t)
	r.Width, r.AddedWord, r.RemovedWord = 80, "<", "<"
	r.Block(r.Diff("a.txt", "@@ -1,2 +1,3 @@\n-limit := größe + 1\n-nothing alike\n+// why\n+limit := maß + 1\n+x()\n", 100)...)
	for i, row := range r.rows {
		r.rows[i] = strings.ReplaceAll(row, ansi.ResetStyle, ">")
	}
	r.printed("\n  1 - limit := <größe> + 1\n  2 - nothing alike\n  1 + // why\n  2 + limit := <maß> + 1\n  3 + x()")
}

func TestALongCallShowsItsProgress(t *testing.T) {
	r := record(t)
	for _, step := range []struct {
		call             int
		tool, text, want string
	}{
		{0, "", "", "Preparing a tool call"},
		{0, "write", `{"path":"sr`, "Writing a file"},
		{0, "write", `c/a.go","content":"one\`, "Writing src/a.go"},
		{0, "write", `ntwo \\n\n`, "Writing src/a.go · 2 lines"},
		{1, "bash", `{"command":"` + strings.Repeat("x", 2000), "Preparing a call of bash · 2.0 kB"},
		{2, "propose_plan", `{"plan":"1. Look.\n`, "Writing a plan · 1 line"},
	} {
		r.Delta(model.Delta{Kind: model.DeltaToolCall, Call: step.call, Tool: step.tool, Text: step.text})
		if got := r.Activity(); got != step.want {
			t.Errorf("after %.20s it says %q, want %q", step.text, got, step.want)
		}
	}
}

func TestWhatIsForTheModelIsLeftOut(t *testing.T) {
	r := record(t)
	r.Width = 80
	r.event(journal.ToolCall{Tool: "bash", Args: []byte(`{"command":"ls"}`)})
	r.event(journal.ToolResult{Tool: "bash", Content: model.TextContent("[own]\n[exit code 2]\n[Tell the user.]\n"), Details: []byte(`{"exitCode":2,"notes":2}`)})
	r.printed("\n✗ Run ls  exit 2\n  │ [own]")
	r.ToggleExpanded()
	r.printed("\n✗ Run ls  exit 2\n  │ [own]\n  │ [exit code 2]\n  │ [Tell the user.]")

	for reason, want := range map[string]string{
		"no edits; do not try another way, and tell the user what is left to do": "no edits",
		"read-only for now; do not try another way":                              "read-only for now",
		"not there; tell the user, who can add it":                               "not there; you can add it",
		"one reason; and another":                                                "one reason; and another",
	} {
		r.event(journal.ToolBlocked{Tool: "write", Args: []byte(`{"path":"a"}`), By: journal.ByPolicy, Reason: reason})
		r.printed("\n⊘ Write a  not run\n  │ " + want)
	}

	r.event(journal.ToolCall{Tool: "fetch", Args: []byte(`{"url":"https://example.com"}`)})
	r.event(journal.ToolResult{Tool: "fetch", IsError: true, Content: model.TextContent("the user said no. Do not try another way to it")})
	r.printed("\n✗ Fetch https://example.com\n  │ the user said no")
}

func TestAPlanThatAwaitsAnAnswerIsNotShownAsACall(t *testing.T) {
	r := record(t)
	r.event(journal.ToolCall{Tool: "propose_plan", Args: []byte(`{"plan":"Look."}`)})
	if rows := r.Live(); len(rows) > 0 {
		t.Errorf("it shows %q", rows)
	}
	r.Finish()
	r.printed("\n! Propose a plan  not answered")
}

func TestCallsOfTwoStepsStayApart(t *testing.T) {
	r := record(t)
	var live []string
	feedtest.TwoCommands(func(e journal.Event) { r.Event(&e) }, func(d model.Delta) {
		r.Delta(d)
		live = r.Live()
	})
	if got := strings.Join(live, "\n"); got != "\n○ Run make a\n  │ a1\n  │ a2\n\n○ Run make b\n  │ b1" {
		t.Errorf("while they run it shows\n%s", got)
	}
	r.printed("\n● Run make a\n  │ result a\n\n✗ Run make b  exit 2\n  │ result b")
}

func TestRepliesOfTwoStepsDoNotShareALine(t *testing.T) {
	r := record(t)
	r.Delta(model.Delta{StepID: "1.1", Kind: model.DeltaText, Text: "One."})
	r.Delta(model.Delta{StepID: "1.2", Kind: model.DeltaText, Text: "Two."})
	r.Finish()
	r.printed("\n  One.\n\n  Two.")
}
