package coder_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/model"
)

// deskAllowing is in mode auto, with the given setting allow-commands.
func deskAllowing(t *testing.T, rules ...string) *desk {
	needSandbox(t)
	opts := coder.Options{Permissions: mode.Auto.Permissions()}
	opts.Settings.AllowCommands = rules
	return openDesk(t, newSession(t), opts)
}

// offerFor returns what always would keep for a call, which must be asked about.
func (d *desk) offerFor(call model.Block) (offer settings.Grants) {
	d.t.Helper()
	asked := false
	d.approver = func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
		asked = true
		offer = d.agent.Offer(q)
		return astralis.Decision{}, nil
	}
	d.send("Go on.", call)
	if !asked {
		d.t.Errorf("%s was not asked about", call.Arguments)
	}
	return offer
}

func TestRulesJudgeEachPartOfALine(t *testing.T) {
	d := deskAllowing(t, "echo *", "cat", "echo $HOME > home.txt")
	d.approver = func(context.Context, astralis.Question) (astralis.Decision, error) {
		return astralis.Decision{Approved: true}, nil
	}
	d.do(bash("ln -s $PWD /tmp/folder; ln -s $PWD/notes.txt /tmp/file; ln -s $PWD/none /tmp/dangling"))
	for command, want := range map[string]verdict{
		`echo "a b" 'c;d' 2>&1 | cat`:     runs,
		"echo a >/tmp/log; cat </tmp/log": runs,
		"echo $HOME > home.txt":           runs,
		"echo $HOME > home.txt; cat":      asks,
		"echo a | sh":                     asks,
		"echo $(echo a)":                  asks,
		"BASH_ENV=x cat":                  asks,
		"echo a >notes.txt":               asks,
		"echo a >" + d.file():             asks,
		"echo a >/tmp/.." + d.file():      asks,
		"echo a >/tmp/folder/notes.txt":   asks,
		"echo a >/tmp/file":               asks,
		"echo a >/tmp/dangling":           asks,
	} {
		if got := d.verdictOn(bash(command), false); got != want {
			t.Errorf("%s: the agent %s", command, got)
		}
	}
}

func TestAlwaysOffersRulesForWhatIsNotYetAllowed(t *testing.T) {
	d := deskAllowing(t, "head *")
	for command, want := range map[string][]string{
		"go test ./a 2>&1 | head -5 && go test ./b": {"go test *"},
		"cd a && rm -r build":                       {"cd *", "rm -r build"},
		"ls; rm *":                                  nil,
		"go test $(ls)":                             nil,
		"go test > log":                             {"go test > log"},
		"python -c 'a\nb'":                          nil,
		"a; b; c; d; e; f; g":                       nil,
	} {
		if got := d.offerFor(bash(command)).AllowCommands; !slices.Equal(got, want) {
			t.Errorf("%s: the offer is %q", command, got)
		}
	}
	for _, loosening := range []map[string]any{{"leaveSandbox": "why"}, {"unlock": []string{"notes.txt"}}} {
		loosening["command"] = "ls"
		if offer := d.offerFor(callOf("bash", loosening)); !offer.IsEmpty() {
			t.Errorf("%v: the offer is %s", loosening, offer)
		}
	}
}

func TestWhatIsKeptHoldsForOneProject(t *testing.T) {
	d := deskAllowing(t)
	project := d.agent.Workspace()
	for _, dir := range []string{".git", "part", "clone/.git"} {
		must(t, os.MkdirAll(filepath.Join(project, dir), 0o700))
	}
	offer := d.offerFor(bash("echo a"))
	must(t, d.agent.Keep(offer))
	if got := d.verdictOn(bash("echo b"), false); got != runs {
		t.Errorf("once it is kept, the agent %s", got)
	}
	saved, err := settings.Load()
	must(t, err)
	for dir, want := range map[string]string{project: `"echo *"`, project + "/part": `"echo *"`, project + "/clone": "", t.TempDir(): ""} {
		if got := saved.Grants.With(saved.KeptFor(dir)).String(); got != want {
			t.Errorf("%s is allowed %s", dir, got)
		}
	}

	must(t, d.agent.Forget(offer))
	saved, err = settings.Load()
	must(t, err)
	if got := d.verdictOn(bash("echo b"), false); got != asks || len(saved.Projects) > 0 {
		t.Errorf("once it is taken back, the agent %s, and the settings have %v", got, saved.Projects)
	}
}

func TestAQuestionAboutGitOffersTheRulesToo(t *testing.T) {
	s := newSession(t)
	needSandbox(t)
	must(t, exec.Command(need.Program(t, "git"), "init", "-q", s.Dir).Run())
	d := openDesk(t, s, coder.Options{Permissions: mode.Auto.Permissions()})
	for _, c := range []struct {
		args map[string]any
		want string
	}{
		{map[string]any{"command": "git add -A"}, `"git add *", writing to git`},
		{map[string]any{"command": `git commit -m "$(date)"`}, "writing to git"},
		{map[string]any{"command": "./release", "unlock": []string{".git"}}, `"./release", writing to git`},
		{map[string]any{"command": "git add -A", "leaveSandbox": "Let commands write to git"}, ""},
	} {
		if got := d.offerFor(callOf("bash", c.args)).String(); got != c.want {
			t.Errorf("%v: the offer is %s", c.args, got)
		}
	}
}
