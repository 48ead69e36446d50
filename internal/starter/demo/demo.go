// Package demo holds a small broken project, and a script with which the coding
// agent repairs it. The project needs nothing but a shell.
package demo

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"strings"

	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
)

// Task is what the agent is asked to do.
const Task = "The tests fail (run them with: sh test.sh). Find the cause and fix it, without changing the tests."

//go:embed project
var files embed.FS

// Create writes the project to a new temporary folder, and returns that.
func Create() (string, error) {
	project, _ := fs.Sub(files, "project") // the name is valid
	dir, err := os.MkdirTemp("", "astralis-demo-")
	if err != nil {
		return "", err
	}
	return dir, os.CopyFS(dir, project)
}

// Model returns a stand-in that makes the calls a capable model would.
func Model() model.Provider {
	say := func(text, tool, args string) astralistest.Reply {
		return astralistest.Together(astralistest.Text(text), astralistest.Call(tool, json.RawMessage(args)))
	}
	return &astralistest.Model{Info: model.Info{Name: "scripted/demo"}, Script: astralistest.Script{"*": {
		say("I will start with the failures.", "bash", `{"command": "sh test.sh"}`),
		say("Both have two separators in a row.", "read", `{"path": "slug.sh"}`),
		say("Each separator becomes a dash of its own. A run of them should become one.", "edit",
			`{"path": "slug.sh", "edits": [{"oldText": "s/[^a-z0-9]/-/g", "newText": "s/[^a-z0-9]\\{1,\\}/-/g"}]}`),
		say("Now the tests again.", "bash", `{"command": "sh test.sh"}`),
		report,
	}}}
}

// report claims success only if the real tests did pass.
func report(ctx context.Context, req *model.Request) (*model.Reply, error) {
	output := req.Messages[len(req.Messages)-1].Content.Text()
	if strings.Count(output, "ok    ") != 3 {
		return nil, &model.Error{Message: "the tests did not pass, which the script has no answer to:\n" + output}
	}
	return astralistest.Text("Fixed `slug.sh`: it turned each separator into its own dash, and now turns a run of them into one. "+
		"All three tests pass. I did not check titles with letters outside ASCII.")(ctx, req)
}
