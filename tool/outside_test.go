//go:build unix

package tool_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/tool"
)

// withOutside returns a tree, and tools that work in its folder "app". Of the rest,
// "private" needs a yes and "refused" is refused.
func withOutside(t *testing.T) (top, app *folder) {
	top = newFolder(t, "app/a", "word", "app/denied", "word", "lib/b", "word", "lib/.env", "word", "lib/.git/config", "word",
		"private/c", "word", "private/refused/d", "word", "settings/real.json", "word")
	var err error
	top.root, err = filepath.EvalSymlinks(top.root)
	noError(t, err)
	outside := func(path string) tool.Decision {
		switch {
		case strings.HasPrefix(path, top.at("private/refused")):
			return tool.Refuse("not there")
		case strings.HasPrefix(path, top.at("private")):
			return tool.Ask("May I?")
		}
		return tool.Allow()
	}
	app = &folder{t: t, root: top.at("app")}
	return top, app.under(tool.PathRule{Allow: []string{"**"}, Deny: []string{"denied"}, AskFirst: tool.IsSecret, Outside: outside})
}

func TestOutsideDecidesWhatIsRead(t *testing.T) {
	top, app := withOutside(t)
	app.link("link", "../private/c")
	for path, question := range map[string]string{"../lib/b": "", top.at("lib/b"): "", "../private/c": "May I?", "link": "May I?", "../lib/.env": "secrets"} {
		a, err := app.admit("read", object{"path": path})
		noError(t, err)
		equal(t, a.Question == "", question == "")
		mentions(t, a.Question, question)
		equal(t, app.call("read", object{"path": path}).Text, "word")
	}
	refused(t, app.failure("read", object{"path": "../private/refused/d"}), "not there")
	refused(t, app.failure("read", object{"path": "../app/denied"}), "excluded")
	failsWith(t, app.failure("read", object{"path": "../lob/b"}), "did you mean ../lib/b?")
}

func TestSearchesOutside(t *testing.T) {
	top, app := withOutside(t)
	equal(t, app.call("grep", object{"pattern": "word", "path": ".."}).Text, "../lib/b:1:word\n../settings/real.json:1:word\na:1:word\n"+
		"[Entries that the policy excludes: 1.]\n[Skipped as they may hold secrets: ../private, ../lib/.env. Giving one as path asks the user.]")
	equal(t, app.call("grep", object{"pattern": "word", "path": top.at("private")}).Text, top.at("private/c")+":1:word\n[Entries that the policy excludes: 1.]")
	equal(t, app.call("ls", object{"path": ".."}).Text, "app/\nlib/\nprivate/\nsettings/\n")
	for _, pattern := range []string{"b", "lib/b", "../lib/b", top.at("lib/b")} {
		equal(t, app.call("find", object{"pattern": pattern, "path": "..", "limit": 1}).Text[:9], "../lib/b\n")
	}
	failsWith(t, app.failure("find", object{"pattern": "../lib/*"}), "as path")
}

func TestChangesOutside(t *testing.T) {
	top, app := withOutside(t)
	change := detailsAs[tool.Change](t, app.call("edit", edits("../lib/b", "word", "new")))
	equal(t, change.Path, top.at("lib/b"))
	equal(t, app.call("write", object{"path": "../lib/new/c", "content": "new"}).Text, "Created ../lib/new/c: +1 lines.")
	equal(t, top.get("lib/b")+top.get("lib/new/c"), "newnew")

	app.link("astralis.config.json", "../settings/real.json")
	for _, path := range []string{"../lib/.git/config", "../lib/.astralis/new", "../settings/real.json"} {
		refused(t, app.failure("write", object{"path": path, "content": "", "overwrite": true}), "read-only")
	}
}

func TestACallKnowsItsPath(t *testing.T) {
	top, app := withOutside(t)
	app.link("link", "a")
	where := tool.Tool{Name: "where", Parameters: []byte(`{"type":"object"}`), Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		resolved, named := call.Path()
		return tool.Result{Text: resolved + " " + named}, nil
	}}
	var err error
	app.set, err = tool.NewSet(tool.Policy{"where": tool.PathRule{Root: app.root, Allow: []string{"**"}}}, where)
	noError(t, err)
	equal(t, app.call("where", object{"path": "./link"}).Text, top.at("app/a")+" "+top.at("app/link"))
}
