package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/feed"
)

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
