package instructions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// files gives the text of each path from the repository ~/repo. Text after "-> " is a link's target.
type files map[string]string

// lay makes a home folder with the files, and returns the repository's path.
func lay(t *testing.T, all files) string {
	home := realpath.Of(t.TempDir())
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(name, "")
	}
	repo := filepath.Join(home, "repo")
	all[".git/config"] = "Git's config"
	for name, text := range all {
		path := filepath.Join(repo, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return repo
}

func promptOf(found *instructions.Found) string { return promptFor(found, 200_000) }

func promptFor(found *instructions.Found, window int) string {
	return strings.Join(found.Prompt(func() int { return window }), "\n")
}

// want checks that text has each part exactly once or, after "!", not at all.
func want(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		count := 1
		part, absent := strings.CutPrefix(part, "!")
		if absent {
			count = 0
		}
		if strings.Count(text, part) != count {
			t.Errorf("want %q %d times in:\n%.2000s", part, count, text)
		}
	}
}

func skill(description string) string { return "---\ndescription: " + description + "\n---\nBody" }

func TestWhatIsLoaded(t *testing.T) {
	large := strings.Repeat("x", 200<<10)
	for name, c := range map[string]struct {
		files           files
		dir             string
		choice          settings.PersonalFiles
		prompt, entries []string
	}{
		"AGENTS.md outranks CLAUDE.md": {
			files:   files{"AGENTS.md": "One", "CLAUDE.md": "Two", ".claude/CLAUDE.md": "Three", "CLAUDE.local.md": "Four", ".cursorrules": "Five"},
			prompt:  []string{"One", "!Two", "!Three", "!Four", "!Five"},
			entries: []string{" CLAUDE.md is left out: its folder has AGENTS.md", ".cursorrules is left out", "CLAUDE.local.md is left out: you wrote it for another agent"},
		},
		"local notes add to it once accepted": {
			files:  files{"AGENTS.md": "One", "CLAUDE.local.md": "Two @../out.md", "../out.md": "Outside"},
			choice: settings.AllPersonalFiles,
			prompt: []string{"One", "Two", "!Outside"},
		},
		"an agent's settings are not imported": {
			files: files{
				"CLAUDE.md": "@.claude/settings.local.json @.mcp.json @.vscode/mcp.json @.codex/config.toml @astralis.config.json @package.json", "package.json": "One",
				".claude/settings.local.json": "Secret", ".mcp.json": "Secret", ".vscode/mcp.json": "Secret", ".codex/config.toml": "Secret", "astralis.config.json": "Secret",
			},
			prompt: []string{"One", "!Secret"},
		},
		"a personal skill's link leads only to a skill": {
			files: files{
				"../.claude/skills/a/SKILL.md": "-> ../../CLAUDE.md", "../.claude/CLAUDE.md": "Private",
				"../.claude/skills/b/SKILL.md": "-> ../../../hosts.yml", "../hosts.yml": "Private",
				"../.claude/skills/c": "-> ../projects/p", "../.claude/projects/p/SKILL.md": "Private",
				"../.claude/skills/d": "-> ../plugins/x/d", "../.claude/plugins/x/d/SKILL.md": skill("One"),
				"../.claude/skills/e/SKILL.md": "-> ../../../dotfiles/e.md", "../dotfiles/e.md": skill("Two"),
			},
			prompt:  []string{"!Private", "One", "Two"},
			entries: []string{"~/hosts.yml, which is not Markdown", "~/.claude/CLAUDE.md, which is not among"},
		},
		"an empty AGENTS.md does not": {
			files:  files{"AGENTS.md": "\n", "claude.MD": "\uFEFFOne\r\nline", ".Claude/Claude.md": "Two"},
			prompt: []string{"\nOne\nline\n", "Two"},
		},
		"one is a link to the other": {
			files:   files{"AGENTS.md": "-> CLAUDE.md", "CLAUDE.md": "One @a.md", "a.md": "Two"},
			prompt:  []string{"One", "Two"},
			entries: []string{"!left out"},
		},
		"a link that git wrote as text": {files: files{"AGENTS.md": "CLAUDE.md", "CLAUDE.md": "One"}, prompt: []string{"One"}},
		"imports": {
			files: files{
				"CLAUDE.md": "See @a.md, (@docs/b.md#part) and **@my\\ c.md**. Ask @alice about @types/node or me@x.md. @gone.md\n\n" +
					"`see @x.md` ``a ` @x.md``\n\n- item\n  ~~~\n  @x.md\n  ~~~\n\n````\n```\n@x.md\n````\n\n<!-- Aside @x.md -->\n",
				"a.md": "One @CLAUDE.md", "docs/b.md": "Two @../a.md @d_e.txt", "docs/d_e.txt": "Three", "my c.md": "Four", "x.md": "Never",
			},
			prompt:  []string{"See", "One", "Two", "Three", "Four", "!Never", "!Aside"},
			entries: []string{"gone.md is left out: CLAUDE.md imports it, but there is no such file", "!alice", "!types"},
		},
		"imports stay in the repository": {
			files: files{
				"CLAUDE.md": "@../out.md @~/out2.md @link.md @.env @env.md @.git/config @logo.png", "../out.md": "Outside", "../out2.md": "Outside",
				"link.md": "-> ../out.md", ".env": "Secret", "env.md": "-> .env", "logo.png": "Binary\x00",
			},
			prompt:  []string{"!Outside", "!Secret", "!Git's", "!Binary"},
			entries: []string{"link.md is left out: CLAUDE.md imports it, but it leads out", "env.md is left out", "git's own", "not text"},
		},
		"imports are limited": {
			files: files{
				"CLAUDE.md": "@1.md @large.md @more.md", "1.md": "@2.md", "2.md": "@3.md", "3.md": "@4.md", "4.md": "@5.md", "5.md": "Fifth @6.md", "6.md": "Sixth",
				"large.md": "Large " + large, "more.md": "More " + large,
			},
			prompt:  []string{"Fifth", "!Sixth", "Large", "!More"},
			entries: []string{"more than 5 imports deep", "over 256 KiB"},
		},
		"personal instructions are offered": {
			files:   files{"../.claude/CLAUDE.md": "One", "../.codex/AGENTS.md": "Two", "../.config/astralis/AGENTS.md": "Own @~/notes.md", "../notes.md": "Notes"},
			prompt:  []string{"!One", "!Two", "Own", "Notes"},
			entries: []string{"~/.claude/CLAUDE.md is left out: you wrote it for another agent", "~/.codex/AGENTS.md is left out"},
		},
		"and used once accepted": {
			files:  files{"../.claude/CLAUDE.md": "One @.credentials.json", "../.claude/.credentials.json": "Secret", "../.claude/rules/a.md": "Two", "../.codex/AGENTS.md": "Two"},
			choice: settings.AllPersonalFiles,
			prompt: []string{"One", "Two", "!Secret"},
		},
		"a project's file gains nothing by a personal import": {
			files:  files{"../.config/astralis/AGENTS.md": "@~/repo/a.md", "a.md": "One @~/out.md", "../out.md": "Outside"},
			prompt: []string{"One", "!Outside"},
		},
		"a home folder in git is no project": {
			files:  files{"../.git/HEAD": "", "../.claude/CLAUDE.md": "Personal", "../out.md": "Outside", "../loose/CLAUDE.md": "One @../out.md"},
			dir:    "../loose",
			prompt: []string{"One", "!Personal", "!Outside"},
		},
		"nor is the home folder itself": {
			files:  files{"../.claude/CLAUDE.md": "Personal", "../CLAUDE.md": "One @.claude/CLAUDE.md"},
			dir:    "..",
			prompt: []string{"One", "!Personal"},
		},
		"skills in every place": {
			files: files{
				"app/.agents/skills/a/SKILL.md": skill("Nearest"), ".agents/skills/a/SKILL.md": skill("Farther"), "../.claude/skills/a/SKILL.md": skill("Farthest"),
				".claude/skills/x/b/SKILL.md": skill("Nested"), ".claude/skills/y/b/skill.md": skill("Namesake"), ".claude/skills/x/b/templates/SKILL.md": skill("Sample"),
				"shared/c/SKILL.md": skill("Linked"), ".agents/skills/c": "-> ../../shared/c", ".claude/skills/c": "-> ../../shared/c", ".claude/skills/loop": "-> .",
				".claude/skills/flat.md": skill("Flat"), ".claude/skills/README.md": "Readme", ".claude/commands/d.md": skill("Command"),
				"../.agents/skills/e/SKILL.md": skill("Personal"), ".claude/skills/e": "-> ../../../.agents/skills/e",
				"../out/SKILL.md": skill("Outside"), ".claude/skills/out": "-> ../../../out", ".claude/skills/gone": "-> nowhere",
				".claude/skills/f/SKILL.md": skill("Manual\ndisable-model-invocation: true"),
				".claude/skills/g/SKILL.md": skill("Manual too"), ".claude/skills/g/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false",
			},
			dir: "app",
			prompt: []string{
				"Nearest", "!Farthe", "- b (../.claude/skills/x/b/SKILL.md): Nested", "- y:b (", "!Sample", "- c (../shared/c/SKILL.md): Linked",
				"Flat", "!Readme", "!Command", "Personal", "!Outside", "!Manual",
			},
			entries: []string{"~/.claude/skills/a/SKILL.md is left out: .agents/skills/a/SKILL.md has the same name", "skills/out is left out: it leads out", "skills/gone is left out", "!skills/e is"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			found := instructions.NewFinder(filepath.Join(lay(t, c.files), c.dir), c.choice).Find()
			want(t, promptOf(found), c.prompt...)
			want(t, fmt.Sprint(found.Entries), c.entries...)
		})
	}
}

