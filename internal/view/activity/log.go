package activity

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

const (
	// maxLiveOutput is how much of one command's output is shown.
	maxLiveOutput = 64 << 10
	previewLines  = 12
)

// A Log writes what an agent does, as it happens, and only ever appends. It
// leaves out the final reply, which is the run's result.
type Log struct {
	Out io.Writer
	// Steps also lists each step as it ends. Context shows the size of each
	// request and each cut, and Expanded the start of each tool's result.
	Steps, Context, Expanded bool

	mu       sync.Mutex
	streamed int // bytes of the running call's output
	midLine  bool
	unsaved  string // the last problem with saving files
}

func (l *Log) printf(format string, args ...any) {
	if l.midLine {
		format, l.midLine = "\n"+format, false
	}
	_, _ = io.WriteString(l.Out, sanitize.Text(fmt.Sprintf(format+"\n", args...))) // the run goes on unwatched
}

// Delta shows a command's output.
func (l *Log) Delta(d astralis.Delta) {
	if d.Kind != astralis.DeltaStdout && d.Kind != astralis.DeltaStderr || d.Text == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if room := maxLiveOutput - l.streamed; room > 0 {
		text := d.Text[:min(room, len(d.Text))]
		_, _ = io.WriteString(l.Out, sanitize.Text(text)) // as above
		l.midLine = !strings.HasSuffix(text, "\n")
	}
	l.streamed += len(d.Text)
}

// Event shows an event, if it is worth showing.
func (l *Log) Event(e journal.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e.Type {
	case journal.TypeStepEnd, journal.TypeStepError:
		if l.Steps {
			l.printf("%s", stepLine(&e))
		}
	case journal.TypeInferenceRequest:
		if l.Context {
			with(&e, func(r journal.InferenceRequest) { l.size(e.Seq, r.Size) })
		}
	case journal.TypeInferenceResponse:
		with(&e, func(r journal.InferenceResponse) {
			if text := strings.TrimSpace(r.Content.Text()); text != "" && len(r.Content.Calls()) > 0 {
				l.printf("%s", text)
			}
		})
	case journal.TypeInferenceError:
		with(&e, func(r journal.InferenceError) {
			if r.RetryInMs > 0 {
				l.printf("! %s; trying again in %.1f s", r.Error, float64(r.RetryInMs)/1000)
			}
		})
	case journal.TypeContextCut:
		with(&e, l.cut)
	case journal.TypeAgentNotice:
		with(&e, func(n journal.AgentNotice) { l.printf("! %s", Notice(n)) })
	case journal.TypeToolCall:
		l.streamed = 0
		with(&e, func(c journal.ToolCall) { l.printf("> %s %s", c.Tool, clip.Line(Target(c.Args), 300)) })
	case journal.TypeToolBlocked:
		with(&e, func(b journal.ToolBlocked) {
			l.printf("x %s %s\n  not run: %s", b.Tool, clip.Line(Target(b.Args), 300), b.Reason)
		})
	case journal.TypeToolResult:
		with(&e, l.result)
	case coder.TypeGitState:
		with(&e, func(g coder.GitState) {
			if line := gitLine(g); line != "" {
				l.printf("%s", line)
			}
		})
	case coder.TypeFileChanges:
		with(&e, func(c coder.FileChanges) {
			if c.Problem != "" && c.Problem != l.unsaved {
				l.unsaved = c.Problem
				l.printf("! this may not be undoable: %s", c.Problem)
			}
		})
	case coder.TypeWorkspaceChanges:
		with(&e, func(c coder.WorkspaceChanges) { l.printf("%s", Changes(c.Summary, true)) })
	}
}

// with calls f with the event's data. A view has nothing to say of damaged data.
func with[P journal.Payload](e *journal.Event, f func(P)) {
	if p, err := journal.Decode[P](e); err == nil {
		f(p)
	}
}

func stepLine(e *journal.Event) string {
	var step journal.StepStart // an outcome has the same kind and name
	_ = jsonx.Unmarshal(e.Data, &step)
	if e.Type == journal.TypeStepError {
		return fmt.Sprintf("✗ %s %s %s", e.StepID, step.Kind, step.Name)
	}
	return fmt.Sprintf("✓ %s %s %s", e.StepID, step.Kind, step.Name)
}

func (l *Log) result(r journal.ToolResult) {
	text := strings.TrimRight(r.Content.Text(), "\n")
	var details struct {
		tool.BashDetails
		Diff string `json:"diff"`
	}
	_ = jsonx.Unmarshal(r.Details, &details) // other tools have neither
	if l.streamed > maxLiveOutput {
		l.printf("  (%d more bytes of output are not shown)", max(int64(l.streamed), details.StdoutBytes+details.StderrBytes)-maxLiveOutput)
	}
	switch lines := strings.Split(text, "\n"); {
	case r.IsError && l.streamed > 0:
		l.printf("  failed: %s", clip.Line(lines[len(lines)-1], 300))
	case r.IsError:
		l.printf("  failed: %s", clip.Line(text, 300))
	case details.Diff != "":
		l.printf("%s", strings.TrimRight(details.Diff, "\n"))
	case details.ExitCode != 0:
		l.printf("  exit status %d", details.ExitCode)
	case l.streamed > 0:
	case l.Expanded:
		l.printf("  %s", strings.Join(lines[:min(len(lines), previewLines)], "\n  "))
	case len(lines) > 1:
		l.printf("  %d lines", len(lines))
	default:
		l.printf("  %s", clip.Line(text, 100))
	}
}

func (l *Log) size(seq int, s *journal.ContextSize) {
	if s != nil {
		l.printf("%s", contextLine(seq, *s))
	}
}

// contextLine describes how full the request with the given seq was.
func contextLine(seq int, s journal.ContextSize) string {
	return fmt.Sprintf("context of request %d: about %d of %d tokens, %d of %d bytes (system %d, tools %d, prompts %d, replies %d, tool results %d, summary %d)",
		seq, s.Tokens, s.TokenLimit, s.Bytes(), s.ByteLimit, s.System, s.Tools, s.Prompts, s.Replies, s.Results, s.Summary)
}

func (l *Log) cut(c journal.ContextCut) { l.printf("%s", Cut(c, l.Context)) }
