package git

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNoMirroredNameLeadsToWhatRunsCode(t *testing.T) {
	parts := strings.Fields("refs logs heads HEAD index .. . config hooks pre-commit info objects alternates rebase-merge sequencer todo x.lock worktrees")
	rapid.Check(t, func(t *rapid.T) {
		top := rapid.SampledFrom([]string{"", "/", "refs/", "logs/refs/heads/", "rebase-merge/"}).Draw(t, "top")
		name := top + strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3).Draw(t, "parts"), "/")
		if !isMirrored(name) {
			return
		}
		isSafe := among(name, topFiles) || under(name, "refs", "logs", "rebase-merge", "sequencer")
		if !isSafe || !filepath.IsLocal(name) || path.Clean(name) != name {
			t.Fatalf("%s is mirrored", name)
		}
	})
}
