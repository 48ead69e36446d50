package redact

import "strings"

// Widen grows text[from:to] until neither end splits one of the secrets, or what
// may be a key, since only a whole one is sure to be redacted.
func Widen[Text string | []byte](secrets []string, text Text, from, to int) (int, int) {
	for _, cut := range [...]int{from, to} {
		start, end := keyAcross(text, cut)
		from, to = min(from, start), max(to, end)
	}
	for _, secret := range secrets {
		if len(secret) < MinLength {
			continue
		}
		for _, cut := range [...]int{from, to} {
			// Any occurrence within this window crosses the cut.
			start, end := max(0, cut-len(secret)+1), min(len(text), cut+len(secret)-1)
			if i := strings.Index(string(text[start:end]), secret); i >= 0 {
				from, to = min(from, start+i), max(to, start+i+len(secret))
			}
		}
	}
	return from, to
}

// keyAcross returns the bounds of the key, or the line of one, that a cut would
// split. Both are the cut if there is none.
func keyAcross[Text string | []byte](text Text, cut int) (from, to int) {
	const reach = 8 << 10
	start, end := cut, cut
	for start > max(0, cut-reach) && keyBytes[text[start-1]] {
		start--
	}
	for end < min(len(text), cut+reach) && keyBytes[text[end]] {
		end++
	}
	if start == cut || end == cut || end-start < shortestKey {
		return cut, cut
	}
	run := string(text[start:end])
	spans := findKeys(run)
	for from, to := range base64Runs(run, MinKeyPart) {
		if to-from <= 80 && looksRandom(run[from:to]) {
			spans = append(spans, span{from: from, to: to})
		}
	}
	for _, found := range merge(spans) {
		if start+found.from < cut && cut < start+found.to {
			return start + found.from, start + found.to
		}
	}
	return cut, cut
}
