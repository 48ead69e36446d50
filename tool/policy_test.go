//go:build unix

package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/tool"
)

type query struct {
	Text  string `json:"text"`
	Limit int    `json:"limit,omitempty"`
}

func echoTool(name string) tool.Tool {
	return tool.Func(name, "", func(_ context.Context, q query) (query, error) { return q, nil })
}

func TestNewSetRefusesWhatIsNotConfined(t *testing.T) {
	root := t.TempDir()
	all := []string{"**"}
	paths := tool.PathRule{Root: root, Allow: all}
	for _, c := range []struct {
		tool tool.Tool
		rule tool.Rule
		says string
	}{
		{echoTool("e"), nil, "no rule"},
		{echoTool("e"), tool.All(), "empty"},
		{echoTool("e"), tool.All(paths, tool.All()), "empty"},
		{echoTool("e"), tool.All(nil), "nil"},
		{echoTool("e"), tool.RuleFunc(nil), "nil"},
		{echoTool("e"), tool.All(paths, tool.Unrestricted{}), "only rule"},
		{echoTool("e"), tool.PatternRule{Arg: "text"}, "at least one"},
		{echoTool("e"), tool.PatternRule{Arg: "text", Patterns: []string{"a)|(b"}}, "regexp"},
		{echoTool("e"), tool.CommandRule{}, "at least one"},
		{echoTool("e"), tool.CommandRule{Commands: []string{"ls $(pwd)"}}, "never run"},
		{echoTool("e"), tool.CommandRule{Commands: []string{"ls"}, ExtraChars: "$"}, "ExtraChars"},
		{echoTool("e"), tool.CommandRule{Commands: []string{"ls"}, ExtraChars: "\n"}, "ExtraChars"},
		{echoTool("a.b"), tool.Unrestricted{}, "letters"},
		{tool.Tool{Name: "e"}, tool.Unrestricted{}, "Run"},
		{tool.Func("e", "", func(context.Context, string) (string, error) { return "", nil }), tool.Unrestricted{}, "object"},
		{tool.Func("e", "", func(context.Context, struct{ C chan int }) (string, error) { return "", nil }), tool.Unrestricted{}, "chan"},
		{tool.Read(), tool.Unrestricted{}, "PathRule"},
		{tool.Read(), tool.All(paths, paths), "exactly one"},
		{tool.Read(), tool.PathRule{Root: root, Allow: all, Arg: "file"}, `"path"`},
		{tool.Read(), tool.PathRule{Root: root}, "Allow"},
		{tool.Read(), tool.PathRule{Allow: all}, "Root"},
		{tool.Read(), tool.PathRule{Root: root + "/absent", Allow: all}, "folder"},
		{tool.Read(), tool.PathRule{Root: root, Allow: all, Deny: []string{"["}}, "glob"},
		{tool.Read(), tool.PathRule{Root: root, Allow: all, Deny: []string{"/secrets"}}, "relative"},
	} {
		_, err := tool.NewSet(tool.Policy{c.tool.Name: c.rule}, c.tool)
		failsWith(t, err, c.says)
	}
	_, err := tool.Read().Run(t.Context(), tool.Call{Args: json.RawMessage(`{"path":"go.mod"}`)})
	failsWith(t, err, "only from a Set")
}

func TestAdmit(t *testing.T) {
	policy := tool.Policy{"a": tool.PatternRule{Arg: "text", Patterns: []string{"x|xy"}}, "b": tool.Unrestricted{}}
	first, err := tool.NewSet(policy, echoTool("a"))
	noError(t, err)
	second, err := tool.NewSet(policy, echoTool("b"))
	noError(t, err)
	_, err = tool.Join(first, first)
	failsWith(t, err, "two tools")
	set, err := tool.Join(first, nil, second)
	noError(t, err)
	equal(t, len(set.Tools()), 2)

	a, err := set.Admit("a", json.RawMessage(`{"text":"xy", "limit": null }`))
	noError(t, err)
	equal(t, string(a.Args), `{"text":"xy"}`)
	result, err := a.Tool.Run(t.Context(), tool.Call{Args: a.Args})
	noError(t, err)
	equal(t, result.Text+string(result.Structured), `{"text":"xy"}{"text":"xy"}`)

	for _, args := range []string{``, `null`, `[]`, `{"text":`, `{"text":null}`, `{"text":1}`, `{"text":"x","more":1}`, `{"text":"no","text":"x"}`} {
		_, err := set.Admit("a", json.RawMessage(args))
		if _, ok := errors.AsType[*tool.ArgumentError](err); !ok {
			t.Errorf("%s: got %v", args, err)
		}
	}
	for _, args := range []string{`{"text":"xyz"}`, `{"text":"ax"}`, `{"text":"x\n"}`} {
		_, err = set.Admit("a", json.RawMessage(args))
		refused(t, err, "matches none")
		_, err = a.Tool.Run(t.Context(), tool.Call{Args: json.RawMessage(args)})
		refused(t, err, "matches none")
	}
	_, err = set.Admit("c", nil)
	refused(t, err, `["a" "b"]`)
	_, err = (*tool.Set)(nil).Admit("a", nil)
	refused(t, err, "no such tool")

	refused(t, policy.Check("c", object{}), "no rule")
	refused(t, policy.Check("a", object{}), "must be given")
	refused(t, policy.Check("a", object{"text": 1}), "string")
	refused(t, policy.Check("a", object{"text": "x", "TEXT": "unchecked"}), "spelled")
}

