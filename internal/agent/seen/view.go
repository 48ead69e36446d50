package seen

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A view is a file as the model takes it to be.
type view struct {
	path string
	// text has LF for CRLF, and an unread line for each that was skipped over.
	text string
	// wholeAt is the seq of the event that last gave all of it, or 0.
	wholeAt int
	// edits are the model's since then.
	edits []edit

	// ownHash is that of the file as the model's own calls left it, if nothing else has
	// changed it since it had this text. Commands are those among the calls.
	ownHash  string
	commands string
}

// An edit is a replacement that the model made at event seq.
type edit struct {
	seq      int
	old, new string
}

// unread stands for a line that has not been shown. No text file has it.
const unread = "\x00\n"

func (v view) size() int {
	const overhead = 256
	size := overhead + len(v.path) + len(v.text) + len(v.commands)
	for _, e := range v.edits {
		size += overhead + len(e.old) + len(e.new)
	}
	return size
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// withText returns the view once event seq has given the whole text.
func (v view) withText(text string, seq int) view {
	return view{path: v.path, text: toLF(text), wholeAt: seq}
}

// withPage returns the view once it has been shown some lines, from the given index.
func (v view) withPage(page []string, from int, isLast bool) view {
	lines := slices.Collect(strings.Lines(terminated(v.text)))
	for len(lines) < from+len(page) {
		lines = append(lines, unread)
	}
	copy(lines[from:], page)
	if isLast {
		lines = lines[:from+len(page)]
	}
	v.text = toLF(strings.Join(lines, ""))
	return v
}

// withEdits makes the model's edits in the text that it knows, and not in the file's.
// So an edit never passes for having seen what someone changed elsewhere.
func (v view) withEdits(edits []edit) view {
	var pairs []string
	for _, e := range edits {
		pairs = append(pairs, e.old, e.new)
	}
	v.text = strings.NewReplacer(pairs...).Replace(v.text)
	v.edits = slices.Concat(v.edits, edits)
	return v
}

// edited returns the text of a glimpse as it would be after the model's later edits.
func (v view) edited(g glimpse) string {
	for _, e := range v.edits {
		if e.seq > g.seq {
			g.text = strings.ReplaceAll(g.text, e.old, e.new)
		}
	}
	return g.text
}

// withChange follows the file from one hash to another, through a call of the model's.
// The hash of no file is empty, and so is the command of any other tool.
func (v view) withChange(before, after, command string) view {
	isNew := before == "" && v.text == ""
	if isNew || before == hashOf(v.text) || before == v.ownHash && before != "" {
		v.ownHash = after
		v.commands += command
	}
	return v
}

// token matches a word or a sign, but for those that formatters add and remove.
var token = regexp.MustCompile(`[\pL\pN_]+|[^\s,;"'()]`)

// differsByCommands reports whether a text is that of the view but for its layout, and
// for words that the model wrote in the commands that changed it.
func (v view) differsByCommands(text string) bool {
	written := map[string]bool{}
	for _, word := range token.FindAllString(strings.ReplaceAll(v.commands, `\n`, " "), -1) {
		written[word] = true
	}
	rest := func(text string) []string {
		return slices.DeleteFunc(token.FindAllString(text, -1), func(word string) bool { return written[word] })
	}
	return slices.Equal(rest(v.text), rest(text))
}

// terminated ends the last line of a text. A model can't see whether it was.
func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
