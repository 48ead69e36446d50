package tool

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
)

// A document is a file's text, apart from what a model can't see and so must not
// have to repeat: its byte order mark, its encoding and its line endings.
type document struct {
	info  fs.FileInfo
	mark  string            // a UTF-8 byte order mark, if there is one
	utf16 encoding.Encoding // nil for any other file
	text  string
	at    place // of the call that loaded it
}

const byteOrderMark = "\ufeff"

// decode takes a file for UTF-16 only if encoding its text gives the same bytes again.
func decode(data []byte) *document {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		utf16 := unicode.UTF16(order, unicode.ExpectBOM)
		if text, err := utf16.NewDecoder().Bytes(data); err == nil && len(data) > 0 {
			if again, _ := utf16.NewEncoder().Bytes(text); bytes.Equal(again, data) {
				return &document{utf16: utf16, text: string(text)}
			}
		}
	}
	if text, marked := bytes.CutPrefix(data, []byte(byteOrderMark)); marked {
		return &document{mark: byteOrderMark, text: string(text)}
	}
	return &document{text: string(data)}
}

// encode returns text as this file would store it.
func (d *document) encode(text string) ([]byte, error) {
	if d.utf16 != nil {
		return d.utf16.NewEncoder().Bytes([]byte(text))
	}
	return []byte(d.mark + text), nil
}

// shown returns the whole text as read gives it.
func (d *document) shown() string {
	if !isNotebook(d.at.path) {
		return d.text
	}
	var shown strings.Builder
	lines := lineRange{at: d.at}
	for line := range strings.Lines(d.text) {
		shown.WriteString(lines.withoutBase64(line))
	}
	return shown.String()
}

// unmarked drops a byte order mark that a model has sent, if the file has its own.
func (d *document) unmarked(text string) string {
	if d.mark == "" && d.utf16 == nil {
		return text
	}
	return strings.TrimLeft(text, byteOrderMark)
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// A replacement is stated in offsets of a text that has been through toLF.
type replacement struct {
	start, end int
	text       string
}

// splice makes replacements, which are in order and do not overlap.
func (d *document) splice(replacements ...replacement) string {
	var out strings.Builder
	rest, done := d.text, 0
	// take cuts from rest what lies before an offset, counting CRLF as one byte.
	take := func(offset int) (taken string) {
		size := 0
		for ; done < offset; done++ {
			if strings.HasPrefix(rest[size:], "\r\n") {
				size++
			}
			size++
		}
		taken, rest = rest[:size], rest[size:]
		return taken
	}
	usualEnding := lastEnding(d.text)
	for _, r := range replacements {
		out.WriteString(take(r.start))
		ending := usualEnding
		if strings.Contains(r.text, "\n") { // otherwise, spare the search of what may be one huge line
			ending = firstEnding(rest, usualEnding)
		}
		out.WriteString(keepEndings(take(r.end), r.text, ending))
	}
	return out.String() + rest
}

// keepEndings returns the new text of a passage with the old one's line endings.
// A line that is in both keeps its own, and any other ends like the one before.
func keepEndings(old, text, ending string) string {
	if crlf := strings.Count(old, "\r\n"); crlf == 0 || crlf == strings.Count(old, "\n") {
		return strings.ReplaceAll(text, "\n", ending)
	}
	lines := slices.Collect(strings.Lines(old))
	var out []string
	next := 0
	keepUntil := func(end int) {
		for ; next < end; next++ {
			out = append(out, lines[next])
			ending = firstEnding(lines[next], ending)
		}
	}
	for _, hunk := range unified.Compare(toLF(old), text).Hunks {
		keepUntil(hunk.Old.Start - 1)
		for line := range hunk.Lines() {
			switch line.Sign {
			case unified.Kept:
				keepUntil(next + 1)
			case unified.Removed:
				ending = firstEnding(lines[next], ending)
				next++
			case unified.Added:
				out = append(out, strings.Replace(line.Text, "\n", ending, 1))
			}
		}
	}
	keepUntil(len(lines))
	return strings.Join(out, "")
}

// firstEnding returns the ending of the first line, or otherwise if it has none.
func firstEnding(text, otherwise string) string {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return lastEnding(text[:end+1])
	}
	return otherwise
}

// lastEnding returns the last line ending in a text, or LF.
func lastEnding(text string) string {
	if strings.HasSuffix(text[:strings.LastIndexByte(text, '\n')+1], "\r\n") {
		return "\r\n"
	}
	return "\n"
}
