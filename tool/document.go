package tool

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/astralis-go/astralis/internal/text/search"
	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
)

// A document is a file's text, apart from what a model can't see and so must not
// have to repeat: its byte order mark, its encoding and its line endings.
type document struct {
	info  fs.FileInfo       // nil if there is no file yet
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
	edit       int // the index of the one that asked for it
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

// What follows keeps a change from damaging a file that is neither UTF-8 nor UTF-16.
// Which encoding it has is not guessed. ASCII is the same in nearly all of them, so
// ASCII may replace ASCII, and nothing else is changed.

const encodingAdvice = "Change only ASCII, with edit; or use a program that is told the encoding, such as iconv, and leave the file in that encoding"

// hasOtherEncoding reports whether the file is text that can't be stored again from what read shows.
func (d *document) hasOtherEncoding() bool {
	if search.IsBinary(d.text) {
		return d.utf16 != nil || d.isBrokenUTF16() // UTF-32 starts as UTF-16 does
	}
	return !utf8.ValidString(d.text)
}

// isBrokenUTF16 reports whether the file has the byte order mark of UTF-16, and did not decode as that.
func (d *document) isBrokenUTF16() bool {
	return strings.HasPrefix(d.text, "\xff\xfe") || strings.HasPrefix(d.text, "\xfe\xff")
}

var errRewriteEncoding = errors.New("it is not UTF-8 or valid UTF-16, so writing it whole would change its encoding, " +
	"and lose what read shows as \ufffd. " + encodingAdvice)

// checkASCII refuses an edit that a file in another encoding can't take. Its error completes "oldText ...".
func checkASCII(e oneEdit) error {
	switch {
	case !isASCII(e.OldText):
		return errors.New("is not ASCII, and can't be matched, since the file is not UTF-8 (\ufffd stands for bytes that you were not shown). " + encodingAdvice)
	case !isASCII(e.NewText):
		return errors.New("would be replaced by text that is not ASCII, and the file is not UTF-8, so it would have two encodings. " + encodingAdvice)
	}
	return nil
}

// maySplitCharacter reports whether the ASCII byte at an offset could be the rest of a
// character. In Shift-JIS, GBK and Big5 that is any from "@" on, and in GB18030 a digit too.
func maySplitCharacter(text string, offset int) bool {
	c := text[offset]
	return offset > 0 && text[offset-1] >= utf8.RuneSelf && (c >= '@' || '0' <= c && c <= '9')
}
