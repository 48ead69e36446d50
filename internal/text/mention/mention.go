// Package mention reads and writes the "@path" with which a message names a file.
package mention

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A Mention names a file or a folder, or some lines of a file.
type Mention struct {
	// Path is as it was written, without quotes or escapes.
	Path string
	// First and Last count from 1, and are zero for the whole file.
	First, Last int
}

// String returns it without the @, and with no quotes.
func (m Mention) String() string {
	if m.First == 0 {
		return m.Path
	}
	return m.Path + ":" + strconv.Itoa(m.First) + "-" + strconv.Itoa(m.Last)
}

// Of returns the mention of a path.
func Of(path string) string {
	quoted := strconv.Quote(path)
	if quoted[1:len(quoted)-1] != path || strings.ContainsFunc(path, unicode.IsSpace) || strings.HasPrefix(path, "'") {
		return "@" + quoted
	}
	return "@" + path
}

var (
	// written is an @ that starts a word, and then a path: in either kind of quotes, or with its spaces escaped.
	written = regexp.MustCompile(`(?:^|[\s(\[])@(?:("(?:[^"\\\n]|\\.)*")|'([^'\n]*)'|((?:\\ |\S)+))`)
	// lines ends a path, as in a.go:10-20 and a.go#L10-L20.
	lines = regexp.MustCompile(`(?::|#L)([1-9]\d{0,8})(?:[-:]L?([1-9]\d{0,8}))?$`)
)

// In returns the mentions in a message. Exists says whether a path is there, which decides
// if what ends a word is part of the name, punctuation or a range of lines.
// Those that name nothing are returned too.
func In(message string, exists func(path string) bool) (all []Mention) {
	for _, match := range written.FindAllStringSubmatch(message, -1) {
		quoted, _ := strconv.Unquote(match[1]) // empty, if it is not of that kind
		word := quoted + match[2] + strings.ReplaceAll(match[3], `\ `, " ")
		if word != "" {
			all = append(all, read(word, exists))
		}
	}
	return all
}

func read(word string, exists func(string) bool) Mention {
	if exists(word) {
		return Mention{Path: word}
	}
	word = strings.TrimSuffix(strings.TrimRight(word, `.,;:!?)]"'`), "'s")
	match := lines.FindStringSubmatch(word)
	if match == nil || exists(word) {
		return Mention{Path: word}
	}
	first, _ := strconv.Atoi(match[1]) // they are a few digits
	last, _ := strconv.Atoi(match[2])
	return Mention{Path: strings.TrimSuffix(word, match[0]), First: first, Last: max(first, last)}
}

// Abs returns the path that a mention in a folder stands for. "~/" is the home folder.
func Abs(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// IsMedia reports whether a name is that of an image or a PDF.
func IsMedia(path string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf":
		return true
	}
	return false
}
