package provider

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualListsEveryBuiltin(t *testing.T) {
	manual, err := os.ReadFile("../docs/providers.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range builtins() {
		_, row, _ := strings.Cut(string(manual), "\n| `"+b.name+"` |")
		row, _, _ = strings.Cut(row, "\n")
		for _, want := range append([]string{b.choice}, b.keys...) {
			if !strings.Contains(row, want) {
				t.Errorf("the row for %s lacks %s", b.name, want)
			}
		}
	}
}
