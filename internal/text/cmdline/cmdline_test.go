package cmdline_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/text/cmdline"
)

func ExampleParse() {
	line := cmdline.Parse(`cd 'my app' && git commit -m "$(cat notes)" 2>&1 | tail -1 >/tmp/log`)
	for _, command := range line.Commands {
		fmt.Printf("%q\n", command.Args)
	}
	fmt.Println(line.Files, line.Doubt)
	// Output:
	// ["cd" "my app"]
	// ["git" "commit" "-m" "\"$(cat notes)\""]
	// ["cat" "notes"]
	// ["tail" "-1"]
	// [/tmp/log] it has a variable, a substitution or another expansion
}

func TestCommandsAreFoundAtAnyDepth(t *testing.T) {
	for _, text := range []string{
		"for f in *; do git add $f; done", "if true; then A=1 git add .; fi", "echo `git add`", "x=$(git add)",
		"cat <(git add)", "echo ${x:-$(git add)}", "cat <<E\n$(git add)\nE", "# first\ngit add", `! time 'g'it "add" &`,
	} {
		line := cmdline.Parse(text)
		found := slices.ContainsFunc(line.Commands, func(c cmdline.Command) bool {
			return len(c.Args) >= 2 && c.Args[0] == "git" && c.Args[1] == "add"
		})
		if !found || line.Doubt == nil {
			t.Errorf("%q gives %+v", text, line)
		}
	}
}

// allows reports whether the rules let a whole line by.
func allows(rules cmdline.Rules, text string) bool {
	line := cmdline.Parse(text)
	return line.Doubt == nil && line.Files == nil && !slices.ContainsFunc(line.Commands, func(c cmdline.Command) bool { return !rules.Allow(c) })
}

func TestRules(t *testing.T) {
	rules := cmdline.NewRules("go test *", "head", "cd *", "CI=1 make", "rm *.o", "echo '*'", "*", "A=1 *", "a && b", "quiet >/dev/null", "export CI=1")
	for _, text := range []string{
		"go test", "go  test ./... -run 'A|B$' \"a b\" a\\ b", `"go" 't'est`, "go test *.go ~/x HEAD~1 @{u}..HEAD", `go test "\$(x)" '$(x)' "a$"`,
		"go test 2>&1 | head", "go test >/dev/null 2>&1 </dev/null", "go test &>/dev/null", "go test |& head", "go test \\\n -v",
		"cd a && go test || head; head\nhead", "(cd a; go test) 2>&1", "{ head; }", "time go test", "! head",
		"CI='1' make", "rm *.o", `echo "*"`, "export CI=1; head",
	} {
		if !allows(rules, text) {
			t.Errorf("%q is refused: %v", text, cmdline.Parse(text).Doubt)
		}
	}
	for _, text := range []string{
		"", " ", "go", "go testx", "go 'test x'", "go t*", "./go test", "head -1", "go test; rm x", "go test | sh", "go test &", "go test (",
		"go test $(x)", "go test `x`", `go test "$(x)"`, "go test <(x)", "go test >(x)", "go test $X", "go test ${X@P}", "go test $((1))", "go test $[1]",
		`go test $'a'`, `go test $"a"`, "go test {a,b}", "go test {Z..a}", "go test @(a)", "go test \"$\\\n(x)\"", "go test # x", "(head # x\n)", "go test\r",
		"go test >x", "go test <x", "go test >&x", "go test 3>&1", "go test {a}>/dev/null", "go test >/dev/nul?", "go test <<<x", "go test <<E\nE", ">/dev/null",
		"go test &>/dev/null rm", "PATH=. go test", "PATH=.; go test", "CI=2 make", "'CI=1' make", "make", "a[1]=1 head", "export PATH=.",
		"rm a.o", "rm '*.o'", "echo *", "echo a", "anything", "A=1 anything", "a", "quiet",
		"head() { head; }", "if head; then head; fi", "while head; do head; done", "[[ a ]]", "((1))", "coproc head", "head | time head",
		strings.Repeat("( ", 17) + "head" + strings.Repeat(" )", 17), strings.Repeat("$(", 50_000), "go test " + strings.Repeat("a", 128<<10),
	} {
		if allows(rules, text) {
			t.Errorf("%.80q is allowed", text)
		}
	}
}

