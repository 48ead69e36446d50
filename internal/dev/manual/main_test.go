package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/internal/text/textdiff"
)

func TestReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(page) != reference() {
		t.Errorf("run: go run ./internal/dev/manual > docs/commands.md\n%s", textdiff.Text(string(page), reference()))
	}
}

func TestReleaseHasManPagesAndCompletions(t *testing.T) {
	dir := t.TempDir()
	if err := writeRelease(dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"man/astralis.1.gz", "man/astralis-runs-prune.1.gz", "completions/astralis.zsh"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() < 100 {
			t.Errorf("%s is missing or empty: %v", name, err)
		}
	}
}
