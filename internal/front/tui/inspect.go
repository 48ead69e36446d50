package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
)

const tailEvents = 12

func (a *app) describe(context.Context, string) error {
	run := a.chat.Run()
	if len(run.Events) == 0 {
		return errNoTurn
	}
	spend := run.Spend()
	a.table(a.chat.Title(), [][2]string{
		{"id", run.ID},
		{"began", run.Events[0].Time.Local().Format(time.DateTime)},
		{"turns", fmt.Sprintf("%d, of %d on all branches", len(a.chat.Thread()), len(a.chat.Turns()))},
		{"model", a.model},
		{"mode", a.agent.Permissions().Name()},
		{"spent", spend.String()},
		{"tokens", fmt.Sprintf("%d in (%d cached), %d out", spend.Usage.Input, spend.Usage.CacheRead, spend.Usage.Output)},
	})
	a.showPath(a.chat.Path())
	return nil
}

func (a *app) showPath(journalPath string) {
	a.ui.Show(func(t *transcript.Transcript) { t.Verbatim("journal: " + journalPath) })
}

func (a *app) journalTail(context.Context, string) error {
	events := a.chat.Run().Events
	if len(events) == 0 {
		return errNoTurn
	}
	a.ui.Show(func(t *transcript.Transcript) {
		var rows []string
		for _, e := range events[max(0, len(events)-tailEvents):] {
			seq := t.Muted.Render(fmt.Sprintf("%5d ", e.Seq))
			kind := theme.Pad(theme.OneLine(string(e.Type))+" ", 19)
			rows = append(rows, t.Cut(seq+kind+t.Muted.Render(activity.Summary(e))))
		}
		t.Block(rows...)
	})
	a.showPath(a.chat.Path())
	return nil
}

func (a *app) contextUse(context.Context, string) error {
	listed := a.listFiles()
	usage := a.usage()
	size := usage.Context
	if size.Bytes() == 0 && listed {
		return nil
	}
	if size.Bytes() == 0 {
		return errNoTurn
	}
	var rows [][2]string
	for _, part := range []struct {
		name  string
		bytes int
	}{
		{"instructions", size.System}, {"tool definitions", size.Tools}, {"your messages", size.Prompts},
		{"replies", size.Replies}, {"tool results", size.Results}, {"summary", size.Summary},
	} {
		rows = append(rows, [2]string{part.name, fmt.Sprintf("%3d%%  %s bytes", 100*part.bytes/size.Bytes(), console.Short(part.bytes))})
	}
	a.table(fmt.Sprintf("About %s of %s tokens (%d%%). The last request held:", console.Short(size.Tokens), console.Short(size.TokenLimit), usage.Percent()), rows)
	var f feed.Feed
	for _, turn := range slices.Backward(a.chat.Thread()) {
		for _, e := range slices.Backward(turn.Step.Events) {
			if cut, ok := f.Add(e).(feed.ContextCut); ok {
				a.ui.Note("The latest " + activity.Cut(cut.Decode(), false))
				return nil
			}
		}
	}
	return nil
}

func (a *app) diff(ctx context.Context, _ string) error {
	ctx, done := a.ui.Busy(ctx, "Comparing")
	defer done()
	summary, err := a.chat.Changes(ctx)
	if err != nil {
		return err
	}
	if len(summary.Files)+len(summary.Problems) == 0 {
		a.ui.Note("This conversation has changed no file.")
	}
	a.ui.Show(func(t *transcript.Transcript) { t.Changes(summary, true) })
	return nil
}

func (a *app) export(_ context.Context, path string) error {
	thread := a.chat.Thread()
	if len(thread) == 0 {
		return errNoTurn
	}
	path = expandHome(cmp.Or(path, "astralis-"+a.chat.Run().ID+".md"))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: name another file, with /export FILE", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(sanitize.Text(asMarkdown(thread)))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	a.ui.Done("Saved as " + path)
	return nil
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

func asMarkdown(thread []*coder.Turn) string {
	var parts []string
	for _, turn := range thread {
		parts = append(parts, "## You", turn.Prompt, "## Astralis")
		var f feed.Feed
		for _, e := range turn.Step.Events {
			switch item := f.Add(e).(type) {
			case feed.Replied:
				if text := item.Decode().Content.Text(); text != "" {
					parts = append(parts, text)
				}
			case feed.Notice:
				if notice := item.Decode(); notice.Reason == journal.NoticeSteering {
					parts = append(parts, "## You", notice.Text, "## Astralis")
				}
			case feed.ToolStarted:
				parts = append(parts, sanitize.Fenced(item.Call.Tool().String()))
			case feed.ToolEnded:
				parts = append(parts, sanitize.Fenced(item.Call.Result().Content.Text()))
			case feed.ToolRefused:
				parts = append(parts, sanitize.Fenced(item.Call.Tool().String()+"\nnot run: "+item.Decode().Reason))
			}
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}
