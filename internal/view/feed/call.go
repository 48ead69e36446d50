package feed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// A Call is a model call or a tool call. The feed updates it as the run goes on.
type Call struct {
	// End is nil until the call has an outcome.
	Begin, End *journal.Event
	// Interrupted is true if the attempt that made the call stopped before its outcome.
	Interrupted bool
}

// Failed reports whether the call has ended in an error or a refusal. A tool's result
// that may be an error, and is damaged, counts as one.
func (c *Call) Failed() bool {
	switch {
	case c.End == nil || c.End.Type == journal.TypeInferenceResponse:
		return false
	case c.End.Type != journal.TypeToolResult:
		return true
	}
	var facts Facts // most results need not be decoded
	return bytes.Contains(c.End.Data, []byte(`"isError"`)) && (jsonx.Unmarshal(c.End.Data, &facts) != nil || facts.IsError)
}

// maxOutput is how much of the end of a running call's output is kept.
const maxOutput = 16 << 10

// A ToolCall is a call of a tool, with what it has printed.
type ToolCall struct {
	Call
	// OutputBytes counts all of the live output.
	OutputBytes int

	feed   *Feed
	output []byte
	tool   *Tool
}

func newToolCall(s Source) *ToolCall { return &ToolCall{Call: Call{Begin: s.Event}, feed: s.feed} }

// endToolCall gives the step's open call its outcome. With none open, the call begins there too.
func endToolCall(s Source) *ToolCall {
	call := cmp.Or(s.Step.Tool, newToolCall(s))
	call.End = s.Event
	s.Step.Tool = nil
	return call
}

func (c *ToolCall) write(text string) {
	c.OutputBytes += len(text)
	c.output = append(c.output, text[max(0, len(text)-maxOutput):]...)
	c.output = c.output[max(0, len(c.output)-maxOutput):]
}

// Output returns the end of the live output: at most limit bytes, and at most 16 KiB.
func (c *ToolCall) Output(limit int) string { return string(c.output[max(0, len(c.output)-limit):]) }

// Tool is what a call asks for: its tool and arguments as recorded, and what those are about.
type Tool struct {
	Name string
	Args json.RawMessage
	tool.Description
}

// ToolOf describes a call that has no event yet, such as one that a question is about.
func ToolOf(name string, args json.RawMessage) Tool {
	return Tool{name, args, tool.Describe(name, args)}
}

// String returns the tool's name with what it is aimed at, such as "bash make test".
func (t Tool) String() string { return t.Name + " " + t.Target }

// Tool returns what the call asks for. It has no arguments if the feed began after the call.
func (c *ToolCall) Tool() Tool {
	if c.tool == nil {
		var call journal.ToolCall
		c.feed.decode(c.Begin, &call)
		c.tool = new(ToolOf(call.Tool, call.Args))
	}
	return *c.tool
}

// A Result is the outcome of a tool call, with the details that built-in tools give.
// Those of another kind of tool are zero.
type Result struct {
	journal.ToolResult
	Effects
	Page tool.Page
}

// Effects are the details of a change to a file, or of a command.
type Effects struct {
	tool.Change
	tool.BashDetails
}

// Result returns the outcome of the call. It is Unknown if the call has none.
func (c *ToolCall) Result() (r Result) {
	if c.End == nil {
		r.Unknown = true
		return r
	}
	c.feed.decode(c.End, &r.ToolResult)
	var details any = &r.Effects
	if kind := tool.KindOf(r.Tool); kind == tool.KindRead || kind == tool.KindSearch {
		details = &r.Page
	}
	_ = jsonx.Unmarshal(r.Details, details) // a tool may have none, or its own
	return r
}

// Shown returns the text of a result for a person. That of a command loses the notes
// that follow its output, which are for the model.
func (r Result) Shown() string {
	notes := r.Notes
	if notes == 0 && r.Job != 0 { // an older journal has no count, but a job always has a note
		notes = 1
	}
	lines := strings.SplitAfter(r.Content.Text(), "\n")
	for i := len(lines) - 1; i >= 0 && notes > 0; i-- {
		if strings.HasPrefix(lines[i], "[") && strings.HasSuffix(strings.TrimSpace(lines[i]), "]") {
			lines[i] = ""
			notes--
		}
	}
	return strings.Join(lines, "")
}
