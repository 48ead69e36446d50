package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

// newHistory returns a user's project with two commits on main, a packed branch and a tag.
func newHistory(t testing.TB) (home, project string) {
	need.Program(t, "git")
	home, project = newUser(t)
	outside(t, project, `printf '[include]\npath = identity\n[init]\ndefaultBranch = main\n' >../.gitconfig
		printf '[user]\nname = Ada\nemail = ada@example.com\n' >../identity
		git init -q; mkdir sub; echo 1 >a; echo 1 >sub/b; git add .; git commit -qm one
		git switch -qc side; echo 1 >c; git add c; git commit -qm side; git switch -q main
		echo 2 >a; git commit -qam two; git tag -am v1 v1; git pack-refs --all`)
	return home, project
}

// A meanwhile runs a function when a command prints its first output.
type meanwhile struct {
	output strings.Builder
	do     func()
}

func (m *meanwhile) Write(p []byte) (int, error) {
	if m.do != nil && m.output.Len() == 0 {
		m.do()
	}
	return m.output.Write(p)
}

// pause holds a script until its meanwhile has created the file "resume".
const pause = "echo paused; until rm resume 2>/dev/null; do sleep 0.01; done; "

func tryGit(t testing.TB, box *sandbox.Sandbox, script string, during func()) (string, sandbox.Exit, error) {
	out := &meanwhile{do: during}
	exit, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-ec", script}, Stdout: out, Stderr: out, Git: true})
	return out.output.String(), exit, err
}

func withGit(t testing.TB, box *sandbox.Sandbox, script string) sandbox.Exit {
	t.Helper()
	out, exit, err := tryGit(t, box, script, nil)
	if err != nil || exit.Code != 0 {
		t.Fatalf("%s: %+v, %v\n%s", script, exit, err, out)
	}
	return exit
}

// standing is a script that describes a repository, and fails if it is damaged.
const standing = `git fsck --no-dangling; git status --porcelain --branch; git stash list; git log -g --format=%gs
	git for-each-ref --format='%(refname) %(objectname)' | grep -v astralis; find "$(git rev-parse --git-common-dir)" -name '*.lock'
	ls "$(git rev-parse --git-dir)" | grep -E 'rebase-|sequencer|MERGE_HEAD|BISECT_START' || true`

func TestGitEndsAsItWouldOutside(t *testing.T) {
	scripts := []string{
		"echo 3 >a; echo new >d; git add -A", "git commit -m three", "git commit --amend -m amended",
		"echo 4 >a; git stash", "echo 5 >a; git stash", "git stash drop 'stash@{1}'", "git stash pop; git checkout a",
		"git switch -c topic/x; git branch -m topic/y", "git switch main; git branch -D topic/y; git branch topic",
		"git tag -d v1; git tag -am v2 v2; ! git -c core.editor=true tag -a v3", "git merge side", "git reset --hard HEAD~; git gc",
		"git switch -c clash main~2; echo x >a; git commit -am clash; ! git merge main", "git merge --abort",
		"! git rebase main", "echo y >a; git add a; git -c core.editor=true rebase --continue",
		"git switch --detach main~2; echo z >a; git commit -am z; ! git cherry-pick main~ side", "git cherry-pick --skip",
		"git switch main; git bisect start main main~2", "git bisect reset; git branch -D side",
	}
	for _, layout := range []struct{ name, setUp, dir string }{
		{"main", "", "project"},
		{"linked", "git switch -q --detach; git worktree add -q ../linked main", "linked"},
		{"split index", "git config core.splitIndex true; git update-index --split-index", "project"},
	} {
		t.Run(layout.name, func(t *testing.T) {
			clock := fmt.Sprintf("export GIT_AUTHOR_DATE=@%d GIT_COMMITTER_DATE=@%[1]d GIT_MERGE_AUTOEDIT=no; ", time.Now().Unix())
			home, project := newHistory(t)
			twin := t.TempDir()
			outside(t, twin, "cp -a "+project+" .; cd project; "+layout.setUp)
			outside(t, project, layout.setUp)
			box := open(t, sandbox.Config{Workspace: filepath.Join(home, layout.dir)})
			for _, script := range scripts {
				exit := withGit(t, box, clock+script)
				outside(t, filepath.Join(twin, layout.dir), clock+script)
				got, want := outside(t, box.Workspace(), standing), outside(t, filepath.Join(twin, layout.dir), standing)
				if got != want || exit.Dropped != nil {
					t.Fatalf("%s dropped %q and left\n%s\nand not\n%s", script, exit.Dropped, got, want)
				}
			}
			expect(t, outside(t, home, "ls .local/state/astralis/git"), "")
		})
	}
}

