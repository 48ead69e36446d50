package keys_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/settings/keys"
)

func TestAKeyMovesToTheActionThatNamesIt(t *testing.T) {
	m, err := keys.New([]string{"editor=Ctrl-L", "editor = shift+alt+e"})
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]keys.Action{"ctrl+l": keys.Editor, "alt+shift+e": keys.Editor, "ctrl+g": "", "enter": keys.Send} {
		if got := m.Action(key); got != want {
			t.Errorf("%s does %q, want %q", key, got, want)
		}
	}
}

func TestBadBindings(t *testing.T) {
	for bindings, want := range map[string]string{
		"editor=e":           "is not a key",
		"editor=hyper+e":     "is not a key",
		"editor":             "is not a key",
		"editor=f2 model=f2": "both",
		"newline=enter":      "no key is left for send",
	} {
		if _, err := keys.New(strings.Fields(bindings)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", bindings, err, want)
		}
	}
}
