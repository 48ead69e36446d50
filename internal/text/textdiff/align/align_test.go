package align

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	// Each word is a line. A source is an index or +, with ? for a guess.
	for _, c := range []struct{ name, before, after, want string }{
		{"an edit", "a b c", "a x c", "0 + 2"},
		{"two edits", "a b c d e", "x b c y e", "+ 1 2 + 4"},
		{"a block that could lie higher", "f }", "f } g }", "0 1? + +?"},
		{"one of two twins has gone", "a } } b", "a } b", "0 1? 3"},
		{"a brace amid new lines", "a b } c d", "a x } y d", "0 + 2? + 4"},
		{"a new text with the same last line", "a b }", "x y }", "+ + 2?"},
		{"a short line has moved", "a b c", "b c a", "1 2 0?"},
		{"a long block has moved", "aLineThatIsLongEnoughToKnow } b c d", "b c d aLineThatIsLongEnoughToKnow }", "2 3 4 0 1"},
		{"nothing before", "", "a", "+"},
	} {
		var got []string
		for _, source := range Lines(strings.Fields(c.before), strings.Fields(c.after)) {
			text := strings.Replace(fmt.Sprint(source.Line), "-1", "+", 1)
			if source.Guess {
				text += "?"
			}
			got = append(got, text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestTheCommonSubsequenceIsALongestOne(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func() (lines []string) {
		for range r.IntN(12) {
			lines = append(lines, fmt.Sprint(r.IntN(3)))
		}
		return lines
	}
	for range 2000 {
		a, b := random(), random()
		pairs := commonSubsequence(a, b)
		last := pair{len(a), len(b)}
		for _, p := range pairs {
			if p.x >= last.x || p.y >= last.y || a[p.x] != b[p.y] {
				t.Fatalf("%v and %v do not share %v", a, b, pairs)
			}
			last = p
		}
		if want := longest(a, b); len(pairs) != want {
			t.Fatalf("%v and %v share %d lines, and not %d", a, b, want, len(pairs))
		}
	}
}

func longest(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		above := slices.Clone(row)
		for j, y := range b {
			row[j+1] = max(row[j], above[j+1])
			if x == y {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

func TestPastTheLimitDistinctLinesKeepTheirSources(t *testing.T) {
	var before []string
	for i := range 2 * maxEdits {
		before = append(before, fmt.Sprint("line ", i))
	}
	after := slices.Clone(before)
	slices.Reverse(after)
	for i, source := range Lines(before, after) {
		if source.Line != len(before)-1-i {
			t.Fatalf("line %d has the source %+v", i, source)
		}
	}
}
