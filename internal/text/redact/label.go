package redact

import "strings"

// lookBehind is how far before a value its label may begin.
const lookBehind = 200

// findLabelled returns the spans of the secrets that are short or may be words, which are
// hidden where a label or a URL shows what they are.
func (s Set) findLabelled(text string) (spans []span) {
	var bare []span // they come last, so that a label chooses among the names of one value
	for _, secret := range s.labelled {
		for from := range Occurrences(text, secret.Value) {
			found := span{from, from + len(secret.Value), markerFor(secret.Name)}
			switch {
			case IsURLPassword(text, found.from, found.to), follows(text, found, secret.Label):
				spans = append(spans, found)
			case len(secret.Value) >= MinLength && !s.isLabelled(text, found) && !secret.IsWord():
				bare = append(bare, found)
			}
		}
	}
	return append(spans, bare...)
}

// isLabelled reports whether a span follows the label of any secret with that value.
func (s Set) isLabelled(text string, found span) bool {
	for _, secret := range s.labelled {
		if secret.Value == text[found.from:found.to] && follows(text, found, secret.Label) {
			return true
		}
	}
	return false
}

// follows reports whether a span is a whole word that comes straight after a label.
func follows(text string, found span, label string) bool {
	if label == "" || found.to < len(text) && isWordByte(text[found.to]) {
		return false
	}
	before := LabelBefore(text, found.from)
	if label == strings.ToLower(label) {
		before = strings.ToLower(before)
	}
	return strings.HasSuffix(before, label)
}

// LabelBefore returns the name that a value at this offset is given to, or "". It knows
// such forms as NAME=v, "NAME": "v", ${NAME:-v}, getenv("NAME", "v") and name: NAME, value: v.
func LabelBefore(text string, offset int) string {
	const joiners = " \t\"'`\\=:,>]"
	before := text[max(0, offset-lookBehind):offset]
	if strings.HasSuffix(before, ":-") {
		before = strings.TrimSuffix(before, "-")
	}
	name := strings.TrimRight(before, joiners)
	if name == before {
		return ""
	}
	if rest, ok := strings.CutSuffix(name, "value"); ok {
		name = strings.TrimRight(rest, joiners+"\r\n")
	}
	start, _ := nameBytes.runAround(name, len(name))
	return name[start:]
}

// IsURLPassword reports whether text[from:to] stands as in user:password@host. It
// asks for no scheme, since some drivers take none.
func IsURLPassword(text string, from, to int) bool {
	return strings.HasSuffix(text[:from], ":") && strings.HasPrefix(text[to:], "@")
}
