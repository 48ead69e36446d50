package secrets

import (
	"iter"
	"strings"
)

// registry matches what an .npmrc puts before the name of one registry's setting.
var registry = lazyRegexp(`^[#; \t]*//[^\s=]*:`)

// assignments yields the variables of a .env file. A loader wants each one's
// meaning and stops at a bad line. Redaction wants every spelling that could be
// printed, so a value may come several times, and so do those commented out.
func assignments(text string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\$`, `$`, `\\`, `\`)
		for text != "" {
			start := text[len(registry().FindString(text)):]
			var line string
			line, text, _ = strings.Cut(start, "\n")
			at := strings.IndexAny(line, "=:")
			if at < 0 {
				continue
			}
			// This drops "export" and "#".
			left := strings.Fields(strings.TrimLeft(line[:at], "#; \t"))
			if len(left) == 0 || len(left) > 1 && !oneOf(left[0], "export set declare readonly") {
				continue
			}
			value := strings.TrimSpace(line[at+1:])
			spellings := []string{value}
			if strings.IndexAny(value, "\"'`") == 0 {
				// Later lines are still read as assignments, in case this quote was never closed.
				inside := quoted(strings.TrimLeft(start[at+1:], " \t"))
				spellings = []string{inside, unescape.Replace(inside)}
				if first, _, ok := strings.Cut(inside, "\n"); ok {
					spellings = append(spellings, first)
				}
			} else if i := strings.Index(strings.ReplaceAll(line[at+1:], "\t", " "), " #"); i >= 0 {
				spellings[0] = strings.TrimSpace(line[at+1:][:i])
			}
			for _, spelling := range spellings {
				if !yield(left[len(left)-1], spelling) {
					return
				}
			}
		}
	}
}

// quoted returns what lies between the quote that begins text and its partner
// or, if it has none, the end of the line.
func quoted(text string) string {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return text[1:i]
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	line, _, _ := strings.Cut(text[1:], "\n")
	return line
}