func TestGitFromASubfolderRunsTheUsersHooksInside(t *testing.T) {
	home, project := newHistory(t)
	outside(t, home, `mkdir hooks; git config --global core.hooksPath '~/hooks'; touch secret
		printf '#!/bin/sh\ntest -e %s/secret || echo contained >>"$1"\n' "$PWD" >hooks/commit-msg; chmod +x hooks/commit-msg`)
	box := open(t, sandbox.Config{Workspace: project + "/sub"})
	before := strings.TrimSpace(outside(t, project, "git rev-parse HEAD"))
	exit := withGit(t, box, "echo 2 >b; git commit -am first")
	outside(t, project, "git config --global --unset core.hooksPath; git config core.hooksPath .git/hooks; cp ../hooks/commit-msg .git/hooks")
	after := strings.TrimSpace(outside(t, project, "git rev-parse HEAD"))
	withGit(t, box, "git commit --allow-empty -m second")
	expect(t, outside(t, project, "git log -2 --format='%an: %s'; git status -s; git for-each-ref refs/astralis"), "Ada: second contained\nAda: first contained\n")
	if want := []sandbox.RefMove{{Ref: "refs/heads/main", From: before, To: after}}; !slices.Equal(exit.Moved, want) {
		t.Errorf("got %+v", exit.Moved)
	}
}

func TestGitInASubmodule(t *testing.T) {
	home, project := newHistory(t)
	outside(t, home, "git init -q outer; cd outer; git -c protocol.file.allow=always submodule -q add "+project+" lib; git commit -qm lib")
	withGit(t, open(t, sandbox.Config{Workspace: home + "/outer/lib"}), "git commit --allow-empty -m inner")
	outer := open(t, sandbox.Config{Workspace: home + "/outer"})
	withGit(t, outer, "git commit -am bump; ! touch .git/modules/lib/hooks/x")
	expect(t, outside(t, home+"/outer", "git status -s; git log -1 --format=%s; git -C lib log -1 --format=%s"), "bump\ninner\n")
}

func TestGitKeepsNothingThatCouldRunLater(t *testing.T) {
	_, project := newHistory(t)
	box := open(t, sandbox.Config{Workspace: project})
	const contents = "find .git ! -type d | grep -v '^.git/objects/../' | sort | xargs cksum"
	want := outside(t, project, contents)
	for _, script := range []string{
		"touch .git/hooks/pre-commit", "echo '* filter=x' >.git/info/attributes", "touch .git/original/config",
		"git config core.fsmonitor x", "echo . >.git/commondir", "echo '[a]' >.git/config.worktree", "mkdir -p .git/modules/m",
		"git worktree add --detach /tmp/w", "git replace main side", "git replace main side; git pack-refs --all",
		"echo $(git rev-parse main) >.git/shallow", "git update-ref refs/astralis/kept main",
		"ln -sf ../../a .git/logs/HEAD", "mkdir -p .git/refs/heads; ln -s ../../config .git/refs/heads/x",
		"rm -r .git/refs; ln -s objects .git/refs; rm .git/HEAD; mkdir .git/HEAD", "rm .git/HEAD", "echo junk >.git/HEAD", "echo 'ref: refs/../config' >.git/HEAD", "rm .git/index; mkfifo .git/index",
		"echo junk >.git/index", "git update-index --add --cacheinfo 160000,$(git rev-parse main),nested",
		"git commit --allow-empty -m gone; rm -r .git/objects/??",
	} {
		out, exit, err := tryGit(t, box, script, nil)
		if err == nil && exit.Code == 0 && exit.Dropped == nil {
			t.Errorf("%s: nobody was told\n%s", script, out)
		}
		if got := outside(t, project, contents); got != want {
			t.Fatalf("%s left\n%s", script, got)
		}
	}
	withGit(t, box, `echo "$(git rev-parse main) refs/../hooks/x" >>.git/packed-refs; echo /elsewhere >.git/objects/info/alternates
		mkdir .git/objects/00; echo junk >.git/objects/00/00000000000000000000000000000000000001`)
	expect(t, outside(t, project, "git fsck --no-dangling; "+contents), want)

	_, _, _ = tryGit(t, box, "git config core.fsmonitor x; "+pause, func() {
		expect(t, outside(t, project, contents+"; touch resume"), want)
	})
}

