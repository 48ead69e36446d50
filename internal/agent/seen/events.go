package seen

import (
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// callArgs are the arguments that matter here, of any built-in tool.
type callArgs struct {
	Offset  int    `json:"offset"`
	Content string `json:"content"`
	Command string `json:"command"`
	Edits   []struct {
		OldText string `json:"oldText"`
		NewText string `json:"newText"`
	} `json:"edits"`
}

// maxOffset bounds the lines that one read far into a huge file makes a known file skip over.
const maxOffset = 1 << 20

// Note takes in the next event of the conversation.
func (f *Files) Note(e *journal.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch e.Type {
	case journal.TypeInferenceRequest:
		f.applyPending()
	case journal.TypeToolCall:
		made, _ := journal.Decode[journal.ToolCall](e) // what is damaged has not been seen
		f.call = callArgs{}
		f.afterResult = nil
		_ = jsonx.Unmarshal(made.Args, &f.call) // another tool's may not fit
	case journal.TypeToolResult:
		result, _ := journal.Decode[journal.ToolResult](e)
		f.pending = append(f.pending, f.call.update(result, e.Seq))
		f.pending = append(f.pending, f.afterResult...)
		f.afterResult = nil
	case hook.Type:
		f.noteHook(e)
	}
}

// NotePrompt takes in what the user said at the event with the given seq. It may quote files.
func (f *Files) NotePrompt(text string, seq int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending = append(f.pending, update{shown: shownText{seq, toLF(text)}})
}

// NoteChange takes in that a file changed while the last call ran. Before and after
// are SHA-256 sums in hex, or empty where there is no file.
func (f *Files) NoteChange(path, before, after string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	command := terminated(f.call.Command)
	u := update{path: path, byModel: true, revise: func(file knownFile) knownFile {
		return file.withChange(before, after, command)
	}}
	f.pending = append(f.pending, u)
	if f.call.Content != "" { // the result of a write starts the file's story afresh
		f.afterResult = append(f.afterResult, u)
	}
}

// update returns what the result of the call, in event seq, adds to what the model knows.
func (c callArgs) update(result journal.ToolResult, seq int) update {
	var details struct {
		tool.Page
		Seen *string `json:"seen"` // see Refusal
	}
	_ = jsonx.Unmarshal(result.Details, &details) // those of write and edit have a path too
	text := result.Content.Text()

	u := update{path: details.Path}
	switch {
	case result.Tool == "write" && details.Seen != nil:
		u.revise = func(file knownFile) knownFile { return file.withText(*details.Seen, seq) }
	case result.IsError && result.Tool != "bash":
	case result.Tool == "write":
		u.byModel = true
		u.revise = func(file knownFile) knownFile { return file.withText(c.Content, seq) }
	case result.Tool == "edit":
		return c.editing(details.Path, seq)
	case result.Tool == "read":
		u.revise = c.reading(text, details.Page, seq)
	default:
		u.shown = shownText{seq, toLF(terminated(c.Command) + text)}
	}
	return u
}

// editing returns the update of an edit. Its new text is known even where the known file lacks the old.
func (c callArgs) editing(path string, seq int) update {
	var edits []edit
	written := path + "\n"
	for _, e := range c.Edits {
		edits = append(edits, edit{seq, toLF(e.OldText), toLF(e.NewText)})
		written += terminated(toLF(e.NewText))
	}
	revise := func(file knownFile) knownFile { return file.withEdits(edits) }
	return update{path: path, byModel: true, revise: revise, shown: shownText{seq, written}}
}

// reading returns what a read does to a known file, or nil if it showed nothing of use.
func (c callArgs) reading(text string, page tool.Page, seq int) func(knownFile) knownFile {
	lines := slices.Collect(strings.Lines(text))
	lines = lines[:max(0, min(len(lines), page.Shown))] // notes follow them
	from := max(c.Offset, 1) - 1
	isLast := page.NextOffset == 0
	switch {
	case from == 0 && isLast:
		return func(file knownFile) knownFile { return file.withText(strings.Join(lines, ""), seq) }
	case from > maxOffset || len(lines) == 0:
		return nil
	}
	return func(file knownFile) knownFile { return file.withPage(lines, from, isLast) }
}