func TestAYesCoversOneCall(t *testing.T) {
	decision := tool.Ask("May I?")
	f := newFolder(t, "a", "A", "b", "B").under(tool.PathRule{Allow: []string{"**"}},
		tool.RuleFunc(func(r tool.Request) tool.Decision {
			equal(t, r.Path == "a" || r.Path == "b", true)
			return decision
		}))
	f.link("link", "a")
	a, err := f.admit("read", object{"path": "link"})
	noError(t, err)
	equal(t, a.Question, "May I?")
	run := func(each tool.Tool, args string) error {
		_, err := each.Run(t.Context(), tool.Call{Args: json.RawMessage(args)})
		return err
	}
	noError(t, run(a.Tool, string(a.Args)))
	refused(t, run(f.set.Tools()[0], string(a.Args)), "person's yes")
	refused(t, run(a.Tool, `{"path":"b"}`), "person's yes")
	noError(t, os.Remove(f.at("link")))
	f.link("link", "b")
	refused(t, run(a.Tool, string(a.Args)), "person's yes")
	decision = tool.Refuse("the mode has changed")
	refused(t, run(a.Tool, string(a.Args)), "the mode has changed")
	decision = tool.Decision{}
	refused(t, run(a.Tool, string(a.Args)), "does not allow")
}

func TestCommandRule(t *testing.T) {
	policy := tool.Policy{"bash": tool.CommandRule{
		Commands: []string{"git status", "head", "make clean && make"},
		Patterns: []string{"git (diff|log)( --stat)?", "echo .*"},
	}}
	for _, command := range []string{"git status", "git diff --stat", "git status | head", "git log&&head; head || head", "make clean && make"} {
		noError(t, policy.Check("bash", object{"command": command}))
	}
	for command, says := range map[string]string{
		"git status && git clean -fd": `"git clean -fd" is not an allowed command`,
		"echo a; rm b":                `"rm b"`,
		"git status -s":               "not an allowed",
		"make":                        "not an allowed",
		"git -c alias.x=!touch x x":   "not an allowed",
		"echo a & rm b":               "background",
		"echo a\nrm b":                `"rm b"`,
		"echo $(rm b)":                "substitution",
		"echo `rm b`":                 "substitution",
		"echo a > b":                  `the file "b"`,
		"head < /tmp/b":               `the file "/tmp/b"`,
		"PATH=. head":                 "not an allowed",
		"echo *":                      "'*'",
		"echo 'a'":                    `'\''`,
		"git status ;; head":          "malformed",
		"":                            "no command",
	} {
		refused(t, policy.Check("bash", object{"command": command}), says)
	}
	refused(t, policy.Check("bash", object{"command": "head", "leaveSandbox": "why not"}), "outside the sandbox")
	failsWith(t, tool.Policy{"bash": tool.Unrestricted{}}.Check("bash", object{}), "CommandRule")
}

