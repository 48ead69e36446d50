package seen

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A knownFile is a file as the model takes it to be.
type knownFile struct {
	path string
	// text has LF for CRLF, and an unread line for each that was skipped over.
	text string
	// wholeAt is the seq of the event that last gave all of it, or 0.
	wholeAt int
	// edits are the model's since then.
	edits []edit

	// hashAfterCalls is that of the file as the model's own calls left it, if nothing else
	// has changed it since it had this text. Commands has the commands among those calls.
	hashAfterCalls string
	commands       string
}

// An edit is a replacement that the model made at event seq.
type edit struct {
	seq      int
	old, new string
}

// unread stands for a line that has not been shown. No text file has it.
const unread = "\x00\n"

func (file knownFile) size() int {
	const overhead = 256
	size := overhead + len(file.path) + len(file.text) + len(file.commands)
	for _, e := range file.edits {
		size += overhead + len(e.old) + len(e.new)
	}
	return size
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// withText returns what is known once event seq has given the whole text.
func (file knownFile) withText(text string, seq int) knownFile {
	return knownFile{path: file.path, text: toLF(text), wholeAt: seq}
}

// withPage returns what is known once it has been shown some lines, from the given index.
func (file knownFile) withPage(page []string, from int, isLast bool) knownFile {
	lines := slices.Collect(strings.Lines(terminated(file.text)))
	for len(lines) < from+len(page) {
		lines = append(lines, unread)
	}
	copy(lines[from:], page)
	if isLast {
		lines = lines[:from+len(page)]
	}
	file.text = toLF(strings.Join(lines, ""))
	return file
}

// withEdits makes the model's edits in the text that it knows, and not in the file's.
// So an edit never passes for having seen what someone changed elsewhere.
func (file knownFile) withEdits(edits []edit) knownFile {
	var pairs []string
	for _, e := range edits {
		pairs = append(pairs, e.old, e.new)
	}
	file.text = strings.NewReplacer(pairs...).Replace(file.text)
	file.edits = slices.Concat(file.edits, edits)
	return file
}

// afterEdits returns a shown text as it would be after the model's later edits.
func (file knownFile) afterEdits(shown shownText) string {
	for _, e := range file.edits {
		if e.seq > shown.seq {
			shown.text = strings.ReplaceAll(shown.text, e.old, e.new)
		}
	}
	return shown.text
}

// withChange notes that a call of the model's took the file from one hash to another. It
// counts only if the file was as the model knew it, or as its earlier calls left it. The
// hash is empty where there is no file, and the command for a tool that runs none.
func (file knownFile) withChange(before, after, command string) knownFile {
	isNew := before == "" && file.text == ""
	if isNew || before == hashOf(file.text) || before == file.hashAfterCalls && before != "" {
		file.hashAfterCalls = after
		file.commands += command
	}
	return file
}

// token matches a word or a sign, but for those that formatters add and remove.
var token = regexp.MustCompile(`[\pL\pN_]+|[^\s,;"'()]`)

// explainedByCommands reports whether a text differs from the known one only in layout, as
// after a formatter, and in words that the model wrote in the commands that changed it.
func (file knownFile) explainedByCommands(text string) bool {
	written := map[string]bool{}
	for _, word := range token.FindAllString(strings.ReplaceAll(file.commands, `\n`, " "), -1) {
		written[word] = true
	}
	rest := func(text string) []string {
		return slices.DeleteFunc(token.FindAllString(text, -1), func(word string) bool { return written[word] })
	}
	return slices.Equal(rest(file.text), rest(text))
}

// terminated ends a text with a newline, since a model can't see whether the last line has one.
func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
