package tui

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

const tailEvents = 12

func (s *session) describe(context.Context, string) error {
	run := s.chat.Run()
	if len(run.Events) == 0 {
		return errNoTurn
	}
	spend := run.Spend()
	s.table(s.chat.Title(), [][2]string{
		{"id", run.ID},
		{"began", run.Events[0].Time.Local().Format(time.DateTime)},
		{"turns", fmt.Sprintf("%d, of %d on all branches", len(s.chat.Thread()), len(s.chat.Turns()))},
		{"model", s.model},
		{"mode", s.agent.Permissions().Name()},
		{"spent", spend.String()},
		{"tokens", fmt.Sprintf("%d in (%d cached), %d out", spend.Usage.Input, spend.Usage.CacheRead, spend.Usage.Output)},
	})
	s.showPath(s.chat.Path())
	return nil
}

func (s *session) showPath(journalPath string) {
	s.ui.Show(func(t *transcript.Transcript) { t.Verbatim("journal: " + journalPath) })
}

func (s *session) journalTail(context.Context, string) error {
	events := s.chat.Run().Events
	if len(events) == 0 {
		return errNoTurn
	}
	s.ui.Show(func(t *transcript.Transcript) {
		var rows []string
		for _, e := range events[max(0, len(events)-tailEvents):] {
			rows = append(rows, t.Cut(t.Muted.Render(fmt.Sprintf("%5d ", e.Seq))+theme.Pad(theme.OneLine(string(e.Type))+" ", 19)+t.Muted.Render(activity.Summary(e))))
		}
		t.Block(rows...)
	})
	s.showPath(s.chat.Path())
	return nil
}

func (s *session) contextUse(context.Context, string) error {
	usage := s.usage()
	size := usage.Context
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
	s.table(fmt.Sprintf("About %s of %s tokens (%d%%). The last request held:", console.Short(size.Tokens), console.Short(size.TokenLimit), usage.Percent()), rows)
	for _, turn := range slices.Backward(s.chat.Thread()) {
		for _, e := range slices.Backward(turn.Step.Events) {
			if cut, err := journal.Decode[journal.ContextCut](e); err == nil {
				s.ui.Note("The latest " + activity.Cut(cut, false))
				return nil
			}
		}
	}
	return nil
}

func (s *session) diff(ctx context.Context, _ string) error {
	ctx, done := s.ui.Busy(ctx, "Comparing")
	defer done()
	var steps []*journal.Step
	for _, turn := range s.chat.Thread() {
		steps = append(steps, turn.Step)
	}
	summary, err := s.agent.Changes(ctx, steps...)
	if err != nil {
		return err
	}
	if len(summary.Files)+len(summary.Problems) == 0 {
		s.ui.Note("This conversation has changed no file.")
	}
	s.ui.Show(func(t *transcript.Transcript) { t.Changes(summary, true) })
	return nil
}