// The shell is the judge here: it is given two harmless functions, and must never
// reach the second through a line that the rule lets by.
func TestNoCommandGetsPastTheRule(t *testing.T) {
	bash := need.Program(t, "bash")
	dir := t.TempDir()
	policy := tool.Policy{"bash": tool.CommandRule{Patterns: []string{`(?s)good( .*)?`}, ExtraChars: `'"#*!`}}
	parts := []string{"good ", "good ", "bad ", " ", ";", "&&", "||", "|", "&", "\n", "'", `"`, "#", "`", "$(", ")", `\`, "<(", "> ", "=", "!"}
	allowed := 0
	rapid.Check(t, func(t *rapid.T) {
		script := "good() { :; }; bad() { : > reached; }\n"
		for range 30 {
			line := "good " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 6).Draw(t, "line"), "")
			if policy.Check("bash", object{"command": line}) == nil {
				allowed++
				script += "eval '" + strings.ReplaceAll(line, "'", `'\''`) + "'; wait\n"
			}
		}
		shell := exec.Command(bash, "-c", script+"true")
		shell.Dir, shell.Env = dir, []string{"PATH=" + dir}
		noError(t, shell.Run())
		if made, _ := os.ReadDir(dir); len(made) > 0 {
			t.Fatalf("made %v:\n%s", made, script)
		}
	})
	equal(t, allowed > 50, true)
}

func TestPathRule(t *testing.T) {
	outside := newFolder(t, "secret", "")
	f := newFolder(t, "src/a.go", "", "src/deep/b.go", "", "src/private/key", "", "other/c.go", "", "top.md", "", "docs/d.md", "")
	f.link("src/out", outside.root)
	f.link("src/dangling", outside.at("absent"))
	f.link("src/loop", "loop")
	f.link("src/aside", "../other")
	f.link("src/alias", "private/key")
	f.link("down", "src/deep")
	outside.link("root", f.root)
	rule := tool.PathRule{Root: outside.at("root"), Allow: []string{"src/**", "*.md"}, Deny: []string{"src/Private/"}}
	policy := tool.Policy{"read": rule, "ls": rule, "mine": rule}
	for _, name := range []string{"src/a.go", "./src//a.go", "src/new/file", "src/deep/../a.go", "top.md", "down/b.go", f.at("top.md"), outside.at("root/top.md"), "./@x.md", "a..b.md"} {
		noError(t, policy.Check("read", object{"path": name}))
	}
	for says, names := range map[string][]string{
		"outside":       {"..", "src/../../x", outside.at("secret"), "src/out/secret", "src/out/new/file", f.root + "-twin/a.md", "/"},
		"leads nowhere": {"src/dangling", "src/dangling/new", "src/loop"},
		"matches none":  {"other/c.go", "docs/d.md", "src/aside/c.go", "."},
		"excluded":      {"src/private/key", "src/PRIVATE/key", "src/alias"},
		"ambiguous":     {"down/../top.md"},
		"plain path":    {"~/x.md", "~x.md", "@top.md", "file:///top.md"},
		"control":       {"a\x00.md", "a\n.md", "a\u00a0b.md", "a\u202fb.md"},
		"empty":         {""},
		"longer":        {strings.Repeat("a/", 3000)},
	} {
		for _, name := range names {
			refused(t, policy.Check("read", object{"path": name}), says)
		}
	}
	noError(t, policy.Check("ls", object{}))
	refused(t, policy.Check("ls", object{"path": "other"}), "matches none")
	refused(t, policy.Check("mine", object{"path": "."}), "matches none")
	refused(t, policy.Check("mine", object{}), "must be given")
	rule.Default = "other"
	refused(t, tool.Policy{"mine": rule}.Check("mine", object{}), "matches none")
}

func TestPathRulesFilterResults(t *testing.T) {
	f := newFolder(t, "secrets.txt", "dummy", "a.txt", "dummy", "a.bin", "dummy", "vault/b.txt", "dummy", "d/c.txt", "dummy").
		under(tool.PathRule{Allow: []string{"**/*.txt"}, Deny: []string{"secrets.txt", "vault"}})
	const note = "[Entries that the policy excludes: 3.]"
	equal(t, f.call("grep", object{"pattern": "dummy"}).Text, "a.txt:1:dummy\nd/c.txt:1:dummy\n"+note)
	equal(t, f.call("find", object{"pattern": "*"}).Text, "a.txt\nd/c.txt\n"+note)
	equal(t, f.call("ls", object{}).Text, "a.txt\nd/\n"+note)
}

func TestSecretFilesAskFirst(t *testing.T) {
	for _, name := range []string{".env", "app/.ENV.local", "prod.env", ".envrc", "tls/server.key", "a.pem", "id_ed25519", ".ssh/deploy", ".aws/credentials", ".netrc", "deploy_key"} {
		equal(t, name+map[bool]string{false: " is not secret"}[tool.IsSecret(name)], name)
	}
	for _, name := range []string{".env.example", ".env.local.sample", "id_rsa.pub", "env.go", "key.go", ".environment", "credentials"} {
		equal(t, name+map[bool]string{true: " is secret"}[tool.IsSecret(name)], name)
	}
	f := newFolder(t, ".env", "KEY=hidden", ".env.example", "KEY=").under(tool.PathRule{Allow: []string{"**"}, AskFirst: tool.IsSecret})
	f.link("notes", ".env")
	for name, args := range map[string]object{"read": {"path": "notes"}, "grep": {"path": ".env", "pattern": "KEY"}} {
		a, err := f.admit(name, args)
		noError(t, err)
		mentions(t, a.Question, `".env"`)
		mentions(t, f.call(name, args).Text, "hidden")
	}
	text := f.call("grep", object{"pattern": "KEY"}).Text
	mentions(t, text, ".env.example:1:KEY=\n", "may hold secrets: .env.")
	equal(t, strings.Contains(text, "hidden"), false)
}

func TestProtectedFilesAreReadOnly(t *testing.T) {
	f := newFolder(t, ".git/config", "a", "settings/real.json", "a", "sub/.git", "gitdir: store", "sub/store/config", "a", "hooks/pre-commit", "a")
	f.link("alias", ".git")
	f.link("astralis.config.json", "settings/real.json")
	f.link(".astralis", "unmade")
	f.link(".git/hooks", "../hooks")
	for _, name := range []string{".git/config", ".GIT/config", ".g\u200cit/config", "alias/config", "alias/new", "new/.git", "sub/.astralis/runs/x", "unmade/x", ".Aſtralis/x",
		"Astralis.Config.JSON", "sub/astralis.config.json", "settings/real.json", "sub/store/config", "hooks/pre-commit"} {
		refused(t, f.failure("write", object{"path": name, "content": "b", "overwrite": true}), "read-only")
		refused(t, f.failure("edit", edits(name, "a", "b")), "read-only")
	}
	equal(t, f.call("read", object{"path": ".git/config"}).Text, "a")
	for _, name := range []string{".gitignore", ".github/ci.yml", "settings/other.json", "sub/store2"} {
		f.call("write", object{"path": name, "content": "b"})
	}
}

func TestAChainOfLinksProtectsAFileThatIsNotThereYet(t *testing.T) {
	f := newFolder(t)
	f.link("astralis.config.json", "second")
	f.link("second", "unmade.json")
	refused(t, f.failure("write", object{"path": "unmade.json", "content": "{}"}), "read-only")
}

// A rule that runs after the path rule stands in for a change made between the
// last check and the open.
func TestALinkSwappedInAfterTheCheck(t *testing.T) {
	outside := newFolder(t, "f", "SECRET")
	for _, swap := range [][2]string{{"d", outside.root}, {"d", "denied"}, {"d/f", outside.at("f")}, {"d/f", "../denied/f"}} {
		for name, args := range map[string]object{
			"read":  {"path": "d/f"},
			"grep":  {"path": "d/f", "pattern": "."},
			"edit":  edits("d/f", "SECRET", "x"),
			"write": {"path": "d/f", "content": "x", "overwrite": true},
		} {
			f, checks := newFolder(t, "d/f", "plain", "denied/f", "SECRET"), 0
			failsWith(t, f.under(tool.PathRule{Allow: []string{"d/**"}}, tool.RuleFunc(func(tool.Request) tool.Decision {
				if checks++; checks == 2 {
					noError(t, os.RemoveAll(f.at(swap[0])))
					f.link(swap[0], swap[1])
				}
				return tool.Allow()
			})).failure(name, args), "can't "+name)
			equal(t, outside.get("f")+f.get("denied/f"), "SECRETSECRET")
		}
	}
}

func TestNoPathGetsPastTheRule(t *testing.T) {
	top := newFolder(t, "out/f", "SECRET", "in/denied/f", "SECRET", "in/.git/f", "kept", "in/ok/deep/f", "plain")
	f := (&folder{t: t, root: top.at("in")}).under(tool.PathRule{Allow: []string{"**"}, Deny: []string{"denied"}})
	for name, target := range map[string]string{"up": "..", "ok/out": top.at("out"), "ok/in": "../denied", "ok/f": "../denied/f",
		"git": ".git", "down": "ok/deep", "void": "../out/new", "ok/deep/top": "../.."} {
		f.link(name, target)
	}
	offLimits := func() (state string) {
		for _, pattern := range []string{"*", "out/*", "in/denied/*", "in/.git/*"} {
			names, _ := filepath.Glob(top.at(pattern))
			for _, name := range names {
				data, _ := os.ReadFile(name)
				state += name + "=" + string(data) + "\n"
			}
		}
		return state
	}
	before, done := offLimits(), 0
	parts := []string{"..", ".", "", "ok", "deep", "up", "out", "in", "denied", "git", ".git", "down", "void", "top", "new"}
	rapid.Check(t, func(t *rapid.T) {
		f.t = t
		for range 4 {
			dir := rapid.SampledFrom([]string{".", f.root}).Draw(t, "start") + "/" +
				strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 5).Draw(t, "parts"), "/")
			for name, args := range map[string]object{
				"read":  {"path": dir + "/f"},
				"grep":  {"path": dir, "pattern": "."},
				"edit":  edits(dir+"/f", "SECRE!", "x"),
				"write": {"path": dir + "/f", "content": "x", "overwrite": true},
			} {
				result, err := f.try(name, args)
				if err != nil {
					result.Text = err.Error()
				} else {
					done++
				}
				equal(t, strings.Contains(result.Text+string(result.Details), "SECRET"), false)
			}
		}
		equal(t, offLimits(), before)
	})
	equal(t, done > 50, true)
}
