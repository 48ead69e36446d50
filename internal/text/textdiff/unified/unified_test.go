package unified_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
)

func TestOnlyChangedLinesAreShown(t *testing.T) {
	var before, after strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&before, "line", i)
		if i%10 == 5 {
			after.WriteString("changed ")
		}
		fmt.Fprintln(&after, "line", i)
	}
	hunks := unified.Hunks(before.String(), after.String())
	if removed, added := strings.Count(hunks, "\n-"), strings.Count(hunks, "\n+"); removed != 300 || added != 300 {
		t.Errorf("%d lines are removed and %d added, want 300 of each", removed, added)
	}
}

func TestHunksLeadFromOneTextToTheOther(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]string{"a\n", "b\n", "ab\n", "\n", "@@\n"}))
	rapid.Check(t, func(t *rapid.T) {
		head, tail := lines.Draw(t, "head"), lines.Draw(t, "tail")
		before, after := slices.Concat(head, lines.Draw(t, "old"), tail), slices.Concat(head, lines.Draw(t, "new"), tail)
		var got []string
		next := 0
		for line := range strings.Lines(unified.Hunks(strings.Join(before, ""), strings.Join(after, ""))) {
			var from int
			if _, err := fmt.Sscanf(line, "@@ -%d", &from); err == nil {
				from = max(0, from-1)
				got, next = append(got, before[next:from]...), from
				continue
			}
			if line[0] != '+' {
				if next++; before[next-1] != line[1:] {
					t.Fatalf("line %d is not %q", next, line[1:])
				}
			}
			if line[0] != '-' {
				got = append(got, line[1:])
			}
		}
		if got = append(got, before[next:]...); !slices.Equal(got, after) {
			t.Fatalf("got %q", got)
		}
	})
}
