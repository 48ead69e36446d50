package walk_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/sys/walk"
)

func TestRules(t *testing.T) {
	root := t.TempDir()
	plant(t, root, ".gitignore=*.log\nout/", "d/.gitignore=!keep.log\n/x", "out/.gitignore=!a")
	for path, want := range map[string]bool{"a": false, "a.log": true, "d/keep.log": false, "d/x": true, "d/e/x": false, "out": false, "out/a": true, "out/d/a": true} {
		rules, names := walk.RulesOf(root), strings.Split(path, "/")
		for ; len(names) > 1; names = names[1:] {
			rules = rules.Enter(names[0])
		}
		if got := rules.Ignores(names[0], false); got != want {
			t.Errorf("%s: ignored is %v", path, got)
		}
	}
}
