package textfile

import (
	"errors"
	"strings"
	"testing"
)

func TestReadUpToTakesExactlyItsLimit(t *testing.T) {
	for _, limit := range []int{0, 5, 1 << 20, 2<<20 + 1} {
		text := strings.Repeat("x", limit)
		if got, err := ReadUpTo(strings.NewReader(text), limit); err != nil || string(got) != text {
			t.Errorf("%d bytes give %d, and %v", limit, len(got), err)
		}
		if _, err := ReadUpTo(strings.NewReader(text+"x"), limit); !errors.Is(err, ErrTooLarge) {
			t.Errorf("a byte over %d gives %v", limit, err)
		}
	}
}
