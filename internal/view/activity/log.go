// Package activity describes what a run does as lines of plain text, for commands
// whose output may be a file or a pipe. Its wording is shared by the other views.
package activity

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/news"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

const (
	// maxLiveOutput is how much of one command's output is shown.
	maxLiveOutput = 64 << 10
	previewLines  = 12
)

// A Log writes what an agent does, as it happens, and only ever appends. It
// leaves out the final reply, which is the run's result. It is safe for concurrent use.
type Log struct {
	Out io.Writer
	// Steps also lists each step as it ends. Context shows the size of each
	// request and each cut, and Expanded the start of each tool's result.
	Steps, Context, Expanded bool

	mu      sync.Mutex
	feed    feed.Feed
	subs    feed.SubAgents
	news    news.Queue
	named   *feed.ToolCall // the call that was named last
	midLine bool
	unsaved string           // the last problem with saving files
	moves   changes.GitMoves // to show with the summary
}

// write ignores errors, so that a run goes on when nobody watches it.
func (l *Log) write(text string) {
	_, _ = io.WriteString(l.Out, sanitize.Text(text))
	l.midLine = !strings.HasSuffix(text, "\n")
}

// printf writes whole lines.
func (l *Log) printf(format string, args ...any) {
	if l.midLine {
		format = "\n" + format
	}
	l.write(fmt.Sprintf(format+"\n", args...))
}

// Delta shows a command's output.
func (l *Log) Delta(d model.Delta) {
	l.mu.Lock()
	defer l.mu.Unlock()
	output, ok := l.feed.Delta(d).(feed.ToolOutput)
	if !ok || d.Text == "" || l.subs.Of(d.StepID) != nil {
		return
	}
	before := output.Call.OutputBytes - len(d.Text)
	if room := maxLiveOutput - before; room > 0 {
		l.returnTo(output.Call)
		l.write(d.Text[:min(room, len(d.Text))])
	}
}

// Event shows an event, if it is worth showing.
func (l *Log) Event(e journal.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.show(e)
	for _, text := range l.news.Next(&e) {
		l.printf("%s", text)
	}
}

func (l *Log) show(e journal.Event) {
	item := l.feed.Add(&e)
	if l.delegated(&e, item) {
		return
	}
	switch item := item.(type) {
	case feed.StepEnded:
		if l.Steps {
			l.printf("%s", stepLine(item))
		}
	case feed.Requested:
		if l.Context {
			l.size(e.Seq, l.feed.Facts(&e).Size)
		}
	case feed.Replied:
		content := item.Decode().Content
		if text := strings.TrimSpace(content.Text()); text != "" && len(content.Calls()) > 0 {
			l.printf("%s", text)
		}
	case feed.ModelFailed:
		if failure := item.Decode(); failure.RetryInMs > 0 {
			l.printf("! %s; trying again in %.1f s", failure.Error, float64(failure.RetryInMs)/1000)
		}
	case feed.Caveat:
		l.printf("! %s", item.Decode().Message)
	case feed.ContextCut:
		l.printf("%s", Cut(item.Decode(), l.Context))
	case feed.Notice:
		l.printf("! %s", Notice(item.Decode()))
	case feed.ToolStarted:
		l.name("> %s", item.Call)
	case feed.ToolRefused:
		l.name("x %s", item.Call)
		l.printf("  not run: %s", item.Decode().Reason)
	case feed.ToolEnded:
		l.returnTo(item.Call)
		if !l.planned(item) {
			l.result(item.Call.Result(), item.Call.OutputBytes)
		}
	case feed.Other:
		if text := Wait(&e); text != "" {
			l.printf("%s", text)
		}
		l.workspace(&e)
	}
}

// name writes a line that names a call, which the lines below it are then about.
func (l *Log) name(format string, call *feed.ToolCall) {
	l.named = call
	l.printf(format, call.Tool().Name+" "+clip.Line(call.Tool().Target, 300))
}

// returnTo names a call again if one of another step has come between.
func (l *Log) returnTo(call *feed.ToolCall) {
	if l.named != nil && l.named.Begin.StepID != call.Begin.StepID {
		l.name("> %s (continued)", call)
	}
}

// result shows how a call ended, given how many bytes of live output it had.
func (l *Log) result(r feed.Result, streamed int) {
	if streamed > maxLiveOutput {
		l.printf("  (%d more bytes of output are not shown)", max(int64(streamed), r.StdoutBytes+r.StderrBytes)-maxLiveOutput)
	}
	text := strings.TrimRight(r.Shown(), "\n")
	lines := strings.Split(text, "\n")
	switch {
	case r.IsError && streamed > 0:
		l.printf("  failed: %s", clip.Line(lines[len(lines)-1], 300))
	case r.IsError:
		l.printf("  failed: %s", clip.Line(text, 300))
	case r.Diff != "":
		l.printf("%s", strings.TrimRight(r.Diff, "\n"))
	case r.ExitCode != 0:
		l.printf("  exit status %d", r.ExitCode)
	case r.Job != 0:
		l.printf("  %s", JobState(r))
	case streamed > 0:
	case l.Expanded:
		l.printf("  %s", strings.Join(lines[:min(len(lines), previewLines)], "\n  "))
	case len(lines) > 1:
		l.printf("  %d lines", len(lines))
	default:
		l.printf("  %s", clip.Line(text, 100))
	}
}

// size shows how full the request with the given seq was, if that is known.
func (l *Log) size(seq int, s *journal.ContextSize) {
	if s != nil {
		l.printf("context of request %d: about %d of %d tokens, %d of %d bytes (system %d, tools %d, prompts %d, replies %d, tool results %d, summary %d)",
			seq, s.Tokens, s.TokenLimit, s.Bytes(), s.ByteLimit, s.System, s.Tools, s.Prompts, s.Replies, s.Results, s.Summary)
	}
}

// workspace shows the events that the coding agent records of files. Damaged ones read as empty.
func (l *Log) workspace(e *journal.Event) {
	switch e.Type {
	case changes.TypeGitState:
		git, _ := journal.Decode[changes.GitState](e)
		if git.Repository {
			l.printf("git: %s", git.Line())
		} else if git.Problem != "" {
			l.printf("%s", git.Problem)
		}
	case changes.TypeGitMoves:
		moves, _ := journal.Decode[changes.GitMoves](e)
		l.moves = l.moves.Then(moves)
	case changes.TypeFileChanges:
		record, _ := journal.Decode[changes.Record](e)
		if record.Problem != "" && record.Problem != l.unsaved {
			l.unsaved = record.Problem
			l.printf("! this may not be undoable: %s", record.Problem)
		}
	case changes.TypeWorkspaceChanges:
		if summary, err := journal.Decode[changes.Summary](e); err == nil {
			l.printf("%s", strings.Join(append(l.moves.Lines(), Changes(summary)), "\n"))
			l.moves = changes.GitMoves{}
		}
	}
}
