//go:build unix

package tool_test

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/tool"
)

func (f *folder) lenient(more ...tool.Rule) *folder {
	return f.under(tool.PathRule{Allow: []string{"**"}, Deny: []string{"denied"}, AskFirst: tool.IsSecret, Lenient: true}, more...)
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	const shot = "Shot 9.41\u202fAM.txt"
	f := newFolder(t)
	t.Setenv("HOME", f.at("home"))
	var judged string
	f = f.lenient(tool.RuleFunc(func(r tool.Request) tool.Decision {
		judged = r.Path
		return tool.Allow()
	}))
	for name, ways := range map[string][]string{
		shot:                  {shot, "Shot 9.41 AM.txt", `Shot\ 9.41\ AM.txt`, "'Shot 9.41 AM.txt'", `@"Shot 9.41 AM.txt"`, "file://" + f.root + "/Shot%209.41%E2%80%AFAM.txt"},
		"議事録\u3000一月/a.md":    {"議事録\u3000一月/a.md", "議事録 一月/a.md", "@議事録 一月/a.md", f.at("議事録 一月/a.md")},
		"cafe\u0301":          {"caf\u00e9"},
		"th\u00e9":            {"the\u0301", `"th\303\251"`},
		"Ada’s notes":         {"Ada's notes", "Ada's\u00a0notes"},
		"Bo's notes":          {"Bo’s notes"},
		"src/two\nlines":      {`"src/two\nlines"`, `src/"two\nlines"`, "src/two\nlines"},
		"@types/x":            {"@types/x", "./@types/x", "@@types/x"},
		"types/x":             {"types/x"},
		"~$lock":              {"~$lock", "@~$lock"},
		`"quoted"`:            {`"quoted"`},
		"home/notes":          {"~/notes", "@~/notes", "@home/notes", "@" + f.at("home/notes"), "file://localhost" + f.at("home/notes")},
		"100%41":              {"file://" + f.at("100%41")},
		"\u200eleft to right": {"left to right"},
	} {
		f.put(name, "old")
		if name == "types/x" || name == "@types/x" {
			f.put("@types/x", "old", "types/x", "old")
		}
		for _, typed := range ways {
			f.call("write", object{"path": typed, "content": "written", "overwrite": true})
			f.call("edit", edits(typed, "written", "edited"))
			equal(t, judged, name)
			equal(t, f.get(name), "edited")
			equal(t, f.call("read", object{"path": typed}).Text, "edited")
			mentions(t, f.call("grep", object{"path": typed, "pattern": "edited"}).Text, ":1:edited")
		}
	}
	equal(t, f.call("ls", object{"path": "議事録 一月"}).Text, "a.md\n")
	equal(t, f.call("ls", object{"path": "~"}).Text, "notes\n")
	equal(t, f.call("find", object{"pattern": "*9.41 AM*"}).Text, shot+"\n")
	equal(t, f.call("grep", object{"pattern": "edited", "glob": "caf\u00e9", "filesOnly": true}).Text, "cafe\u0301\n")
}

func TestAnotherReadingIsTakenOnlyIfItIsTheOnlyOne(t *testing.T) {
	f := newFolder(t, "a b", "plain", "a\u00a0b", "odd", "c\u00a0d", "", "c\u202fd", "", "src/a", "", "my\u00a0docs/a", "", "denied/a", "", "my\u00a0.env", "").lenient()
	equal(t, f.call("read", object{"path": "a b"}).Text, "plain")
	equal(t, f.call("read", object{"path": "a\u00a0b"}).Text, "odd")
	failsWith(t, f.failure("read", object{"path": "c d"}), "did you mean c\u00a0d, c\u202fd?")

	for typed, made := range map[string]string{"my docs/new": "my\u00a0docs/new", "@scope/new": "@scope/new", "新\u3000規": "新\u3000規", `"in quotes"`: "in quotes"} {
		f.call("write", object{"path": typed, "content": "new"})
		equal(t, f.get(made), "new")
	}
	refused(t, f.failure("write", object{"path": "@src/new", "content": ""}), `"src/new" or "./@src/new"`)
	refused(t, f.failure("write", object{"path": "new\n", "content": ""}), "control")
	for _, typed := range []string{"@denied/a", `"denied/a"`, `denie\d/a`, "file://" + f.at("%64enied/a")} {
		refused(t, f.failure("read", object{"path": typed}), "excluded")
	}
	refused(t, f.failure("read", object{"path": "file:///"}), "outside")
	a, err := f.admit("read", object{"path": `my .en\v`})
	noError(t, err)
	mentions(t, a.Question, `"my\u00a0.env"`)
}

func TestEveryNameThatIsShownCanBeUsed(t *testing.T) {
	f := newFolder(t).lenient()
	parts := []string{"a", " ", "\u202f", "\u3000", "\n", "\t", `"`, "'", "’", `\`, "@", "~", "file:", "%41", "é", "*", ".."}
	if os.WriteFile(f.at("\xe9"), nil, 0o600) == nil { // macOS takes only UTF-8
		parts = append(parts, "\xe9")
	}
	name := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 4).Draw(t, "parts"), "")
	}).Filter(func(name string) bool { return name != ".." })
	rapid.Check(t, func(t *rapid.T) {
		f.t = t
		noError(t, os.RemoveAll(f.root))
		file := name.Draw(t, "folder") + "/" + name.Draw(t, "file")
		f.put(file, "old")
		folder := strings.TrimSuffix(f.call("ls", object{}).Text, "\n")
		found := strings.TrimSuffix(f.call("find", object{"pattern": "*", "path": folder}).Text, "\n")
		f.call("edit", edits(found, "old", "new"))
		equal(t, f.get(file), "new")
		equal(t, f.call("grep", object{"pattern": "new", "path": found}).Text, found+":1:new\n")
	})
}

func TestAStrictRuleTakesOnlyExactNames(t *testing.T) {
	f := newFolder(t, "a\u202fb/c\u3000d", "text")
	equal(t, f.call("read", object{"path": "a\u202fb/c\u3000d"}).Text, "text")
	f.call("write", object{"path": "a\u202fb/new", "content": ""})
	failsWith(t, f.failure("read", object{"path": "a\u202fb/c d"}), "did you mean a\u202fb/c\u3000d?")

	// A tool of the user's own would not know how a lenient rule read its argument.
	policy := tool.Policy{"mine": tool.PathRule{Root: f.root, Allow: []string{"**"}, Lenient: true}}
	refused(t, policy.Check("mine", object{"path": "@a"}), "plain path")
}

func TestAMissingFileNamesTheNearOnes(t *testing.T) {
	f := newFolder(t, "src/parser.go", "", "src/README.md", "", "src/util.ts", "", "src/lex.go", "", "denied/a", "").lenient()
	f.link("linked", "denied")
	for typed, says := range map[string]string{
		"src/parsre.go": "did you mean src/parser.go?",
		"src/util.js":   "did you mean src/util.ts?",
		"src/README":    "did you mean src/README.md?",
		"scr/parser.go": "did you mean src/parser.go?",
		"src/main.go":   "top of the workspace",
		"denid/a":       "top of the workspace",
		"linkd/a":       "top of the workspace",
	} {
		failsWith(t, f.failure("read", object{"path": typed}), says)
		failsWith(t, f.failure("edit", edits(typed, "a", "b")), says)
	}
}
