package secrets

import (
	"strings"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// registry matches what an .npmrc puts before the name of one registry's setting.
var registry = lazyRegexp(`^[#; \t]*//[^\s=]*:`)

var unescaper = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\$`, `$`, `\\`, `\`)

// inAssignments returns the secrets among the variables of a .env file. A loader wants
// each one's meaning, and stops at a bad line. Redaction wants all that could be printed,
// so this reads every line, those commented out and those inside quotes too.
func inAssignments(text string) (found []redact.Secret) {
	for text != "" {
		start := text[len(registry().FindString(text)):]
		var line string
		line, text, _ = strings.Cut(start, "\n")
		at := strings.IndexAny(line, "=:")
		if at < 0 {
			continue
		}
		left := strings.Fields(strings.TrimLeft(line[:at], "#; \t"))
		if len(left) == 0 || len(left) > 1 && !oneOf(left[0], "export set declare readonly") {
			continue
		}
		for _, value := range spellings(start[at+1:]) {
			found = append(found, secretsOf(left[len(left)-1], value)...)
		}
	}
	return found
}

// spellings returns each way in which the value at the start of text could be printed.
func spellings(text string) []string {
	line, _, _ := strings.Cut(text, "\n")
	if strings.IndexAny(strings.TrimSpace(line), "\"'`") != 0 {
		if comment := strings.Index(strings.ReplaceAll(line, "\t", " "), " #"); comment >= 0 {
			line = line[:comment]
		}
		return []string{line}
	}
	inside := quoted(strings.TrimLeft(text, " \t"))
	values := []string{inside, unescaper.Replace(inside)}
	if first, _, ok := strings.Cut(inside, "\n"); ok {
		values = append(values, first) // the quote may never have been closed
	}
	return values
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
