package wire

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/astralis-go/astralis/model"
)

// A marker is a pair of tags that models write round their reasoning. A server
// that does not parse them leaves both in the text.
type marker struct {
	open  string
	close string
	// plain marks tags that a prompt may ask for. They are then part of the answer.
	plain bool
}

var markers = []marker{
	{open: "<think>", close: "</think>"},
	{open: "<seed:think>", close: "</seed:think>"},
	{open: "[THINK]", close: "[/THINK]"},
	{open: "◁think▷", close: "◁/think▷"},
	{open: "<|channel>thought", close: "<channel|>"},
	{open: "<|channel|>analysis<|message|>", close: "<|end|><|start|>assistant<|channel|>final<|message|>"},
	{open: "<thinking>", close: "</thinking>", plain: true},
	{open: "<thought>", close: "</thought>", plain: true},
	{open: "<reasoning>", close: "</reasoning>", plain: true},
}

// mentions reports whether the system prompt or the user has used a tag.
func mentions(req *model.Request, tag string) bool {
	return strings.Contains(req.System, tag) || slices.ContainsFunc(req.Messages, func(m model.Message) bool {
		return m.Role == model.RoleUser && strings.Contains(m.Content.Text(), tag)
	})
}

// isAskedAbout reports whether the user's latest message has a tag.
func isAskedAbout(req *model.Request, tag string) bool {
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == model.RoleUser {
			return strings.Contains(m.Content.Text(), tag)
		}
	}
	return false
}

// cutUnquoted cuts text at the first tag that is not quoted, or else at the first.
func cutUnquoted(text, tag string) (before, after string, found bool) {
	for at := 0; ; at += len(tag) {
		i := strings.Index(text[at:], tag)
		if i < 0 {
			return strings.Cut(text, tag)
		}
		at += i
		if !endsInQuote(text[:at]) {
			return text[:at], text[at+len(tag):], true
		}
	}
}

// endOfThought returns the place of the first closing tag that is used and not
// just mentioned, or -1. It passes over code, and gives up at an opening tag.
func endOfThought(text string, m marker) int {
	var inFence, inSpan bool
	for i := 0; i < len(text); i++ {
		rest := text[i:]
		switch {
		case strings.HasPrefix(rest, "```"), strings.HasPrefix(rest, "~~~"):
			inFence = !inFence
			i += len(rest) - len(strings.TrimLeft(rest, "`~")) - 1
		case rest[0] == '`':
			inSpan = !inSpan
		case rest[0] == '\n':
			inSpan = false
		case inFence, inSpan:
		case strings.HasPrefix(rest, m.open):
			return -1
		case strings.HasPrefix(rest, m.close) && standsApart(text[:i], rest[len(m.close):]):
			return i
		}
	}
	return -1
}

// standsApart reports whether a tag between two texts is no part of a sentence.
func standsApart(before, after string) bool {
	said := strings.TrimRightFunc(before, unicode.IsSpace)
	last, _ := utf8.DecodeLastRuneInString(said)
	switch {
	case continuesSentence(after), last == ':', last == '：':
		return false
	case said == "", strings.HasSuffix(before, "\n"):
		return true
	case trimStart(after) == "":
		return said == before && strings.ContainsRune(".!?。", last)
	case said == before: // no space leads up to it
		return !endsInQuote(said) && !strings.ContainsRune("([{<*_|/\\（「", last)
	}
	return strings.ContainsRune(".!?。", last) && !strings.Contains(before[len(said):], "\n")
}

// continuesSentence reports whether text reads as the rest of a sentence: it
// starts with punctuation, or with a space and a small letter.
func continuesSentence(text string) bool {
	word, spaced := strings.CutPrefix(text, " ")
	first, _ := utf8.DecodeRuneInString(word)
	if spaced {
		return unicode.IsLower(first)
	}
	return strings.ContainsRune(",;:)，、", first) || first == '.' && !strings.HasPrefix(word, "..")
}

func endsInQuote(text string) bool {
	last, size := utf8.DecodeLastRuneInString(text)
	if last == '`' {
		return !strings.HasSuffix(text, "```")
	}
	// A mark that closes a quotation has no space before it.
	before, _ := utf8.DecodeLastRuneInString(text[:len(text)-size])
	return strings.ContainsRune(`"'“‘`, last) && !unicode.IsLetter(before) && !strings.ContainsRune(".!?", before)
}

func trimStart(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }
