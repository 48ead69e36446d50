package compare

import (
	"fmt"
	"strings"
)

const maxListed = 20

// String lays the result out for a person. It holds recorded text as it is.
func (r *Result) String() string {
	if r.Identical {
		return fmt.Sprintf("identical: %d step(s) compared\n", r.Steps)
	}
	var text strings.Builder
	verdict, where := "different paths", "the end of the run"
	if r.SamePath {
		verdict = "same path, different results"
	}
	if r.First.StepID != "" {
		where = "step " + r.First.StepID
	}
	fmt.Fprintf(&text, "%s: %d difference(s)\nfirst divergence at %s: %s\n", verdict, len(r.Differences), where, r.First.Message)
	for _, d := range r.Differences[:min(maxListed, len(r.Differences))] {
		where = "step " + d.StepID
		if d.StepID == "" {
			where = "run"
		}
		fmt.Fprintf(&text, "  [%s] %s: %s\n", d.Kind, where, d.Message)
	}
	if more := len(r.Differences) - maxListed; more > 0 {
		fmt.Fprintf(&text, "  … and %d more; --json lists them all\n", more)
	}
	if r.First.Diff != "" {
		fmt.Fprintf(&text, "\n--- run A, %s\n+++ run B, %s\n%s\n", r.RunA, r.RunB, r.First.Diff)
	}
	return text.String()
}
