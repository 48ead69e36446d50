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
			if want != subscriptionVariable && !strings.Contains(row, want) {
				t.Errorf("the row for %s lacks %s", b.name, want)
			}
		}
	}
}

func TestQuirksHaveASourceAndRealProviders(t *testing.T) {
	for i, q := range quirks() {
		if q.source == "" {
			t.Errorf("quirk %d has no source", i)
		}
		for name := range strings.FieldsSeq(q.providers) {
			if _, ok := KeyVariables()[name]; !ok {
				t.Errorf("quirk %d names the provider %q, which is not built in", i, name)
			}
		}
	}
}

// KeyVariables returns the first variable for each built-in provider's key.
func KeyVariables() map[string]string {
	variables := map[string]string{}
	for _, b := range builtins() {
		variables[b.name] = b.keys[0]
	}
	return variables
}

// Defaults returns the full name of each built-in provider's default model.
func Defaults() (names []string) {
	for _, b := range builtins() {
		if b.choice != "" {
			names = append(names, b.name+"/"+b.choice)
		}
	}
	return names
}
