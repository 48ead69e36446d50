package search

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

// A needle is a text to look for, by way of its two rarest bytes.
type needle struct {
	text         []byte
	mask         []byte // 0x20 for each letter whose case does not matter
	rarest, next int    // indexes in text
}

// common lists bytes from the most to the least frequent in source code and prose.
const common = " e\ttr\nanios,0c.l)(dup/fm=x1g\"h_v2:b{}yAS6TE34R8CIOwkM5PLDNVF*-97B[]U"

// scarce is the place in common from which a byte is best looked for alone.
const scarce = 42

func rarity(c byte) int {
	if i := strings.IndexByte(common, c); i >= 0 {
		return i
	}
	return len(common)
}

// newNeedle returns the needle for a text. With fold, the case of ASCII letters does not matter.
func newNeedle(text string, fold bool) needle {
	n := needle{text: []byte(text), mask: make([]byte, len(text))}
	for i, c := range n.text {
		if lower := c | 0x20; fold && 'a' <= lower && lower <= 'z' {
			n.text[i], n.mask[i] = lower, 0x20
		}
		if rarity(n.text[i]) > rarity(n.text[n.rarest]) {
			n.rarest, n.next = i, n.rarest
		} else if n.next == n.rarest || rarity(n.text[i]) > rarity(n.text[n.next]) {
			n.next = i
		}
	}
	return n
}

// find returns the needle's first offset in text at or after from, or len(text).
func (n *needle) find(text []byte, from int) int {
	last := len(text) - len(n.text)
	alone := n.mask[n.rarest] == 0 && rarity(n.text[n.rarest]) >= scarce
	for start, misses := from, 0; from <= last; from++ {
		// One byte is found fastest, until this text proves to be full of it.
		misses++
		if alone && misses < 8+(from-start)/128 {
			skip := bytes.IndexByte(text[from+n.rarest:], n.text[n.rarest])
			if skip < 0 {
				break
			}
			from += skip
		} else {
			from += n.skipToPair(text[from:])
		}
		if from <= last && n.starts(text[from:]) {
			return from
		}
	}
	return len(text)
}

// skipToPair returns an offset before which the two rarest bytes are nowhere both
// in place. It tests eight offsets in each word.
func (n *needle) skipToPair(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	wantA, maskA := ones*uint64(n.text[n.rarest]), ones*uint64(n.mask[n.rarest])
	wantB, maskB := ones*uint64(n.text[n.next]), ones*uint64(n.mask[n.next])
	hits := func(a, b []byte) uint64 {
		differ := (binary.LittleEndian.Uint64(a) | maskA ^ wantA) | (binary.LittleEndian.Uint64(b) | maskB ^ wantB)
		return (differ - ones) &^ differ & highs
	}
	size := len(text) - max(n.rarest, n.next)
	a, b := text[n.rarest:][:size], text[n.next:][:size]
	i := 0
	for ; i+32 <= size; i += 32 {
		a, b := a[i:i+32:i+32], b[i:i+32:i+32]
		if hits(a, b)|hits(a[8:], b[8:])|hits(a[16:], b[16:])|hits(a[24:], b[24:]) != 0 {
			break
		}
	}
	for ; i+8 <= size; i += 8 {
		if found := hits(a[i:], b[i:]); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// starts reports whether text, which is at least as long as the needle, begins with it.
func (n *needle) starts(text []byte) bool {
	for i, c := range n.text {
		if text[i]|n.mask[i] != c {
			return false
		}
	}
	return true
}
