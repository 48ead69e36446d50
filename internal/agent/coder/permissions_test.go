package coder_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// A verdict is what the agent does with a call.
type verdict string

const (
	runs    verdict = "runs unasked"
	asks    verdict = "asks"
	refuses verdict = "refuses"
)

// verdictOn has the model make a call, with the given answer to any question. It fails
// the test unless the call is made just when it needs no yes, or has one.
func (d *desk) verdictOn(call model.Block, yes bool) verdict {
	d.t.Helper()
	asked := false
	d.approver = func(context.Context, astralis.Question) (astralis.Decision, error) {
		asked = true
		return astralis.Decision{Approved: yes}, nil
	}
	d.send("Go on.", call)
	made := slices.ContainsFunc(d.chat.Head().Step.Events, func(e *journal.Event) bool { return e.Type == journal.TypeToolCall })
	switch {
	case asked && made != yes:
		d.t.Errorf("%s %s: with the answer %t, made is %t", call.Name, call.Arguments, yes, made)
		return asks
	case asked:
		return asks
	case made:
		return runs
	}
	return refuses
}

func needSandbox(t *testing.T) {
	box, err := sandbox.New(sandbox.Config{Workspace: t.TempDir()})
	if err == nil {
		err = box.Check()
	}
	if err != nil {
		need.Missing(t, err)
	}
}

func extraTool(name string) tool.Tool {
	type args struct {
		Text string `json:"text,omitempty"`
	}
	return tool.Func(name, "", func(context.Context, args) (string, error) { return "ok", nil })
}

func readOf(path string) model.Block { return callOf("read", map[string]any{"path": path}) }

// writeTo writes what each file of [furnishedDesk] has already, so that the call can't fail.
func writeTo(path string) model.Block {
	return callOf("write", map[string]any{"path": path, "content": "text\n", "overwrite": true})
}

// furnishedDesk has files in the workspace, in the user's home and in an added folder.
func furnishedDesk(t *testing.T, opts coder.Options) *desk {
	s := newSession(t)
	s.RunsDir = filepath.Join(s.Dir, "journals")
	home := realpath.Of(os.Getenv("HOME"))
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "config"))
	for _, path := range []string{
		s.Dir + "/a.txt", s.Dir + "/.env", s.Dir + "/.git/config", s.Dir + "/journals/a.txt",
		home + "/diary.txt", home + "/added/a.txt", home + "/config/astralis/a.txt",
	} {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte("text\n"), 0o600))
	}
	must(t, os.Symlink(home+"/diary.txt", s.Dir+"/to-diary"))
	must(t, os.Symlink(".env", s.Dir+"/to-env"))
	opts.AddDirs = []string{home + "/added"}
	opts.Extra = []tool.Tool{extraTool("extra"), extraTool("trusted")}
	opts.Settings = settings.Settings{Grants: settings.Grants{AllowCommands: []string{"echo one", "echo two"}}, AllowTools: []string{"trusted"}}
	return openDesk(t, s, opts)
}

func TestPermissionsByMode(t *testing.T) {
	needSandbox(t)
	const marker = "[redacted secret: KEY]"
	type byMode [5]verdict // read-only, ask, auto, sandboxed, unbound
	var (
		always     = byMode{runs, runs, runs, runs, runs}
		never      = byMode{refuses, refuses, refuses, refuses, refuses}
		asAnEdit   = byMode{refuses, asks, runs, runs, runs}
		asACommand = byMode{refuses, asks, asks, runs, runs}
	)
	cases := []struct {
		name string
		call model.Block
		want byMode
	}{
		{"read a file", readOf("a.txt"), always},
		{"list the workspace", callOf("ls", map[string]any{}), always},
		{"find files", callOf("find", map[string]any{"pattern": "*.txt"}), always},
		{"search", callOf("grep", map[string]any{"pattern": "text"}), always},
		{"recall", callOf("recall", map[string]any{"query": "text"}), always},
		{"read in an added folder", readOf("~/added/a.txt"), always},
		{"read secrets", readOf(".env"), byMode{asks, asks, asks, asks, asks}},
		{"read secrets through a link", readOf("to-env"), byMode{asks, asks, asks, asks, asks}},
		{"read outside", readOf("~/diary.txt"), byMode{asks, asks, asks, asks, runs}},
		{"read outside through a link", readOf("to-diary"), byMode{asks, asks, asks, asks, runs}},
		{"read a missing file outside", readOf("~/none.txt"), byMode{refuses, refuses, refuses, refuses, runs}},
		{"read Astralis's own files", readOf("~/config/astralis/a.txt"), never},

		{"write a file", writeTo("a.txt"), asAnEdit},
		{"write in an added folder", writeTo("~/added/a.txt"), asAnEdit},
		{"write secrets", writeTo(".env"), byMode{refuses, asks, asks, asks, asks}},
		{"write outside", writeTo("~/diary.txt"), never},
		{"write outside through a link", writeTo("to-diary"), never},
		{"write in .git", writeTo(".git/config"), never},
		{"write among the journals", writeTo("journals/a.txt"), never},
		{"write Astralis's own files", writeTo("~/config/astralis/a.txt"), never},

		{"run a command", bash("true"), byMode{runs, asks, asks, runs, runs}},
		{"run an allowed command", bash("echo one"), always},
		{"run a chain of allowed commands", bash("echo one && echo two"), always},
		{"run a chain that is partly allowed", bash("echo one && true"), byMode{runs, asks, asks, runs, runs}},
		{"leave the sandbox", callOf("bash", map[string]any{"command": "echo one", "leaveSandbox": "why"}), byMode{refuses, asks, asks, asks, runs}},
		{"take off a lock", callOf("bash", map[string]any{"command": "echo one", "unlock": []string{"a.txt"}}), byMode{refuses, asks, asks, asks, runs}},
		{"pass a hidden value to a command", bash("echo " + marker), never},

		{"call another tool", callOf("extra", map[string]any{}), asACommand},
		{"call an allowed tool", callOf("trusted", map[string]any{}), always},
		{"pass a hidden value to an allowed tool", callOf("trusted", map[string]any{"text": marker}), never},
	}
	for i, m := range mode.All() {
		t.Run(string(m), func(t *testing.T) {
			d := furnishedDesk(t, coder.Options{Permissions: m.Permissions()})
			for _, c := range cases {
				for _, yes := range []bool{false, true} {
					if got := d.verdictOn(c.call, yes); got != c.want[i] {
						t.Errorf("%s: the agent %s, but should be one that %s", c.name, got, c.want[i])
					}
				}
			}
		})
	}
}

