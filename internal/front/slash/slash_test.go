package slash_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/front/slash"
)

var known = []string{"help", "quit", "undo", "redo", "model", "mode", "new", "session", "settings", "diff", "fork", "run", "review", "status"}

func TestResolve(t *testing.T) {
	for typed, want := range map[string]string{
		"CLEAR":  "new x",
		"theme":  "settings theme x",
		"status": "status x", // a command's own name comes first
		"ps":     "",         // what it stands for is not there
		"nope":   "",
	} {
		got := ""
		if name, args, ok := slash.Resolve(typed, "x", known); ok {
			got = name + " " + args
		}
		if got != want {
			t.Errorf("/%s x calls %q, want %q", typed, got, want)
		}
	}
}

func TestOnlyASlipGetsASuggestion(t *testing.T) {
	for typed, want := range map[string]string{
		"undoo": "try /undo,", "hlep": "try /help,", "reviw": "try /review,", "clearr": "try /new,", "Setings": "try /settings,",
		"init": "see /help", "work": "see /help", "code": "see /help", "edit": "see /help", "todo": "see /help", "quiz": "see /help", "": "see /help",
	} {
		if got := slash.Unknown(typed, known).Error(); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
