package redact

import (
	"regexp"
	"strings"
	"sync"
)

// Marker stands where a secret was that has no name. The others stand as
// "[redacted secret: NAME]".
const Marker = markerStart + "]"

const (
	markerStart = "[redacted secret"
	maxName     = 64
)

var markerPattern = lazyRegexp(regexp.QuoteMeta(markerStart) + `(: [\w .-]+)?\]`)

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// markerFor returns the marker with as much of a name as [Markers] would know again.
func markerFor(name string) string {
	name = strings.Map(func(c rune) rune {
		if c < 128 && (isWordByte(byte(c)) || strings.ContainsRune(" .-", c)) {
			return c
		}
		return -1
	}, name)
	if name == "" {
		return Marker
	}
	return markerStart + ": " + name[:min(len(name), maxName)] + "]"
}

// Markers returns each marker in text, in order.
func Markers(text string) []string {
	if !strings.Contains(text, markerStart) {
		return nil
	}
	return markerPattern().FindAllString(text, -1)
}

// Matches reports whether redacting text could have given redacted: that is,
// whether they are equal but for a word in place of some markers.
func Matches(redacted, text string) bool {
	if redacted == text || !strings.Contains(redacted, markerStart) {
		return redacted == text
	}
	parts := markerPattern().Split(redacted, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	pattern := strings.Join(parts, `(\S+|`+markerPattern().String()+`)`)
	matched, _ := regexp.MatchString(`\A`+pattern+`\z`, text) // too large to compile is no match
	return matched
}