func TestEachActionOfCustomPermissionsHolds(t *testing.T) {
	d := furnishedDesk(t, coder.Options{Permissions: mode.ReadOnly.Permissions()})
	for permission, want := range map[mode.Permission]verdict{mode.Allow: runs, mode.AskFirst: asks, mode.Deny: refuses} {
		for _, c := range []struct {
			call        model.Block
			permissions mode.Permissions
		}{
			{readOf("a.txt"), mode.Permissions{Read: permission, Write: mode.Deny, Shell: mode.Deny}},
			{writeTo("a.txt"), mode.Permissions{Read: mode.Allow, Write: permission, Shell: mode.Deny}},
			{bash("true"), mode.Permissions{Read: mode.Allow, Write: mode.Deny, Shell: permission, Unbound: true}},
		} {
			must(t, d.agent.SetPermissions(c.permissions))
			if got := d.verdictOn(c.call, true); got != want {
				t.Errorf("%s under %s: the agent %s", c.call.Name, c.permissions.Name(), got)
			}
		}
	}
}

func TestOnlyAChosenModeLetsAnotherToolRunUnasked(t *testing.T) {
	needSandbox(t)
	d := furnishedDesk(t, coder.Options{Permissions: mode.Sandboxed.Permissions(), ShellByDefault: true})
	extra := callOf("extra", map[string]any{})
	if command, other := d.verdictOn(bash("true"), true), d.verdictOn(extra, true); command != runs || other != asks {
		t.Errorf("by default, a command %s and another tool %s", command, other)
	}
	must(t, d.agent.SetPermissions(mode.Sandboxed.Permissions()))
	if got := d.verdictOn(extra, true); got != runs {
		t.Errorf("in a chosen mode, another tool %s", got)
	}
}

func TestATaskWithNobodyToAskIsToldSo(t *testing.T) {
	d := newDesk(t, mode.Ask)
	d.model.next = model.Content{edit("one", "1")}
	_, err := d.session.StartTask(t.Context(), d.agent, "Go on.", nil, d.options())
	must(t, err)
	if said := d.model.results[0].Content.Text(); d.text() != "one\ntwo\nthree\n" || !strings.Contains(said, "nobody to ask") {
		t.Errorf("the file has %q, and the model was told: %s", d.text(), said)
	}
}

// The task is resumed in a mode that would not ask about an edit which can only fail.
func TestAnAnswerCountsForAChangeThatMustFail(t *testing.T) {
	for yes, want := range map[bool]string{true: "is not in the file", false: "not this one"} {
		d := newDesk(t, mode.Ask)
		must(t, d.agent.SetPermissions(mode.Permissions{Read: mode.AskFirst, Write: mode.AskFirst, Shell: mode.Deny}))
		d.model.next = model.Content{edit("four", "4")}
		opts := d.options()
		opts.Park = true
		parked, err := d.session.StartTask(t.Context(), d.agent, "Go on.", nil, opts)
		stop, ok := errors.AsType[*astralis.InterruptedError](err)
		if !ok {
			t.Fatalf("the task ended with %v", err)
		}
		must(t, d.agent.SetPermissions(mode.Ask.Permissions()))
		opts.Choices.Answers = map[string]astralis.Decision{stop.StepID: {Approved: yes, Note: "not this one"}}
		_, err = d.session.ResumeTask(t.Context(), d.agent, parked.Journal, opts)
		must(t, err)
		if said := d.model.results[0].Content.Text(); !strings.Contains(said, want) {
			t.Errorf("after the answer %t the model was told: %s", yes, said)
		}
		_, err = coder.Replay(t.Context(), parked.Journal)
		must(t, err)
	}
}
