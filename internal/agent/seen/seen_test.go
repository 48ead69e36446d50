package seen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

func note(f *Files, p journal.Payload) {
	data, _ := jsonx.Marshal(p) // plain data
	f.Note(&journal.Event{Seq: 1, Type: p.EventType(), Data: data})
}

func TestTheOldestIsForgotten(t *testing.T) {
	var f Files
	text := strings.Repeat("x", 1<<20) + "\n"
	for i := range 40 {
		note(&f, journal.ToolResult{Tool: "read", Content: model.TextContent(text), Details: fmt.Appendf(nil, `{"path":"%d","shown":1}`, i)})
		f.NotePrompt(strings.ToUpper(text), 1)
		note(&f, journal.InferenceRequest{})
	}
	var fileBytes, textBytes int
	for _, file := range f.files {
		fileBytes += file.size()
	}
	for _, shown := range f.texts {
		textBytes += shown.size()
	}
	if fileBytes > maxFileBytes || textBytes > maxTextBytes {
		t.Errorf("it keeps %d and %d bytes", fileBytes, textBytes)
	}
	asIs := func(text string) string { return text }
	if err := f.Check(tool.Overwrite{Path: "39", Old: text}, asIs); err != nil {
		t.Errorf("the newest file is refused: %v", err)
	}
	if f.Check(tool.Overwrite{Path: "0", Old: text}, asIs) == nil {
		t.Error("the oldest file is still known")
	}
}

func TestARefusalFitsTheRoomForIt(t *testing.T) {
	for lines := range 200 {
		w := tool.Overwrite{Path: "f", Old: strings.Repeat("a line\n", lines+1), MaxBytes: 1000}
		err := new(Files).Check(w, strings.Clone)
		if said := "can't write f: " + err.Error(); len(said) > w.MaxBytes {
			t.Fatalf("for %d lines it has %d bytes", lines, len(said))
		}
	}
}
