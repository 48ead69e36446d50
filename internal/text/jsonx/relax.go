package jsonx

import "bytes"

// Relax returns text with spaces in place of its comments, trailing commas and Markdown
// fences, which people write and JSON forbids. All else keeps its offset and its line.
func Relax(text []byte) []byte {
	out := bytes.Clone(text)
	last := -1  // the offset of the last byte that is neither space nor comment
	comma := -1 // the offset of the last comma that followed a value
	for i := 0; i < len(out); i++ {
		if n := commentLength(out[i:]); n > 0 {
			Blank(out[i : i+n])
			i += n - 1
			continue
		}
		switch out[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			i = stringEnd(out, i)
		case ',':
			if last >= 0 && bytes.IndexByte([]byte("[{,:"), out[last]) < 0 {
				comma = i
			}
		case ']', '}':
			if comma >= 0 && comma == last {
				out[comma] = ' '
			}
		}
		last = i
	}
	return out
}

// commentLength returns the length of the comment that text starts with, or 0.
// One that is never closed runs to the end.
func commentLength(text []byte) int {
	var closer string
	switch {
	case bytes.HasPrefix(text, []byte("//")), bytes.HasPrefix(text, []byte("```")):
		closer = "\n"
	case bytes.HasPrefix(text, []byte("/*")):
		closer = "*/"
	default:
		return 0
	}
	_, after, _ := bytes.Cut(text[2:], []byte(closer))
	return len(text) - len(after)
}

// stringEnd returns the offset of the quote that closes the string at start, or else the last offset.
func stringEnd(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(text) - 1
}

// Blank turns text into spaces, and keeps its line breaks.
func Blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}
