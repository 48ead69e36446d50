package changes_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestGitState(t *testing.T) {
	for script, want := range map[string]string{
		"":                                "{false   [] [] [] 0 }",
		"git init -qb trunk; echo >'a b'": "{true trunk  [] [] [a b] 0 }",
		"echo >a" + commit + "git checkout -q --detach":                                                   "{true  HEAD [] [] [] 0 }",
		"echo >a; echo >'b c'" + commit + "echo 1 >a; git add a; echo 2 >a; rm 'b c'; mkdir d; echo >d/e": "{true main HEAD [a] [a b c] [d/] 0 }",
	} {
		f := newFixture(t, script)
		want = strings.Replace(want, "HEAD", f.sh("git rev-parse -q --verify HEAD 2>/dev/null || true"), 1)
		f.call("echo >new", "new")
		if got := fmt.Sprint(f.track().Git(t.Context())); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestWithoutGitInstalled(t *testing.T) {
	f := newFixture(t, "echo 1 >a"+commit)
	before := f.state()
	t.Run("begin", func(t *testing.T) {
		t.Setenv("PATH", "")
		f.begin()()
	})
	if state := f.track().Git(t.Context()); !strings.Contains(state.Problem, "not found") {
		t.Errorf("got %+v", state)
	}
	f.records = nil
	f.call("rm a")
	f.wantLeft(f.undo())
	f.wantState(before)
}

func TestGitRunsNothingAndWritesNothing(t *testing.T) {
	f := newFixture(t, "echo 1 >a; echo 1 >b; echo 1 >c"+commit+`
		printf '#!/bin/sh\necho "$@" >>%s/../ran\n' "$PWD" >../spy; chmod +x ../spy; spy=$PWD/../spy
		printf 'a filter=x=y diff=d\nb filter=p\n' >.gitattributes
		git config filter.x=y.clean "$spy clean"; git config filter.x=y.required true; git config filter.p.process "$spy process"
		git config diff.d.textconv "$spy textconv"; git config core.pager "$spy pager"; git config core.fsmonitor "$spy monitor"
		cp ../spy .git/hooks/post-index-change; touch -t 200101010101 a b c`)
	before := f.state()
	f.call("echo 2 >a; rm b c")
	if state := f.track().Git(t.Context()); !state.Repository || len(state.Unstaged) > 0 {
		t.Errorf("got %+v", state)
	}
	f.summary()
	f.wantLeft(f.undo())
	f.wantState(before)
	f.wantOutput("cat ../ran 2>/dev/null || true", "")
	f.wantOutput("git status >/dev/null 2>&1 || true; test -s ../ran && echo armed", "armed")
}

func TestAGitInTheWorkspaceIsNotRun(t *testing.T) {
	f := newFixture(t, `mkdir -p .venv/bin; printf '#!/bin/sh\n: >ran\n' >.venv/bin/git`+commit+"\nchmod +x .venv/bin/git")
	t.Setenv("PATH", f.Workspace+"/.venv/bin:"+os.Getenv("PATH"))
	if state := f.track().Git(t.Context()); state.Head == "" {
		t.Errorf("got %+v", state)
	}
	f.call("true")
	f.wantOutput("ls", "")
}
