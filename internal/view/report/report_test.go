package report_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/dev/feedtest"
	"github.com/astralis-go/astralis/internal/view/report"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// The page itself is tested in a browser, by internal/dev/interop/browser.

// pageSize returns the size of the report of an agent that reads so many files.
func pageSize(t *testing.T, reads int) int {
	type file struct {
		Path string `json:"path"`
	}
	read := tool.Func("read", "Reads a file.", func(context.Context, file) (string, error) { return strings.Repeat("text ", 50), nil })
	tools, err := tool.NewSet(tool.Policy{"read": tool.Unrestricted{}}, read)
	if err != nil {
		t.Fatal(err)
	}
	var replies []at.Reply
	for i := range reads {
		replies = append(replies, at.Call("read", file{fmt.Sprintf("file%d.go", i)}))
	}
	result, err := astralis.Define("talk", func(ctx context.Context, prompt string) (string, error) {
		loop := astralis.Loop{Tools: tools, MaxTurns: 10000, Context: astralis.ContextLimits{Tokens: 1 << 20}}
		return astralis.Agent[string](ctx, "task", astralis.Ask{System: "You fix code.", Prompt: prompt}, loop)
	}).Run(t.Context(), "Read them all.", at.Options(t, at.Script{"task": append(replies, at.Text("Done."))}))
	if err != nil {
		t.Fatal(err)
	}
	run, err := journal.Load(result.Journal)
	if err != nil {
		t.Fatal(err)
	}
	var page bytes.Buffer
	if err := report.Write(&page, run, 0); err != nil {
		t.Fatal(err)
	}
	return page.Len()
}

func TestSizeIsLinearInAConversation(t *testing.T) {
	base := pageSize(t, 0)
	if short, long := pageSize(t, 100)-base, pageSize(t, 400)-base; long > short*42/10 {
		t.Errorf("100 rounds add %d bytes, and 400 add %d", short, long)
	}
}

func TestADamagedToolResultShowsAsTrouble(t *testing.T) {
	w, err := journal.Create(t.TempDir(), "damaged")
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if _, err := w.Write("", journal.RunStart{Workflow: "talk", FormatVersion: journal.FormatVersion}); err != nil {
		t.Fatal(err)
	}
	err = w.Append([]journal.Event{
		*feedtest.Event("1", journal.StepStart{Kind: journal.KindTool, Name: "read", Attempt: 1}),
		*feedtest.Event("1", journal.ToolCall{Tool: "read", Args: []byte("{}")}),
		{StepID: "1", Type: journal.TypeToolResult, Data: []byte(`{"tool":"read","isError":"yes"}`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	run, err := journal.Load(w.Path())
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := report.Write(&page, run, 0); err != nil || !strings.Contains(page.String(), `"trouble":1`) {
		t.Errorf("the page does not count the call as trouble: %v", err)
	}
}
