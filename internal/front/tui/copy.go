package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/sys/clipboard"
	"github.com/astralis-go/astralis/internal/text/sanitize"
)

// copyReply puts the last reply on the clipboard or, given its number, one of its blocks of code.
func (a *app) copyReply(ctx context.Context, number string) error {
	text := a.lastReply()
	if text == "" {
		return errors.New("there is no reply to copy yet")
	}
	what := "the last reply"
	blocks := markdown.CodeBlocks(text)
	has := "the last reply has " + transcript.Count(len(blocks), "code block")
	if number != "" {
		n, err := strconv.Atoi(number)
		if err != nil || n < 1 || n > len(blocks) {
			return fmt.Errorf("there is no code block %s: %s, and /copy alone copies all of it", number, has)
		}
		text = blocks[n-1]
		what = fmt.Sprintf("code block %d of %d", n, len(blocks))
	}
	what += ", " + transcript.Count(strings.Count(text, "\n")+1, "line")
	if err := a.toClipboard(ctx, text, what); err != nil {
		return err
	}
	if number == "" && len(blocks) > 0 {
		a.ui.Note("/copy 1 copies only its first code block.")
	}
	return nil
}

func (a *app) lastReply() string {
	for _, turn := range slices.Backward(a.chat.Thread()) {
		if said := replies(turn.Step); len(said) > 0 {
			return said[len(said)-1]
		}
	}
	return ""
}

// toClipboard copies by way of both the terminal and the system, since the first never
// says whether it has, and the second may be on another machine.
func (a *app) toClipboard(ctx context.Context, text, what string) error {
	text = sanitize.Text(text) // it may be pasted into a terminal
	offered := a.ui.SetClipboard(text)
	err := clipboard.Write(ctx, text, a.agent.Writable())
	switch {
	case err == nil:
		a.ui.Done("Copied " + what)
	case offered:
		a.ui.Done("Gave the terminal " + what + ". It is on the clipboard if the terminal allows that (OSC 52).")
	default:
		return fmt.Errorf("nothing was copied: %w; /export saves the conversation in a file", err)
	}
	return nil
}
