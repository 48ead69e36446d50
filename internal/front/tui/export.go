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
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

func (s *session) export(_ context.Context, path string) error {
	thread := s.chat.Thread()
	if len(thread) == 0 {
		return errNoTurn
	}
	path = expandHome(cmp.Or(path, "astralis-"+s.chat.Run().ID+".md"))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: name another file, with /export FILE", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(sanitize.Text(asMarkdown(thread)))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	s.ui.Done("Saved as " + path)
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
		for _, e := range turn.Step.Events {
			if reply, err := journal.Decode[journal.InferenceResponse](e); err == nil && reply.Content.Text() != "" {
				parts = append(parts, reply.Content.Text())
			} else if call, err := journal.Decode[journal.ToolCall](e); err == nil {
				parts = append(parts, sanitize.Fenced(call.Tool+" "+activity.Target(call.Args)))
			} else if result, err := journal.Decode[journal.ToolResult](e); err == nil {
				parts = append(parts, sanitize.Fenced(result.Content.Text()))
			} else if blocked, err := journal.Decode[journal.ToolBlocked](e); err == nil {
				parts = append(parts, sanitize.Fenced(blocked.Tool+" "+activity.Target(blocked.Args)+"\nnot run: "+blocked.Reason))
			}
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}
