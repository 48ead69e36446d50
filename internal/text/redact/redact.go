// Package redact keeps secrets out of text and JSON: values that it is given and,
// if asked to, keys that it knows by their shapes.
package redact

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
)

// MinLength is the length of the shortest value that is hidden wherever it appears.
// Shorter ones would match ordinary text.
const MinLength = 8

// A Secret is a value to hide.
type Secret struct {
	Value string
	// Name goes in the marker: a variable's, or else a kind such as "password".
	Name string
	// Label is what the value follows where it is a secret for certain, as in
	// LABEL=value. In lower case, it stands for any case. A value that is too short,
	// or is a word, is hidden only there and as the password of a URL.
	Label string
	// IsWord, if set, reports whether the value is also an ordinary word. It is
	// called only when the value is met without its label.
	IsWord func() bool
}

// A Set says what to hide. The zero Set hides nothing.
type Set struct {
	markers  map[string]string // of the values that are hidden everywhere
	values   *index            // those values
	encoded  *index            // the same, as they appear inside a JSON string
	labelled []Secret          // the other secrets

	spellings []string        // of all values, sorted
	longest   int             // of the spellings
	own       map[string]bool // the markers of all secrets

	// inKey is nil unless keys are hidden by their shapes too.
	inKey func(base64 string) bool
}

// New returns the set of the given values, and nothing else.
func New(values ...string) Set {
	var secrets []Secret
	for _, value := range values {
		if len(value) >= MinLength {
			secrets = append(secrets, Secret{Value: value})
		}
	}
	return newSet(secrets)
}

// WithKeys returns a set that hides, besides the secrets, private keys and keys of
// well-known shapes. InKey is asked whether a run of base64 is part of a private
// key, where the text around it does not say.
func WithKeys(secrets []Secret, inKey func(base64 string) bool) Set {
	s := newSet(secrets)
	s.inKey = inKey
	return s
}

func newSet(secrets []Secret) Set {
	s := Set{markers: map[string]string{}, own: map[string]bool{Marker: true}}
	named := slices.DeleteFunc(slices.Clone(secrets), func(secret Secret) bool { return secret.Name == "" })
	unnamed := slices.DeleteFunc(slices.Clone(secrets), func(secret Secret) bool { return secret.Name != "" })
	for _, secret := range slices.Concat(named, unnamed) {
		if secret.Value != "" && !isPlaceholder(secret.Value) {
			s.add(secret)
		}
	}
	slices.Sort(s.spellings)
	values := slices.Sorted(maps.Keys(s.markers))
	var encoded []string
	for _, value := range values {
		encoded = append(encoded, escape(value))
	}
	s.values = newIndex(values)
	s.encoded = newIndex(encoded)
	return s
}

// add gives a value that comes twice the first of its names.
func (s *Set) add(secret Secret) {
	secret.Name = cmp.Or(secret.Name, kindOf(secret.Value))
	marker := markerFor(secret.Name)
	s.own[marker] = true
	// The escaped form occurs in text that is itself JSON, such as tool arguments.
	escaped := escape(secret.Value)
	s.spellings = append(s.spellings, secret.Value, escaped)
	s.longest = max(s.longest, len(escaped))
	if len(secret.Value) < MinLength || secret.IsWord != nil {
		s.labelled = append(s.labelled, secret)
	} else if s.markers[secret.Value] == "" {
		s.markers[secret.Value] = marker
		s.markers[escaped] = marker
	}
}

// isPlaceholder knows the words that people export as the key of a server that needs
// none. They are public, and occur in ordinary text and in the names of models.
func isPlaceholder(value string) bool {
	switch punctuation.Replace(strings.TrimPrefix(strings.ToLower(value), "sk-")) {
	case "lmstudio", "llamacpp", "ollama", "anything", "whatever", "placeholder", "dummy", "dummykey", "notneeded", "notused", "notrequired", "nokeyrequired":
		return true
	}
	return false
}

var punctuation = strings.NewReplacer("-", "", "_", "", ".", "")

// Text replaces every secret in text. Doing so twice changes nothing more.
func (s Set) Text(text string) string { return s.Part(text, 0, len(text)) }

// Part returns text[from:to] as it stands in the whole text redacted, so that it has no piece of a secret.
func (s Set) Part(text string, from, to int) string { return replace(text, s.find(text), from, to) }

// Mask returns text with the byte 0xFF for each of a secret's. No UTF-8 matches there, and offsets stay as they were.
func (s Set) Mask(text string) string {
	spans := s.find(text)
	for i, hidden := range spans {
		spans[i].marker = strings.Repeat("\xff", hidden.to-hidden.from)
	}
	return replace(text, spans, 0, len(text))
}

// A span is where a secret lies in a text, and what takes its place.
type span struct {
	from, to int
	marker   string
}

// find returns the spans of text to hide, in order and apart.
func (s Set) find(text string) []span {
	var spans []span
	for _, value := range candidates(s.values, text) {
		for at := range Occurrences(text, value) {
			spans = append(spans, span{at, at + len(value), s.markers[value]})
		}
	}
	spans = append(spans, s.findLabelled(text)...)
	if s.inKey != nil {
		spans = slices.Concat(spans, findKeys(text), s.findKeyParts(text))
	}
	spans = slices.DeleteFunc(spans, func(found span) bool { return s.inMarker(text, found) })
	return merge(spans)
}

// inMarker reports whether a span lies in a marker that the set could have put there.
func (s Set) inMarker(text string, found span) bool {
	const reach = len(Marker) + len(": ") + maxName
	window := text[max(0, found.to-reach):found.to]
	open := strings.LastIndexByte(window, '[')
	if open < 0 {
		return false
	}
	from := found.to - len(window) + open
	rest := text[from:min(len(text), from+reach)]
	marker := rest[:strings.IndexByte(rest, ']')+1]
	return from <= found.from && found.to <= from+len(marker) && (s.own[marker] || isKindMarker(marker))
}

// merge sorts spans, and joins those that overlap. Of two that are the same, the first gives the marker.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	var merged []span
	for _, next := range spans {
		last := len(merged) - 1
		if last >= 0 && next.from < merged[last].to {
			merged[last].to = max(merged[last].to, next.to)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// replace returns text[from:to], with a marker for each span that reaches into it.
func replace(text string, spans []span, from, to int) string {
	var out strings.Builder
	for _, hidden := range spans {
		if from < to && hidden.to > from && hidden.from < to {
			out.WriteString(text[from:max(from, hidden.from)])
			out.WriteString(hidden.marker)
			from = min(hidden.to, to)
		}
	}
	if out.Len() == 0 {
		return text[from:to]
	}
	out.WriteString(text[from:to])
	return out.String()
}

// Occurrences yields each offset of value in text, even of those that overlap.
func Occurrences(text, value string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			i := strings.Index(text[from:], value)
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + 1
		}
	}
}
