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
	hunks := unified.Compare(before.String(), after.String()).String()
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
		for line := range strings.Lines(unified.Compare(strings.Join(before, ""), strings.Join(after, "")).String()) {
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

func TestAStoredDiffIsReadAsLines(t *testing.T) {
	d := unified.Parse("--- a/x\n+++ b/x\n@@ -9,2 +9,2 @@\n--- old\n+++ new\n same\n@@ -20 +20 @@\n-gone\n+last\n\\ No newline at end of file\n")
	var got []unified.Line
	for _, hunk := range d.Hunks {
		got = slices.AppendSeq(got, hunk.Lines())
	}
	want := []unified.Line{
		{unified.Removed, 9, "-- old\n"}, {unified.Added, 9, "++ new\n"}, {unified.Kept, 10, "same\n"},
		{unified.Removed, 20, "gone\n"}, {unified.Added, 20, "last"}, {unified.Remark, 0, "\\ No newline at end of file\n"},
	}
	if !slices.Equal(got, want) || d.Created || d.Remarks != nil || d.Count(unified.Added) != 2 {
		t.Errorf("got %+v with the lines %+v", d, got)
	}
	if d := unified.Parse("--- /dev/null\n+++ b/x\n"); !d.Created {
		t.Error("a new file is not known as one")
	}
	if d := unified.Parse("Binary files differ\n"); !slices.Equal(d.Remarks, []string{"Binary files differ"}) {
		t.Errorf("the remarks are %q", d.Remarks)
	}
}
