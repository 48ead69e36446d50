package instructions

import (
	"regexp"
	"strings"
)

// A part is the kind of Markdown that a byte belongs to.
type part byte

const (
	prose part = iota
	codeBlock
	codeSpan
	// comment is an HTML comment that starts a line.
	comment
)

var (
	// fence opens or closes a block of code, which may be in a list or a quotation.
	fence     = regexp.MustCompile("^(?:[ \t>]|[-*+] |\\d+[.)] )*(```+|~~~+)([^`]*)$")
	backticks = regexp.MustCompile("`+")
)

// partsOf returns the part of each byte. A full parser would take minutes over a file of
// deeply nested quotations, which any repository could hold.
func partsOf(markdown string) []part {
	parts := make([]part, len(markdown))
	var opener string // of the block of code that is open
	paragraph := 0    // where the one that is open began
	lastCloser := strings.LastIndex(markdown, "-->")
	for start := 0; start < len(markdown); {
		line, _, _ := strings.Cut(markdown[start:], "\n")
		end := start + len(line)
		match := fence.FindStringSubmatch(line)
		kind := prose
		switch {
		case opener != "":
			kind = codeBlock
			if match != nil && strings.HasPrefix(match[1], opener) && strings.TrimSpace(match[2]) == "" {
				opener = ""
			}
		case match != nil:
			kind = codeBlock
			opener = match[1]
		case start < lastCloser && strings.HasPrefix(strings.TrimSpace(line), "<!--"):
			kind = comment
			end = start + strings.Index(markdown[start:], "-->") + len("-->")
		}
		if kind != prose || strings.TrimSpace(line) == "" {
			markSpans(markdown[paragraph:start], parts[paragraph:start])
			mark(parts[start:end], kind)
			paragraph = end
		}
		start = end + 1
	}
	markSpans(markdown[paragraph:], parts[paragraph:])
	return parts
}

// markSpans marks what lies between two runs of backticks of one length.
func markSpans(paragraph string, parts []part) {
	runs := backticks.FindAllStringIndex(paragraph, -1)
	for i := 0; i < len(runs); i++ {
		for j := i + 1; j < len(runs); j++ {
			if runs[j][1]-runs[j][0] == runs[i][1]-runs[i][0] {
				mark(parts[runs[i][0]:runs[j][1]], codeSpan)
				i = j
				break
			}
		}
	}
}

func mark(parts []part, kind part) {
	for i := range parts {
		parts[i] = kind
	}
}

// withoutComments drops the HTML comments that start a line, outside code.
func withoutComments(markdown string) string {
	if !strings.Contains(markdown, "<!--") {
		return markdown
	}
	var kept strings.Builder
	for i, kind := range partsOf(markdown) {
		if kind != comment {
			kept.WriteByte(markdown[i])
		}
	}
	return kept.String()
}

var (
	// mention is "@" and a path, in which "\ " is a space. The "@" of an address follows a letter.
	mention = regexp.MustCompile("(?:^|[\\s\\pZ(\\[*_\"'>：])@((?:\\\\ |[^\\s\\pZ`()\\[\\]<>|，。、（）])+)")
	// linkAsText is all that git writes for a link to a Markdown file, where it can't make links.
	linkAsText = regexp.MustCompile(`^[\w./-]+\.md$`)
)

// importsIn returns each word that follows an "@" outside code and comments, once.
func importsIn(markdown string) (words []string) {
	if linkAsText.MatchString(markdown) {
		return []string{markdown}
	}
	if !strings.Contains(markdown, "@") {
		return nil
	}
	parts := partsOf(markdown)
	seen := map[string]bool{}
	for _, match := range mention.FindAllStringSubmatchIndex(markdown, -1) {
		word := strings.ReplaceAll(markdown[match[2]:match[3]], `\ `, " ")
		if !seen[word] && parts[match[2]] == prose {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
}