func TestWhatAppliesToOnePath(t *testing.T) {
	repo := lay(t, files{
		"CLAUDE.md": "Root", "app/main.go": "", "lib/CLAUDE.md": "Library @../CLAUDE.md", "lib/.claude/skills/a/SKILL.md": skill("Local skill"),
		".claude/rules/go.md": "---\npaths: *.go\n---\nGo rule", ".claude/rules/deep/all.md": "Always",
	})
	found := instructions.NewFinder(repo+"/app", "").Find()
	want(t, promptOf(found), "Root", "Always", "!Go rule", "!Library")
	given := map[string]int{}
	isNew := func(path string) bool {
		given[path]++
		return given[path] == 1
	}
	want(t, promptOf(found.At(repo+"/lib/a.txt", isNew)), "Library", "Local skill", "!Root", "!Go rule")
	want(t, promptOf(found.At(repo+"/lib/a.go", isNew)), "Go rule", "!paths", "!Library")
	want(t, promptOf(found.At(repo+"/app/main.go", isNew)), "!Go rule")
}

func TestALongListOfSkillsKeepsToItsBudget(t *testing.T) {
	for count, parts := range map[int][]string{
		20:   {"skill-0019/SKILL.md): Word", "!More skills"},
		200:  {"skill-0000/SKILL.md): Word", "More skills", "skill-0199", "!and more"},
		1000: {"skill-0000/SKILL.md): Word", "and more, under .claude/skills"},
	} {
		all := files{}
		for i := range count {
			all[fmt.Sprintf(".claude/skills/skill-%04d/SKILL.md", i)] = skill(strings.Repeat("Word ", 150))
		}
		found := instructions.NewFinder(lay(t, all), "").Find()
		want(t, promptOf(found), parts...)
		if size := len(promptOf(found)); size > 8400 || len(found.Commands()) != count+len(new(instructions.Found).Commands()) {
			t.Errorf("%d skills take %d bytes, and give %d commands", count, size, len(found.Commands()))
		}
		if small := promptFor(found, 4096); len(small) > 1200 || !strings.Contains(small, "skill-0000") {
			t.Errorf("in a small window, %d skills take %d bytes:\n%s", count, len(small), small)
		}
	}
}

