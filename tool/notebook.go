package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// A Jupyter notebook is shown as the JSON that it is, so that edit can match what
// read gave. Only its images and other base64 are left out, for this marker.
const base64Marker = "[base64 left out]"

func isNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// hideBase64 puts the marker in place of each long run of base64. It splits no secret.
func hideBase64(text string, secrets []string) string {
	const shortestRun = 200
	var out strings.Builder
	done := 0
	for start := 0; start < len(text); start++ {
		end := start + base64Length(text[start:])
		if end-start >= shortestRun && hasBothCases(text[start:end]) {
			start, end = redact.Widen(secrets, text, start, end)
			out.WriteString(text[done:max(start, done)] + base64Marker)
			done = end
		}
		start = end
	}
	return out.String() + text[done:]
}

// isBase64Line reports whether a line is one of a list of strings that base64 was wrapped into.
func isBase64Line(line string) bool {
	const shortestLine = 60
	text, wrapped := strings.CutSuffix(strings.TrimSpace(line), `\n",`)
	text, quoted := strings.CutPrefix(text, `"`)
	isWholeGroups := len(text) >= shortestLine && len(text)%4 == 0
	return wrapped && quoted && isWholeGroups && base64Length(text) == len(text) && hasBothCases(text)
}

// base64Length returns how much of the start of a JSON string's text could be base64.
// Escaped line breaks and slashes count, except at the start.
func base64Length(text string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '+', c == '/', c == '=':
		case i > 0 && (strings.HasPrefix(text[i:], `\n`) || strings.HasPrefix(text[i:], `\/`)):
			i++
		default:
			return i
		}
	}
	return len(text)
}

// hasBothCases tells base64 from a rule of equals signs, a number or a gene.
func hasBothCases(text string) bool {
	text = strings.ReplaceAll(text, `\n`, "")
	return strings.ContainsFunc(text, unicode.IsUpper) && strings.ContainsFunc(text, unicode.IsLower)
}

// checkNotebook refuses a change that would lose what read left out, or that would
// keep a notebook from opening.
func checkNotebook(before, after string) error {
	if strings.Count(after, base64Marker) > strings.Count(before, base64Marker) {
		return fmt.Errorf("%s stands for data that you were not shown, and writing it would destroy that data; edit only the text around it", base64Marker)
	}
	if json.Valid([]byte(before)) && !json.Valid([]byte(after)) {
		return errors.New(`the notebook would no longer be valid JSON; each line of a cell is a JSON string, with \" for a quote and \n at its end`)
	}
	return nil
}
