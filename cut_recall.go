package astralis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// This file is the tool "recall", which gives a model back what cuts have dropped.

const (
	recallTool = "recall"
	// maxRecallBytes is the most text in one result, of which recallNoteBytes are for its last line.
	maxRecallBytes  = 32 << 10
	recallNoteBytes = 120
	maxMatchBytes   = 300
	maxLineBytes    = 1000
)

// RecallTool returns the tool "recall", with which an agent searches, or gets back
// whole, whatever context cuts have dropped from its conversation. It reads
// nothing else, so its rule can be [tool.Unrestricted].
func RecallTool() tool.Tool {
	t := tool.Func(recallTool, "Get back results and messages that were dropped from this conversation to make room, as they were then. "+
		"Give the id of one, or a query to search them all.", recallDropped)
	t.Repeatable = true
	return t
}

type recallArgs struct {
	Query  string `json:"query,omitzero" jsonschema_description:"Words to look for, in any letter case"`
	ID     string `json:"id,omitzero"`
	Offset int    `json:"offset,omitzero" jsonschema:"minimum=0"`
}

// recallDropped runs the tool: it returns one page of a dropped message, or of a search of them all.
func recallDropped(ctx context.Context, args recallArgs) (string, error) {
	call := currentCall(ctx)
	if call == nil || call.conversation == nil {
		return "", errors.New("only an agent has a conversation to recall from")
	}
	all := call.conversation.dropped(call.step.run.redactor())
	if len(all) == 0 {
		return "Nothing has been dropped in this run. What an earlier run dropped can't be recalled.", nil
	}
	room := min(call.maxBytes, maxRecallBytes) - recallNoteBytes
	id := strings.TrimSpace(args.ID)
	words := strings.Fields(strings.ToLower(args.Query))
	if id == "" && len(words) == 1 && slices.ContainsFunc(all, func(d droppedMessage) bool { return d.id == words[0] }) {
		id, words = words[0], nil
	}
	if id != "" {
		all = slices.DeleteFunc(all, func(d droppedMessage) bool { return d.id != id })
	}
	switch {
	case len(all) == 0:
		return "", fmt.Errorf("nothing that was dropped has the id %q; search with a query", id)
	case id != "" && len(words) == 0:
		return pageOf(slices.Collect(strings.Lines(all[0].text)), args.Offset, room), nil
	}
	lines := searchDropped(all, words)
	if len(lines) == 0 {
		return "Nothing that was dropped has any of those words.", nil
	}
	return pageOf(lines, args.Offset, room), nil
}

// A droppedMessage is one that the model can no longer see whole.
type droppedMessage struct {
	id, title, text string
}

// dropped returns the messages that cuts have dropped or shortened, newest first.
func (c *Conversation) dropped(secrets redact.Set) []droppedMessage {
	held := map[string]bool{}
	for _, m := range c.messages {
		held[entry{Message: m}.id()] = true
	}
	var all []droppedMessage
	add := func(e entry, title, text string) {
		if id := e.id(); !held[id] {
			all = append(all, droppedMessage{id, title, strings.ToValidUTF8(secrets.Text(text), "\uFFFD")})
		}
	}
	for _, it := range slices.Backward(itemsOf(c.wholeLog())) {
		for _, call := range slices.Backward(it.calls()) {
			add(call.result, call.describe(secrets), call.result.Content.Text())
		}
		if it.first().author != fromNotice {
			add(it.first(), "a message of the "+string(it.first().Role), it.text())
		}
	}
	return all
}

// wholeLog returns every message that the conversation has held, oldest first.
func (c *Conversation) wholeLog() []entry {
	if c.earlier != nil {
		c.log = slices.Concat(c.earlier(), c.log)
		c.earlier = nil
	}
	return c.log
}

// id names a message by its content, and so stays the same in a copy of the
// journal. What a cut appends to a result does not count.
func (e entry) id() string {
	h := newHasher().text(string(e.Role), e.CallID)
	for i, b := range e.Content {
		if i == 0 || e.Role != model.RoleTool {
			h.text(b.Text, b.ID, b.Arguments)
		}
	}
	return fmt.Sprintf("%.5x", h.sum())
}

// searchDropped lists the lines that have the most of the words, each under the
// id of its message. With no words, it lists every message.
func searchDropped(all []droppedMessage, words []string) []string {
	best := min(1, len(words))
	for _, d := range all {
		for line := range strings.Lines(d.title + "\n" + d.text) {
			best = max(best, countWords(line, words))
		}
	}
	var lines []string
	for _, d := range all {
		var matches []string
		for i, line := range strings.Split(d.text, "\n") {
			if best > 0 && countWords(line, words) == best {
				matches = append(matches, fmt.Sprintf("  %d: %s\n", i+1, excerpt(line, words)))
			}
		}
		if len(matches) > 0 || countWords(d.title, words) == best {
			lines = append(lines, fmt.Sprintf("id %s: %s\n", d.id, d.title))
			lines = append(lines, matches...)
		}
	}
	return lines
}

func countWords(line string, words []string) (n int) {
	line = strings.ToLower(line)
	for _, word := range words {
		if strings.Contains(line, word) {
			n++
		}
	}
	return n
}

// excerpt returns a line or, of a long one, the part around one of the words.
func excerpt(line string, words []string) string {
	at := 0
	for _, word := range words {
		at = max(at, strings.Index(strings.ToLower(line), word))
	}
	from := max(0, min(at-maxMatchBytes/2, len(line)-maxMatchBytes))
	return clip.Line(line[from:], maxMatchBytes)
}

// pageOf returns as many of the lines after offset as fit in room bytes, and at
// least one. A very long line counts as several.
func pageOf(lines []string, offset, room int) string {
	var pieces []string
	for _, line := range lines {
		for len(line) > maxLineBytes {
			piece := strings.ToValidUTF8(line[:maxLineBytes], "")
			pieces = append(pieces, piece)
			line = line[len(piece):]
		}
		pieces = append(pieces, line)
	}
	if offset > 0 && offset >= len(pieces) {
		return fmt.Sprintf("[There are only %d lines.]", len(pieces))
	}
	var page strings.Builder
	for i := offset; i < len(pieces); i++ {
		if i > offset && page.Len()+len(pieces[i]) > room {
			return fmt.Sprintf("%s[Showing lines %d-%d of %d. Go on with offset=%d.]", page.String(), offset+1, i, len(pieces), i)
		}
		page.WriteString(pieces[i])
	}
	return page.String()
}