func TestSuggestions(t *testing.T) {
	for text, want := range map[string]string{
		"go test ./... 2>&1": "go test *", "time go vet": "go vet *", "CGO_ENABLED=0 go build .": "CGO_ENABLED=0 go build *", "ls *": "ls *",
		"npm run test:unit -- a": "npm run test:unit *", "python3 -m pytest -x": "python3 -m pytest *",
		"rm *": "", "bash *": "", "npm run *": "",
	} {
		if got, ok := cmdline.Parse(text).Commands[0].Suggest(); ok != (want != "") || ok && got != want {
			t.Errorf("%q gets %q, %v; want %q", text, got, ok, want)
		}
	}
	for _, text := range []string{
		"bash x.sh", "env go test", "xargs ls", "sudo ls", "python -c 'print(1)'", "npx tsc", "find . -name x", "timeout 5 ls", "sed -n 1p a",
		"rm -rf build", "git reset --hard", "git -c a=b log", "go run .", "npm run --shell=x a", "printf a", "/tmp/ls -l", "unknown a",
	} {
		if got, _ := cmdline.Parse(text).Commands[0].Suggest(); got != text {
			t.Errorf("%q gets %q, and not the exact command", text, got)
		}
	}
}

// pieces are what random lines are made of. The common ones are there several times.
var pieces = slices.Concat(
	slices.Repeat([]string{" ", " ", "a", "b ", "; a ", "'", `"`, `\`}, 3),
	strings.Fields("; && || | |& & ( ) { } ! # $ $( ` ${ $[ $(( <( = x= x+= [ ] , .. * ~ : - é 1 2 > >> < << &> >& /dev/null 2>&1 time"),
	[]string{"\n", "\t", " \\\n", "\\\n", "\r", "{ a ", "; }", "(a ", `"$"`, `''`, `""`},
)

// Bash is the judge. It finds no program, and so reports each command that it would have run.
// For a line that is not in doubt, those must be among the line's, and it may write no other file.
func TestBashRunsOnlyWhatALineIsSaidToHold(t *testing.T) {
	bash := need.Program(t, "bash")
	logs := t.TempDir()
	dir := t.TempDir()
	const prelude = `enable -n : [; command_not_found_handle() { local IFS=$'\1'; printf '%s\0' "$*" >>"$LOG"; }` + "\n"
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		script := prelude
		var texts []string
		for range 30 {
			text := "a " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 9).Draw(t, "line"), "")
			if line := cmdline.Parse(text); line.Doubt == nil && line.Files == nil {
				script += fmt.Sprintf("(LOG=%s/%d; >$LOG; eval '%s'; wait)\n", logs, len(texts), strings.ReplaceAll(text, "'", `'\''`))
				texts = append(texts, text)
			}
		}
		shell := exec.Command(bash, "-c", script+"true")
		shell.Dir = dir
		shell.Env = []string{"PATH=" + dir, "HOME=~"}
		if err := shell.Run(); err != nil {
			t.Fatal(err)
		}
		if made, _ := os.ReadDir(dir); len(made) > 0 {
			t.Fatalf("%v was made by one of %q", made, texts)
		}
		for i, text := range texts {
			log, _ := os.ReadFile(fmt.Sprintf("%s/%d", logs, i))
			for ran := range strings.SplitSeq(strings.TrimSuffix(string(log), "\x00"), "\x00") {
				if len(log) > 0 && !holds(cmdline.Parse(text), strings.Split(ran, "\x01")) {
					t.Fatalf("for %q, bash ran %q, which is not among %+v", text, ran, cmdline.Parse(text).Commands)
				}
				compared++
			}
		}
	})
	if compared < 300 {
		t.Errorf("only %d commands were compared", compared)
	}
}

// holds reports whether a line has a command with these arguments. A pattern stands for any one.
func holds(line cmdline.Line, args []string) bool {
	return slices.ContainsFunc(line.Commands, func(c cmdline.Command) bool {
		return slices.EqualFunc(c.Args, args, func(said, ran string) bool { return said == ran || strings.ContainsAny(said, "*[~") })
	})
}