func TestARebaseInProgressLosesItsPrograms(t *testing.T) {
	_, project := newHistory(t)
	box := open(t, sandbox.Config{Workspace: project})
	exit := withGit(t, box, "git switch side; ! git rebase -x false -x 'touch ran' main; echo ../x >.git/rebase-merge/strategy")
	if want := []string{".git/rebase-merge/git-rebase-todo", ".git/rebase-merge/strategy"}; !slices.Equal(exit.Dropped, want) {
		t.Errorf("dropped %q", exit.Dropped)
	}
	expect(t, outside(t, project, "git rebase --continue >/dev/null 2>&1; git status -sb"), "## side\n")

	outside(t, project, "! git rebase -x false -x false -x 'touch ran' HEAD~")
	withGit(t, box, "! git rebase --continue")
	outside(t, project, "git rebase --continue; test -e ran") // the user's own lines stay
}

func TestCommitsStayRecoverable(t *testing.T) {
	_, project := newHistory(t)
	ids := outside(t, project, "echo 3 >a; git stash -q; echo 4 >a; git stash -q; git rev-parse main side stash@{0} stash@{1}")
	blob := outside(t, project, "echo staged >a; git add a; git rev-parse :a")
	box := open(t, sandbox.Config{Workspace: project})
	withGit(t, box, `git reset --hard HEAD~; git branch -D side; git tag -d v1; git stash clear
		git reflog expire --expire=now --all; git gc --prune=now`)
	withGit(t, box, "git reflog expire --expire=now --all; rm -rf .git/objects/*")
	outside(t, project, "git cat-file -e "+blob+"git gc -q --prune=now; git fsck")
	kept := outside(t, project, "git rev-list $(git reflog --format=%H astralis/kept)")
	for id := range strings.Lines(ids) {
		if !strings.Contains(kept, id) {
			t.Errorf("%s is not among\n%s", id, kept)
		}
	}
	expect(t, outside(t, project, "git reflog | grep -c 'commit: two'"), "1\n")
}

func TestTheUsersGitRunsMeanwhile(t *testing.T) {
	for _, c := range []struct{ name, command, user, problem, want string }{
		{"a refresh", "echo 3 >a; git commit -qam ours", "touch sub/b; git status", "", "ours\n"},
		{"another branch", "git commit -q --allow-empty -m ours; git branch -D side", "git branch x; git pack-refs --all", "", "ours\n"},
		{"a commit beside a look", "touch a; git status", "echo 3 >sub/b; git commit -am theirs", "", "theirs\n"},
		{"two commits", "git commit -q --allow-empty -m ours", "git commit --allow-empty -m theirs", "astralis/kept", "theirs\n"},
		{"a switch", "git rm -q --cached a", "git switch -c other", "changed HEAD", "two\n"},
		{"a branch in the way", "git branch -m side side/x", "true", "earlier command", "two\n"},
		{"a lock", "git rm -q --cached a", "touch .git/index.lock", "index.lock", "two\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, project := newHistory(t)
			script := "(" + c.command + ") >/dev/null; " + pause
			_, _, err := tryGit(t, open(t, sandbox.Config{Workspace: project}), script, func() { outside(t, project, c.user+"; touch resume") })
			if (err == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) {
				t.Errorf("got %v", err)
			}
			expect(t, outside(t, project, "git log -1 --format=%s; git status -s; git fsck --no-dangling; find .git -name 'HEAD.lock'"), c.want)
		})
	}
}

func TestTheWorkOfAKilledProcessIsStoredByTheNext(t *testing.T) {
	_, project := newHistory(t)
	box := open(t, sandbox.Config{Workspace: project})
	parent := exec.Command(os.Args[0])
	parent.Dir = project
	parent.Env = append(os.Environ(), "WITH_GIT=1", "PARENT_OF=echo mine >a; git stash -q; echo ready; sleep 600")
	parent.Stdout = &meanwhile{do: func() {
		withGit(t, box, "true") // it leaves alone a mirror that is in use
		expect(t, outside(t, project, "git stash list"), "")
		_ = parent.Process.Kill()
	}}
	_ = parent.Run()
	withGit(t, box, "git stash pop")
	expect(t, outside(t, project, "cat a"), "mine\n")
}

func TestGitInit(t *testing.T) {
	home, _ := newHistory(t)
	project := home + "/new"
	outside(t, home, "mkdir new")
	box := open(t, sandbox.Config{Workspace: project})
	if _, exit := try(t, box, "git init"); !slices.Equal(exit.Dropped, []string{".git"}) || len(exit.SetAside) > 0 {
		t.Errorf("without the right: %+v", exit)
	}
	_, _, _ = tryGit(t, box, pause, func() {
		if _, _, err := tryGit(t, box, "git init", nil); err == nil {
			t.Error("a running command was left free to write the new hooks")
		}
		outside(t, project, "touch resume")
	})
	expect(t, outside(t, project, "ls -A"), "")

	withGit(t, box, "git init -b trunk; git config core.pager x; touch a .git/hooks/pre-commit; git add a; git commit -m one")
	withGit(t, box, "git commit --allow-empty -m two")
	expect(t, outside(t, project, "ls -A; git status -sb; git log --format=%s; ! git config core.pager; ! test -e .git/hooks/pre-commit"),
		".git\na\n## trunk\ntwo\none\n")
}

