package tool

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/search"
)

// This file keeps a change from damaging a file that is neither UTF-8 nor UTF-16.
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