func TestOnlyTheSkillsOwnFoldersAreOpened(t *testing.T) {
	repo := lay(t, files{
		"../.claude/skills/a/SKILL.md": skill("Plain"),
		"../.claude/skills/b/SKILL.md": "-> ../../../dots/b/SKILL.md", "../dots/b/SKILL.md": skill("File by file"),
		"../.claude/skills/c/SKILL.md": "-> ../../SKILL.md", "../.claude/SKILL.md": skill("Beside the keys"),
		"../.claude/skills/d": "-> ../../repo/d", "d/SKILL.md": skill("Being written"),
	})
	got := strings.ReplaceAll(strings.Join(instructions.NewFinder(repo, "").SkillFolders(), " "), filepath.Dir(repo), "~")
	if got != "~/.claude/skills ~/dots/b" {
		t.Errorf("got %s", got)
	}
}

func TestArguments(t *testing.T) {
	for body, filled := range map[string]string{
		"All: $ARGUMENTS.":                              `All: one "two $1".`,
		"From $1 to $2, not $3":                         "From one to two $1, not $3",
		"From $0 to $1, or $ARGUMENTS[0]":               "From one to two $1, or one",
		`$1 costs $1.50, $10, $2M or \$2 in $HOME`:      "one costs $1.50, $10, $2M or $2 in $HOME",
		"---\narguments: a b c\n---\n$a, $b, [$c], $d":  "one, two $1, [], $d",
		"```\nawk '{print $1}'\n```":                    "```\nawk '{print $1}'\n```",
		"---\nargument-hint: N\n---\n```\nshow $1\n```": "```\nshow one\n```",
	} {
		found := instructions.NewFinder(lay(t, files{".claude/commands/go.md": body}), "").Find()
		want(t, found.Expand(`/Go one "two $1"`), `/Go one "two $1"`, ">\n"+filled+"\n<")
		for _, other := range []string{"go", " /go", "/gone", "/"} {
			want(t, found.Expand(other), "!<command")
		}
	}
}