func TestGitIsNotOfferedEverywhere(t *testing.T) {
	home, project := newHistory(t)
	outside(t, project, "git worktree add -q ../linked; mkdir ../copy; cp ../linked/.git ../copy")
	for _, config := range []sandbox.Config{{Workspace: home + "/copy"}, {Workspace: project, ReadOnly: []string{project + "/.git"}}} {
		box := open(t, config)
		if _, exit, _ := tryGit(t, box, "git tag x", nil); box.OffersGit() || exit.Code == 0 {
			t.Errorf("%+v could write", config)
		}
	}
	exit, _ := open(t, sandbox.Config{Workspace: project}).Run(t.Context(), sandbox.Command{Args: []string{"git", "tag", "x"}, Git: true, ReadOnly: true})
	if exit.Code == 0 {
		t.Error("a read-only command could write")
	}
}

func TestFilters(t *testing.T) {
	home, project := newHistory(t)
	outside(t, project, `git config --global filter.upper.clean 'tr a-z "A-Z"'; git config filter.hidden.clean ~/hidden
		printf '*.up filter=upper\n*.hid filter=hidden\n' >.gitattributes; echo a >a.up; git add .; git commit -qm filter`)
	outside(t, home, `printf '#!/bin/sh\nrev\n' >hidden; chmod +x hidden`)
	box := open(t, sandbox.Config{Workspace: project})
	expect(t, inside(t, box, "touch a.up; git status -s"), "")
	withGit(t, box, "echo b >b.up; git add b.up; rm b.up; git checkout b.up; echo c >c.hid; ! git add c.hid")
	expect(t, outside(t, project, "git show :b.up; git ls-files c.hid"), "B\n")
}

func TestLFS(t *testing.T) {
	need.Program(t, "git-lfs")
	_, project := newHistory(t)
	outside(t, project, "git lfs install; git lfs track '*.bin'; echo old >a.bin; git add .; git commit -qm lfs")
	box := open(t, sandbox.Config{Workspace: project})
	expect(t, inside(t, box, "touch a.bin; git status -s"), "")
	withGit(t, box, "echo new >a.bin; git commit -am new")
	exit := withGit(t, box, "git switch --detach HEAD~; grep old a.bin")
	expect(t, outside(t, project, "git switch -q main; cat a.bin; git show :a.bin | grep -c oid"), "new\n1\n")
	if exit.Dropped != nil {
		t.Errorf("dropped %q", exit.Dropped)
	}
}

// BenchmarkGit measures what the right to write to git adds to a command. BENCH_WORKSPACE names the repository.
func BenchmarkGit(b *testing.B) {
	_, project := newHistory(b)
	if dir := os.Getenv("BENCH_WORKSPACE"); dir != "" {
		project = dir
	}
	box := open(b, sandbox.Config{Workspace: project})
	for _, git := range []bool{false, true} {
		b.Run(fmt.Sprint(git), func(b *testing.B) {
			for b.Loop() {
				if _, err := box.Run(b.Context(), sandbox.Command{Args: []string{"true"}, Git: git}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestALongCommandLeavesNoNewCloneUnprotected(t *testing.T) {
	_, project := newHistory(t)
	box := open(t, sandbox.Config{Workspace: project})
	_, _, _ = tryGit(t, box, pause, func() {
		defer outside(t, project, "touch resume")
		outside(t, project, "git init -q clone; sleep 1.1") // repositories are looked for once a second
		if _, exit := try(t, box, "touch clone/.git/hooks/x"); exit.Code == 0 {
			t.Error("the next command could write its hooks")
		}
	})
}

func TestNoCommitBringsInASubmodule(t *testing.T) {
	_, project := newHistory(t)
	_, _, err := tryGit(t, open(t, sandbox.Config{Workspace: project}),
		"git update-index --add --cacheinfo 160000,$(git rev-parse main),nested; git commit -m nested; git rm --cached nested", nil)
	if !strings.Contains(fmt.Sprint(err), `"nested" as a submodule`) {
		t.Errorf("got %v", err)
	}
	expect(t, outside(t, project, "git log -1 --format=%s"), "two\n")
}
