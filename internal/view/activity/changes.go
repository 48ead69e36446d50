package activity

import (
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

// changesText lists what a run changed, and then the diffs.
func changesText(s changes.Summary) string {
	var out strings.Builder
	switch {
	case len(s.Files) > 0:
		out.WriteString("changes:\n")
	case len(s.Problems) > 0:
		out.WriteString("changes: not known\n")
	case s.Unconfined:
		out.WriteString("changes: no file of the workspace; what was done outside the sandbox to anything else, .git included, is not watched\n")
	default:
		out.WriteString("changes: none\n")
	}
	for _, f := range s.Files {
		fmt.Fprintf(&out, "  %-8s %s", f.Status, f.Path)
		if f.Added+f.Removed > 0 {
			fmt.Fprintf(&out, " +%d -%d", f.Added, f.Removed)
		}
		if len(f.Notes) > 0 {
			fmt.Fprintf(&out, " (%s)", strings.Join(f.Notes, "; "))
		}
		out.WriteString("\n")
	}
	if s.More > 0 {
		fmt.Fprintf(&out, "  and %d more\n", s.More)
	}
	if len(s.Outside) > 0 {
		fmt.Fprintf(&out, "  changed meanwhile by something else: %s\n", changes.Some(s.Outside, 10))
	}
	for _, problem := range s.Problems {
		fmt.Fprintf(&out, "  incomplete: %s\n", problem)
	}
	for _, f := range s.Files {
		out.WriteString(f.Diff)
	}
	return strings.TrimRight(out.String(), "\n")
}
