package tui

import (
	"os"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/settings/keys"
)

func TestTheManualHasEveryCommandAndKey(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/chat.md")
	if err != nil {
		t.Fatal(err)
	}
	has := func(text string) bool { return strings.Contains(string(manual), text) }
	for _, name := range namesOf(builtinCommands()) {
		if !has("`/"+name+"`") && !has("`/"+name+" ") {
			t.Errorf("it lacks /%s", name)
		}
	}
	bindings, err := keys.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range bindings {
		if !has("`" + string(b.Action) + "`") {
			t.Errorf("it lacks the key for %s", b.Action)
		}
	}
}
