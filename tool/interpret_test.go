//go:build unix

package tool_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/tool"
)

type ticket struct {
	Title    string   `json:"title"`
	Priority int64    `json:"priority,omitempty"`
	Urgent   *bool    `json:"urgent,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Links    []struct {
		URL string `json:"url,omitempty"`
	} `json:"links,omitempty"`
	Owner *struct {
		UserID int    `json:"userId"`
		Note   string `json:"note,omitempty"`
	} `json:"owner,omitempty"`
}

func readingSet(t testing.TB) *tool.Set {
	files := tool.PathRule{Root: t.TempDir(), Allow: []string{"**"}}
	anything := tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Allow() })
	set, err := tool.NewSet(
		tool.Policy{"read": files, "write": files, "edit": files, "find": files, "grep": files, "bash": anything, "file": anything},
		tool.Read(), tool.Write(), tool.Edit(), tool.Find(), tool.Grep(), tool.AgentBash("", nil, tool.AgentBashOptions{}),
		tool.Func("file", "", func(context.Context, ticket) (string, error) { return "", nil }))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestInterpretTakesTheOneReading(t *testing.T) {
	const edit = `edit {"edits":[{"newText":"b","oldText":"a"}],"path":"x"}`
	set := readingSet(t)
	for _, c := range [][3]string{
		{"read", `{"path":"x","offset":"2"}`, `read {"offset":2,"path":"x"}`},
		{"Read", `{"file_path":"x"}`, `read {"path":"x"}`},
		{"functions.read", `"{\"path\":\"x\"}"`, `read {"path":"x"}`},
		{"Glob", `{"pattern":"*"}`, `find {"pattern":"*"}`},
		{"write", `{"path":"x","content":"true","overwrite":"True"}`, `write {"content":"true","overwrite":true,"path":"x"}`},
		{"write", "{\"path\":\"x\",\"content\":\"a,]\n\tb\",}", `write {"content":"a,]\n\tb","path":"x"}`},
		{"edit", `{"path":"x","edits":"[{\"oldText\":\"a\",\"newText\":\"b\"}]"}`, edit},
		{"edit", `{"path":"x","edits":"{\"oldText\":\"a\",\"newText\":\"b\"}"}`, edit},
		{"edit", `{"path":"x","edits":{"old_text":"a","new_text":"b"}}`, edit},
		{"edit", `{"path":"x","oldText":"a","newText":"b"}`, edit},
		{"Edit", `{"file_path":"x","old_string":"a","new_string":"b","replace_all":true}`, `edit {"edits":[{"newText":"b","oldText":"a","replaceAll":true}],"path":"x"}`},
		{"grep", `{"pattern":"a","-i":true,"-C":"2"}`, `grep {"context":2,"ignoreCase":true,"pattern":"a"}`},
		{"Grep", `{"pattern":"a","output_mode":"files_with_matches"}`, `grep {"filesOnly":true,"pattern":"a"}`},
		{"Grep", `{"pattern":"a","output_mode":"content","-n":true}`, `grep {"pattern":"a"}`},
		{"bash", `{"command":"ls","leaveSandbox":false}`, `bash {"command":"ls"}`},
		{"bash", `{"command":"ls","description":"Lists."}`, `bash {"command":"ls"}`},
		{"file", "```json\n{\"title\":\"1\",\"priority\":\"9007199254740993\"}\n```", `file {"priority":9007199254740993,"title":"1"}`},
		{"file", `{"title":"a","urgent":"false","tags":"[\"b\"]","owner":{"user_id":"7","note":null}}`, `file {"owner":{"userId":7},"tags":["b"],"title":"a","urgent":false}`},
	} {
		name, args := set.Interpret(c[0], []byte(c[1]))
		if got := name + " " + string(args); got != c[2] {
			t.Errorf("%s %s is read as %s", c[0], c[1], got)
		}
		if _, err := set.Admit(name, args); err != nil {
			t.Errorf("%s %s: %v", c[0], c[1], err)
		}
	}
}

func TestInterpretGuessesNothing(t *testing.T) {
	set := readingSet(t)
	for _, c := range [][2]string{
		{"open", `{"path":"x"}`},
		{"read", `{"path":"x","file_path":"y"}`},
		{"read", `{"file":"x","file_path":"y"}`},
		{"read", `{"path":"x","path":"y"}`},
		{"read", `{"path":"x","offset":"two"}`},
		{"read", `{"path":"x","offset":"010"}`},
		{"read", `{"path":"x"`},
		{"read", `{"path":"x"}{"path":"y"}`},
		{"write", `{"path":"x","content":{"a":1}}`},
		{"write", `{"path":"x","content":"a","overwrite":"yes"}`},
		{"edit", `{"path":"x","oldText":"a"}`},
		{"edit", `{"path":"x","oldText":"c","newText":"d","edits":[{"oldText":"a","newText":"b"}]}`},
		{"bash", `{"command":"rm x","cwd":"sub"}`},
		{"file", `{"title":"a","description":"It would be lost."}`},
		{"file", `{"title":"a","tags":"b, c"}`},
		{"file", `{"title":null}`},
		{"file", `{"title":"a","links":{}}`},
		{"grep", `{"pattern":"a","-c":1}`},
		{"grep", `{"pattern":"a","output_mode":"count"}`},
		{"bash", `{"command":"ls","leaveSandbox":true}`},
	} {
		name, args := set.Interpret(c[0], []byte(c[1]))
		if _, err := set.Admit(name, args); err == nil {
			t.Errorf("%s %s is admitted as %s %s", c[0], c[1], name, args)
		}
	}
}

func TestInterpretLosesNothing(t *testing.T) {
	set := readingSet(t)
	encode := func(v any) string {
		text, _ := json.Marshal(v)
		return string(text)
	}
	rapid.Check(t, func(t *rapid.T) {
		tricky := rapid.OneOf(rapid.String(), rapid.StringMatching("[0-9,\\]}\"\\\\` \n]*|true|null"))
		want := ticket{Title: tricky.Draw(t, "title"), Priority: rapid.Int64().Draw(t, "priority"), Tags: rapid.SliceOfN(tricky, 1, 3).Draw(t, "tags")}
		quoted := func(v any) any { return rapid.SampledFrom([]any{v, encode(v)}).Draw(t, "form") }
		sent := encode(quoted(map[string]any{"Title": want.Title, "priority": quoted(want.Priority), "tags": quoted(want.Tags)}))
		_, args := set.Interpret("file", []byte(rapid.SampledFrom([]string{sent, "```\n" + sent + "\n```"}).Draw(t, "fence")))
		var got ticket
		if err := json.Unmarshal(args, &got); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%s is read as %s: %v", sent, args, err)
		}
	})
}
