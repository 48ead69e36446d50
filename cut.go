package astralis

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/clip"
	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

const summaryHeading = "[Older turns were left out to fit the context. This record of them is incomplete. Do not redo finished work.]"

// An item is a prompt, a summary, or a reply with its tool results.
type item struct {
	journal.ContextItem
	messages []model.Message
	summary  bool
}

func (c *Conversation) items() []item {
	var items []item
	for i, m := range c.messages {
		if m.Role != model.RoleTool || i == 0 {
			items = append(items, item{ContextItem: journal.ContextItem{Seq: c.notes[i].seq}, summary: c.notes[i].summary})
		}
		it := &items[len(items)-1]
		it.Messages++
		it.Bytes += c.notes[i].bytes
		it.messages = c.messages[i+1-it.Messages : i+1]
	}
	return items
}

// planCut chooses what to leave out so that the conversation fills about half
// of room. Cutting that deep, and so rarely, lets prompt caches work.
func (w window) planCut(c *Conversation, room int, secrets redact.Set) journal.ContextCut {
	items := c.items()
	used := c.size.System + c.size.Tools
	keep := func(i int, why string) {
		if i >= 0 && !items[i].Kept {
			items[i].Kept, items[i].Why = true, why
			used += items[i].Bytes
		}
	}
	prompt := lastIndex(items, func(it item) bool { return it.messages[0].Role == model.RoleUser && !it.summary })
	latest := lastIndex(items, func(it item) bool { return it.messages[0].Role == model.RoleAssistant })
	keep(prompt, "the current prompt")
	keep(0, "the first prompt")
	if latest > prompt || latest >= 0 && used+items[latest].Bytes <= room*3/4 {
		keep(latest, "the latest exchange")
	}
	summaryBytes := min(w.summaryBytes, room/8, room-used-messageOverhead)
	fits := func(it item) bool { return !it.summary && used+it.Bytes <= room/2-summaryBytes }

	if w.policy == KeepFileReferences {
		files := fileNames(items[prompt].text() + " " + items[max(0, latest)].text())
		for i, it := range slices.Backward(items) {
			if fits(it) && slices.ContainsFunc(fileNames(it.text()), func(f string) bool { return slices.Contains(files, f) }) {
				keep(i, "about a file that is in use")
			}
		}
	}
	for i, it := range slices.Backward(items) {
		if !it.Kept && !it.summary && !fits(it) {
			break
		}
		if !it.summary {
			keep(i, "recent")
		}
	}

	cut := journal.ContextCut{Policy: string(w.policy)}
	var record []string
	for _, it := range items {
		if !it.Kept {
			it.Why = "older, and summarised"
			record = append(record, it.record(secrets)...)
		}
		cut.Items = append(cut.Items, it.ContextItem)
	}
	cut.Summary = summarise(record, summaryBytes)
	return cut
}

func lastIndex(items []item, match func(item) bool) int {
	for i, it := range slices.Backward(items) {
		if match(it) {
			return i
		}
	}
	return -1
}

// text returns what the user or the model wrote, without the results of tools.
func (it item) text() string {
	text := it.messages[0].Content.Text()
	for _, call := range it.messages[0].Content.Calls() {
		text += " " + call.Arguments
	}
	return text
}

// fileNames returns the words of text that look like the names of files.
func fileNames(text string) (names []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`,:;()[]{}<>@\\", r) }) {
		if name := path.Base(strings.TrimRight(word, ".?!")); len(path.Ext(name)) > 1 && len(name) > 3 {
			names = append(names, name)
		}
	}
	return names
}

// record returns the lines that stand for an item in a summary.
func (it item) record(secrets redact.Set) []string {
	line := func(text string, n int) string { return clip.Line(secrets.Text(text), n) }
	first := it.messages[0]
	if it.summary {
		return strings.Split(first.Content.Text(), "\n")[1:]
	}
	var lines []string
	if text := first.Content.Text(); text != "" {
		lines = append(lines, fmt.Sprintf("%s: %s", first.Role, line(text, 200)))
	}
	for i, call := range first.Content.Calls() {
		outcome := "done"
		if i+1 >= len(it.messages) || it.messages[i+1].IsError {
			outcome = "failed"
		}
		if i+1 < len(it.messages) {
			outcome += ": " + line(it.messages[i+1].Content.Text(), 60)
		}
		lines = append(lines, fmt.Sprintf("%s %s -> %s", call.Name, line(call.Arguments, 100), outcome))
	}
	return lines
}

// summarise keeps the newest lines that fit, each once.
func summarise(lines []string, bytes int) string {
	var kept []string
	bytes -= len(summaryHeading)
	for _, line := range slices.Backward(lines) {
		if slices.Contains(kept, line) {
			continue
		}
		if bytes -= len(line) + 1; bytes < 0 {
			break
		}
		kept = append(kept, line)
	}
	if len(kept) == 0 {
		return ""
	}
	slices.Reverse(kept)
	return summaryHeading + "\n" + strings.Join(kept, "\n")
}

// applyCut makes the cut that event seq holds, and reports whether it is one of this conversation.
func (c *Conversation) applyCut(cut journal.ContextCut, seq int) bool {
	if !slices.EqualFunc(c.items(), cut.Items, func(a item, b journal.ContextItem) bool { return a.Messages == b.Messages }) {
		return false
	}
	messages, notes := c.messages, c.notes
	c.messages, c.notes, c.size = nil, nil, journal.ContextSize{System: c.size.System, Tools: c.size.Tools}
	for i, it := range cut.Items {
		for j := 0; it.Kept && j < it.Messages; j++ {
			c.put(messages[j], notes[j])
		}
		if i == 0 && cut.Summary != "" {
			c.put(cut.Message(), note{seq: seq, index: -1, summary: true})
		}
		messages, notes = messages[it.Messages:], notes[it.Messages:]
	}
	c.unsign(len(c.messages))
	return true
}
