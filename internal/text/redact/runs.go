package redact

import (
	"iter"
	"strings"
)

// A class is a set of bytes.
type class [256]bool

var (
	alphanumeric = lettersDigitsAnd("")
	nameBytes    = lettersDigitsAnd("_-.")
	// keyBytes are those of any key, and base64Bytes those of base64 in a quoted string.
	keyBytes    = lettersDigitsAnd(`_-.~+/=\`)
	base64Bytes = lettersDigitsAnd(`+/=\`)
)

func lettersDigitsAnd(others string) *class {
	var c class
	for _, b := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789" + others) {
		c[b] = true
	}
	return &c
}

func isWordByte(b byte) bool { return alphanumeric[b] || b == '_' }

// runAround returns the bounds of the bytes of the class on either side of an offset.
func (c *class) runAround(text string, offset int) (from, to int) {
	from, to = offset, offset
	for from > 0 && c[text[from-1]] {
		from--
	}
	for to < len(text) && c[text[to]] {
		to++
	}
	return from, to
}

// runs yields the bounds of each run of at least n bytes of the class. It passes
// over most of a text that has few.
func (c *class) runs(text string, n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for at := n - 1; at < len(text); at += n {
			if !c[text[at]] {
				continue
			}
			from, to := c.runAround(text, at)
			if to-from >= n && !yield(from, to) {
				return
			}
			at = to
		}
	}
}

// base64Runs yields the bounds of each run of at least n bytes of base64. An
// escaped line break ends a run, and the plus sign of a diff is no part of one.
func base64Runs(text string, n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from, end := range base64Bytes.runs(text, n) {
			for from < end {
				length, gap := firstBase64(text[from:end])
				to := from + length
				startsLine := from == 0 || text[from-1] == '\n'
				if startsLine && text[from] == '+' && length%2 == 1 {
					from++
				}
				if to-from >= n && !yield(from, to) {
					return
				}
				from = to + gap
			}
		}
	}
}

// firstBase64 returns the length of the base64 that starts a run of base64Bytes,
// and that of the escape which ends it, if one does.
func firstBase64(run string) (length, gap int) {
	for i := 0; i < len(run); i++ {
		if i > 0 && run[i-1] == '=' && run[i] != '=' && run[i] != '\\' {
			return i, 0
		}
		if run[i] != '\\' {
			continue
		}
		escaped := strings.TrimLeft(run[i:], `\`)
		backslashes := len(run) - i - len(escaped)
		if !strings.HasPrefix(escaped, "/") && !strings.HasPrefix(escaped, "u00") { // as some encoders write "+" and "="
			return i, backslashes + min(len(escaped), 1)
		}
		i += backslashes
	}
	return len(run), 0
}

// upperCase and lowerCase are 1 for each such letter.
var upperCase, lowerCase = lettersFrom('A'), lettersFrom('a')

func lettersFrom(first int) (table [256]uint8) {
	for i := range 26 {
		table[first+i] = 1
	}
	return table
}

// looksRandom tells base64 from a name, a path, or a number in hex.
func looksRandom(run string) bool {
	var upper, lower int
	for i := range len(run) { // with no branch, which random text would keep mispredicting
		upper += int(upperCase[run[i]])
		lower += int(lowerCase[run[i]])
	}
	return upper > 0 && lower > 0 && lower*10 <= len(run)*7
}
