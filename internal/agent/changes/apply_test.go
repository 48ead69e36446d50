package changes_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

// patchOf returns a fixture that setup has made, and what a script does to a copy of that.
func patchOf(t *testing.T, setup, script string) (*fixture, changes.Patch) {
	home := newFixture(t, setup)
	attempt := newFixture(t, setup)
	attempt.Store = home.Store
	attempt.call(script)
	attempt.stop()
	return home, changes.Patch{Records: attempt.records}
}

func TestApplyChangesNothingWhenSomethingIsInTheWay(t *testing.T) {
	for name, test := range map[string]struct{ attempt, user, want string }{
		"an edit":                      {"echo new >dir/x", "echo mine >dir/x", "[dir/x]"},
		"a file for a folder":          {"echo new >dir/y", "rm -r dir; echo mine >dir", "[dir]"},
		"a link for a folder":          {"echo new >dir/y", "mv dir moved; ln -s moved dir", "[dir]"},
		"a file in a folder that goes": {"rm -r dir; echo new >dir", "echo mine >dir/y", "[dir]"},
	} {
		t.Run(name, func(t *testing.T) {
			home, patch := patchOf(t, "mkdir dir; echo old >dir/x", "echo new >a; "+test.attempt)
			home.sh(test.user)
			before := home.state()
			applied, err := changes.Apply(context.Background(), home.Options, patch, home.keep)
			home.must(err)
			if got := fmt.Sprint(applied.Conflicts); got != test.want {
				t.Errorf("the conflicts are %s, want %s", got, test.want)
			}
			home.wantState(before)
		})
	}
}

func TestApplyFailsWhenAWriteDoes(t *testing.T) {
	home, patch := patchOf(t, "mkdir dir", "echo new >a; echo new >dir/y")
	before := home.state()
	_, err := changes.Apply(context.Background(), home.Options, patch, func(r changes.Record) error {
		home.sh("rmdir dir") // after the plan was made
		return home.keep(r)
	})
	if err == nil || !strings.HasPrefix(err.Error(), "not all was applied, since dir/y can't be changed") {
		t.Fatalf("the error is %v", err)
	}

	home.sh("mkdir dir")
	_, err = changes.Apply(context.Background(), home.Options, patch, home.keep)
	home.must(err)
	home.wantOutput("cat a dir/y", "new\nnew")
	home.undo()
	home.wantState(before)
}
