package redact

import "slices"

// stride is how far apart samples may be, so that one always falls wholly within
// the first MinLength bytes of a secret.
const stride = MinLength - 3

// An index narrows down which of many values a text could hold, in one pass that
// samples four bytes at a time.
type index struct {
	values   []string
	filter   [1 << 12]uint64  // a bit for each sample in bySample, which is quicker to test
	bySample map[uint32][]int // the values whose starts can give it
}

// newIndex returns nil for no values.
func newIndex(values []string) *index {
	if len(values) == 0 {
		return nil
	}
	x := &index{values: values, bySample: map[uint32][]int{}}
	for i, value := range values {
		for at := range stride {
			s := sample(value, at)
			word, bit := place(s)
			x.filter[word] |= bit
			x.bySample[s] = append(x.bySample[s], i)
		}
	}
	return x
}

// candidates returns the values that may occur in text, in their order.
func candidates[Text string | []byte](x *index, text Text) (found []string) {
	if x == nil {
		return nil
	}
	var numbers []int
	seen := map[uint32]bool{}
	for at := 0; at+4 <= len(text); at += stride {
		s := sample(text, at)
		word, bit := place(s)
		if x.filter[word]&bit != 0 && !seen[s] {
			seen[s] = true
			numbers = append(numbers, x.bySample[s]...)
		}
	}
	slices.Sort(numbers)
	for _, i := range slices.Compact(numbers) {
		found = append(found, x.values[i])
	}
	return found
}

// sample returns the four bytes at an offset, as a number.
func sample[Text string | []byte](text Text, at int) uint32 {
	four := text[at : at+4]
	return uint32(four[0]) | uint32(four[1])<<8 | uint32(four[2])<<16 | uint32(four[3])<<24
}

// place returns the bit that stands for a sample in the filter.
func place(sample uint32) (word uint32, bit uint64) {
	hash := sample * 2654435761 >> 14
	return hash >> 6, 1 << (hash & 63)
}
