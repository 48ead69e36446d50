package walk_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/sys/walk"
)

// repository returns a check that, under the given ignore files at the top and in
// the folder d, a walk meets the files that git would add.
func repository(t testing.TB) func(t failer, top, nested string) {
	need.Program(t, "git")
	root := t.TempDir()
	git := func(t failer, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = root, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	git(t, "init")
	git(t, "config", "core.ignoreCase", "false")
	plant(t, root, "a", "a.b", "ab", "1", "#a", "!a", "a ", "{a}", "[a", "*", "b/a", "b/d/a.b", "d/a", "d/b", "d/d/a", "d/d/b/1")
	// Against its manual, git may let the "**" in "a**/b" cross folders.
	quirk := regexp.MustCompile(`[^/*\n]\*\*`)
	return func(t failer, top, nested string) {
		if quirk.MatchString(top + "\n" + nested) {
			return
		}
		plant(t, root, ".gitignore="+top, "d/.gitignore="+nested)
		want := slices.DeleteFunc(strings.Split(git(t, "ls-files", "-z", "--others", "--exclude-standard"), "\x00"),
			func(name string) bool { return name == "" || strings.HasSuffix(name, "ignore") })
		slices.Sort(want)
		if got := list(t, root, walk.Options{}); !slices.Equal(got, want) {
			t.Fatal("rules\n", top, "\nand in d\n", nested, "\ngot  ", got, "\nwant ", want)
		}
	}
}

func TestIgnoresWhatGitDoes(t *testing.T) {
	check := repository(t)
	rules := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "b", "d", "/", "/", "\n", "\n", "\n!", "*", "**", "?", ".", " ", `\`, "#", "{a}", "[ab]", "[!a]", "[", "[[:digit:]]",
	}), 0, 10), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) { check(t, rules.Draw(t, "top"), rules.Draw(t, "nested")) })
}

func FuzzIgnoresWhatGitDoes(f *testing.F) {
	check := repository(f)
	f.Add("*\n!*/\n!a*", "/d/**")
	f.Add("\\#a\n**/d/a.?\na\\ ", "[^a]")
	f.Fuzz(func(t *testing.T, top, nested string) {
		if strings.ContainsFunc(top+nested, func(c rune) bool { return c != '\n' && (c < ' ' || c > '~') }) {
			t.Skip("git matches bytes, not characters")
		}
		check(t, top, nested)
	})
}

func TestTheUsersOwnIgnoreFile(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", "")
	must(t, os.Unsetenv("GIT_CONFIG_GLOBAL"))
	plant(t, home, "repo/.git/HEAD", "repo/a", "repo/b", "repo/c", "dotfiles/ignore=b", "repo/.git/mine=*\n!a")
	must(t, os.Symlink("dotfiles/ignore", home+"/my #list"))
	for _, step := range [][2]string{
		{".config/git/ignore=a", "b c"},
		{".gitconfig=[Core]\r\n  excludesfile = \"~/my #list\" ; a link\r\n[other]\nexcludesFile = x", "a c"},
		{"repo/.git/config=[core] excludesFile = .git/mine # here", "a"},
		{"repo/.gitignore=!c", "a c"},
	} {
		plant(t, home, step[0])
		if got := strings.Join(list(t, home+"/repo", walk.Options{}), " "); got != step[1] {
			t.Errorf("after %q got %q, want %q", step[0], got, step[1])
		}
	}
}
