package pdf

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A font turns the codes in a string into text, and says how wide each is drawn.
type font struct {
	// codeBytes is 1, or 2 for a font whose codes number its glyphs.
	codeBytes int
	// letters has the text of the codes that the font gives one for.
	letters map[int]string
	// base has the letters of the codes from 128 on, which are otherwise Latin-1.
	base []rune
	// Widths are in thousandths of the font's size.
	widths     map[int]float64
	usualWidth float64
}

const (
	windowsLetters = "€•‚ƒ„…†‡ˆ‰Š‹Œ•Ž••‘’“”•–—˜™š›œ•žŸ"
	macLetters     = "ÄÅÇÉÑÖÜáàâäãåçéèêëíìîïñóòôöõúùûü†°¢£§•¶ß®©™´¨≠ÆØ∞±≤≥¥µ∂∑∏π∫ªºΩæø" +
		"¿¡¬√ƒ≈∆«»… ÀÃÕŒœ–—“”‘’÷◊ÿŸ⁄€‹›ﬁﬂ‡·‚„‰ÂÊÁËÈÍÎÏÌÓÔ ÒÚÛÙıˆ˜¯˘˙˚¸˝˛ˇ"
	// glyphNames has the commonest names of glyphs, each followed by its letter.
	glyphNames = ` exclam ! quotedbl " numbersign # dollar $ percent % ampersand & quotesingle ' parenleft ( parenright )` +
		` asterisk * plus + comma , hyphen - period . slash / zero 0 one 1 two 2 three 3 four 4 five 5 six 6 seven 7` +
		` eight 8 nine 9 colon : semicolon ; less < equal = greater > question ? at @ bracketleft [ backslash \` +
		` bracketright ] underscore _ braceleft { bar | braceright } quoteleft ‘ quoteright ’ quotedblleft “` +
		` quotedblright ” endash – emdash — bullet • minus − Euro € sterling £ yen ¥ ff ff fi fi fl fl ffi ffi ffl ffl` +
		` germandbls ß adieresis ä odieresis ö udieresis ü Adieresis Ä Odieresis Ö Udieresis Ü eacute é egrave è` +
		` agrave à ccedilla ç ntilde ñ `
	// maxCode is the highest code of two bytes.
	maxCode = 0xffff
)

// font returns the font that a value describes or refers to.
func (d *document) font(value any) *font {
	id, isShared := value.(reference)
	if isShared && d.fonts[id] != nil {
		return d.fonts[id]
	}
	d.room -= 8 * stepCost
	about := get[dict](d, value)
	f := &font{codeBytes: 1, letters: map[int]string{}, base: []rune(windowsLetters), widths: map[int]float64{}, usualWidth: 500}
	if parts := d.listOf(about["DescendantFonts"]); len(parts) > 0 {
		f.codeBytes = 2
		d.readGlyphWidths(f, get[dict](d, parts[0]))
	}
	for i, width := range get[[]any](d, about["Widths"]) {
		f.widths[int(get[float64](d, about["FirstChar"]))+i] = get[float64](d, width)
		d.room -= stepCost
	}
	d.readEncoding(f, about["Encoding"])
	d.readUnicodeMap(f, d.unpack(get[dict](d, about["ToUnicode"])))
	if isShared {
		d.fonts[id] = f
	}
	return f
}

// readGlyphWidths reads a list of "first [width width ...]" and "first last width".
func (d *document) readGlyphWidths(f *font, about dict) {
	f.usualWidth = cmp.Or(get[float64](d, about["DW"]), 1000)
	for list := get[[]any](d, about["W"]); len(list) >= 2 && d.room > 0; list = list[2:] {
		first := int(get[float64](d, list[0]))
		widths := get[[]any](d, list[1])
		for i, width := range widths {
			f.widths[(first+i)&maxCode] = get[float64](d, width)
		}
		d.room -= (len(widths) + 1) * stepCost
		if widths == nil && len(list) >= 3 {
			for code := max(first, 0); code <= min(int(get[float64](d, list[1])), maxCode); code++ {
				f.widths[code] = get[float64](d, list[2])
				d.room -= stepCost
			}
			list = list[1:]
		}
	}
}

// readEncoding reads the name of an encoding, or a list of how the font differs from one.
func (d *document) readEncoding(f *font, encoding any) {
	custom := get[dict](d, encoding)
	if cmp.Or(get[name](d, encoding), get[name](d, custom["BaseEncoding"])) == "MacRomanEncoding" {
		f.base = []rune(macLetters)
	}
	code := 0
	for _, item := range get[[]any](d, custom["Differences"]) {
		glyph, isName := item.(name)
		d.room -= len(glyph) + stepCost
		if !isName {
			code = int(get[float64](d, item))
			continue
		}
		if letter := letterNamed(string(glyph)); letter != "" {
			f.letters[code] = letter
		}
		code++
	}
}

// letterNamed returns the text of a glyph, or "" if its name is not known.
func letterNamed(glyph string) string {
	if digits, found := strings.CutPrefix(glyph, "uni"); found {
		if code, err := strconv.ParseUint(digits, 16, 16); err == nil {
			return string(rune(code))
		}
	}
	switch {
	case len(glyph) == 1:
		return glyph
	case glyph == "space":
		return " "
	}
	_, after, _ := strings.Cut(glyphNames, " "+glyph+" ")
	letter, _, _ := strings.Cut(after, " ")
	return letter
}

// readUnicodeMap reads the sections of a CMap that give the text of codes.
func (d *document) readUnicodeMap(f *font, data []byte) {
	s := scanner{rest: data, memory: maxOperandMemory}
	for value, ok := s.next(); ok; value, ok = s.next() {
		switch value {
		case keyword("beginbfchar"):
			for list := s.listUpTo("endbfchar"); len(list) >= 2; list = list[2:] {
				code := codeIn(list[0])
				d.readRange(f, code, code, list[1])
			}
		case keyword("beginbfrange"):
			for list := s.listUpTo("endbfrange"); len(list) >= 3; list = list[3:] {
				d.readRange(f, codeIn(list[0]), codeIn(list[1]), list[2])
			}
		}
	}
}

// readRange gives text to a range of codes. Target is a text for each, or that of the first.
func (d *document) readRange(f *font, first, last int, target any) {
	each := get[[]any](d, target)
	for i := 0; first+i <= last && d.room > 0; i++ {
		letter := fromUTF16(get[string](d, target), i)
		if i < len(each) {
			letter = fromUTF16(get[string](d, each[i]), 0)
		}
		f.letters[first+i] = letter
		d.room -= len(letter) + stepCost
	}
}

// codeIn returns the code that a value holds. It follows no reference, since a CMap has none.
func codeIn(value any) int {
	code, _ := value.(string)
	return codeOf(code)
}

func codeOf(code string) (n int) {
	for i := range len(code) {
		n = (n<<8 | int(code[i])) & maxCode
	}
	return n
}

// fromUTF16 decodes text, with its last unit raised by offset.
func fromUTF16(text string, offset int) string {
	var units []uint16
	for ; len(text) >= 2; text = text[2:] {
		units = append(units, uint16(codeOf(text[:2])))
	}
	if len(units) > 0 {
		units[len(units)-1] += uint16(offset)
	}
	return string(utf16.Decode(units))
}

// letter returns the text of a code, which is U+FFFD if the font does not tell.
func (f *font) letter(code int) string {
	if letter, ok := f.letters[code]; ok {
		return letter
	}
	switch {
	case f.codeBytes > 1 || code < ' ':
		return string(utf8.RuneError)
	case code >= 128 && code-128 < len(f.base):
		return string(f.base[code-128])
	}
	return string(rune(code))
}
