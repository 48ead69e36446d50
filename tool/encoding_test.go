//go:build unix

package tool_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

func TestAFileInAnotherEncodingIsNotDamaged(t *testing.T) {
	const western = "# caf\xe9\nyear = 1\n"
	const japanese = "\x95\x5c\n" // 表, whose second byte is a backslash
	overwrite := func(content string) object { return object{"path": "f", "content": content, "overwrite": true} }
	for _, c := range []struct {
		text, tool string
		args       object
		says       string
	}{
		{western, "edit", edits("f", "year", "año"), "two encodings"},
		{western, "edit", edits("f", "caf\ufffd", "tea"), "not UTF-8"},
		{western, "write", overwrite("# caf\ufffd\nyear = 2\n"), "iconv"},
		{western, "write", overwrite("# café\n"), "change its encoding"},
		{japanese, "edit", edits("f", `\`, "/"), "second half of a character"},
		{`a\b ` + japanese, "edit", replaceAll("f", `\`, "/"), "second half of a character"},
		{"\xff\xfea\x00\x00\xd8", "write", overwrite("a"), "valid UTF-16"},
		{"\xff\xfeAN\x00", "edit", edits("f", "A", "BB"), "binary"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "write", overwrite("b"), "change its encoding"},
	} {
		f := newFolder(t, "f", c.text)
		failsWith(t, f.failure(c.tool, c.args), c.says)
		equal(t, f.get("f"), c.text)
	}
}

// A change either is refused, or leaves the file in its encoding with the text that was meant.
func TestAnyChangeInAnyEncoding(t *testing.T) {
	for name, c := range map[string]struct {
		encoding encoding.Encoding
		letters  string // in the sets of several bytes, some end in one that is also ASCII
	}{
		"Windows-1252": {charmap.Windows1252, "éñ€"},
		"Shift-JIS":    {japanese.ShiftJIS, "表ソアヂｱ日"},
		"EUC-JP":       {japanese.EUCJP, "表日"},
		"GBK":          {simplifiedchinese.GBK, "乗丄乤中"},
		"GB18030":      {simplifiedchinese.GB18030, "乗ñ😀"},
		"Big5":         {traditionalchinese.Big5, "功許中"},
		"UTF-16LE":     {unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM), "é表😀"},
		"UTF-16BE":     {unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM), "é表😀"},
	} {
		t.Run(name, func(t *testing.T) {
			const ascii = "Aa\\019 \n"
			random := rand.New(rand.NewPCG(1, 2))
			draw := func(from string, n int) (text string) {
				letters := []rune(from)
				for range n {
					text += string(letters[random.IntN(len(letters))])
				}
				return text
			}
			encode := func(text string) string {
				stored, err := c.encoding.NewEncoder().String(text)
				noError(t, err)
				return stored
			}
			f := newFolder(t)
			made := 0
			for range 300 {
				text := draw(c.letters, 1) + " " + draw(ascii+c.letters, 12) + "\nend\n"
				stored := encode(text)
				if utf8.ValidString(stored) {
					continue // nothing can tell it from UTF-8
				}
				f.put("f", stored)
				f.call("edit", edits("f", "\nend", "\nfin")) // what is safe is not refused
				equal(t, f.get("f"), encode(strings.Replace(text, "\nend", "\nfin", 1)))

				f.put("f", stored)
				oldText := draw(ascii+ascii+c.letters, 1)
				newText := draw(ascii+ascii+c.letters, random.IntN(3))
				tool, args := "edit", replaceAll("f", oldText, newText)
				if random.IntN(4) == 0 {
					shown, _, _ := strings.Cut(f.call("read", object{"path": "f"}).Text, "[Bytes")
					tool, args = "write", object{"path": "f", "content": strings.ReplaceAll(shown, oldText, newText), "overwrite": true}
				}
				want := stored
				if f.failure(tool, args) == nil {
					want = encode(strings.ReplaceAll(text, oldText, newText))
					made++
				}
				equal(t, f.get("f"), want)
			}
			if made < 20 {
				t.Errorf("only %d changes were made", made)
			}
		})
	}
}
