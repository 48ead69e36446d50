package coder_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/model"
)

// A hostDesk has a user who says yes to the site "good", and no to all else.
type hostDesk struct {
	*desk
	// good and bad are commands that ask the proxy for a site on the host's loopback.
	good, bad string
	asked     int
	// thinking, if set, is called before each answer.
	thinking func()
}

func newHostDesk(t *testing.T) *hostDesk {
	need.Program(t, "bwrap")
	need.Program(t, "curl")
	site := func() string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "a page") }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	good := site()
	const curl = "curl -sf --noproxy '' http://"
	d := &hostDesk{desk: newDesk(t, mode.Sandboxed), good: curl + good, bad: curl + site()}
	d.approver = func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		d.asked++
		if d.thinking != nil {
			d.thinking()
		}
		return astralis.Decision{Approved: strings.Contains(q.Question, good)}, ctx.Err()
	}
	return d
}

// expect checks how many questions there have been, and how often the last result has a text.
func (d *hostDesk) expect(asked, times int, text string) {
	d.t.Helper()
	result := d.model.results[len(d.model.results)-1].Content.Text()
	if d.asked != asked || strings.Count(result, text) != times {
		d.t.Fatalf("want %d questions and %q %d times, and got %d and:\n%s", asked, text, times, d.asked, result)
	}
}

func (d *hostDesk) touch(name string) {
	must(d.t, os.WriteFile(filepath.Join(d.agent.Workspace(), name), nil, 0o600))
}

func (d *hostDesk) await(name string) {
	for {
		if _, err := os.Stat(filepath.Join(d.agent.Workspace(), name)); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func startJob(command string) model.Block {
	return callOf("bash", map[string]any{"command": "until [ -e go ]; do sleep 0.01; done; " + command, "background": true})
}

func awaitJob() model.Block { return callOf("job", map[string]any{"id": 1, "wait": 60}) }

func TestAHostIsAskedAboutOnceInAConversation(t *testing.T) {
	d := newHostDesk(t)
	d.do(bash("for i in 1 2 3 4; do " + d.good + " & " + d.bad + " & done; wait"))
	d.expect(2, 4, "a page")
	d.expect(2, 1, "[Network:")

	d.restarts = true
	d.do(bash(d.good + "; " + d.bad))
	d.expect(2, 1, "a page")
	d.expect(2, 1, "was refused: the user said no")
	d.do(bash("false"))
	d.expect(2, 0, "[Network:")
	_, err := coder.ReplayChat(t.Context(), d.chat.Path())
	must(t, err)

	must(t, d.chat.Close())
	d.chat = d.session.NewChat(d.agent, "")
	d.do(bash(d.good))
	d.expect(3, 1, "a page")
}

func TestAModelIsToldOfAYesThatCameTooLate(t *testing.T) {
	d := newHostDesk(t)
	d.thinking = func() {
		d.touch("asked")
		d.await("gone")
	}
	d.do(bash(d.good + " & until [ -e asked ]; do sleep 0.01; done; kill $!; wait; sleep 1; touch gone"))
	d.expect(1, 1, "If the command failed, run it again")
}

func TestAQuestionThatIsInterruptedIsAskedAgain(t *testing.T) {
	d := newHostDesk(t)
	ctx, interrupt := context.WithCancel(t.Context())
	d.thinking = interrupt
	d.model.next = model.Content{bash(d.good)}
	if _, err := d.chat.Send(ctx, "Go on.", d.options()); err == nil {
		t.Fatal("the turn was not interrupted")
	}
	d.do(bash(d.good))
	d.expect(2, 1, "a page")
	_, err := coder.ReplayChat(t.Context(), d.chat.Path())
	must(t, err)
}

func TestAJobsQuestionIsPutByTheNextCall(t *testing.T) {
	d := newHostDesk(t)
	d.do(startJob(d.good + " & " + d.good + "; wait"))
	d.touch("go")
	d.do(awaitJob())
	d.expect(1, 2, "a page")
}

func TestAJobsQuestionIsDroppedOnceItHasGivenUp(t *testing.T) {
	d := newHostDesk(t)
	d.do(startJob(d.good + " --max-time 1; sleep 1; touch gone"))
	d.touch("go")
	d.await("gone")
	d.do(awaitJob())
	d.expect(0, 1, "gave up before the user could be asked")
}

func TestWithNobodyToAskAJobIsRefusedAtOnce(t *testing.T) {
	d := newHostDesk(t)
	d.approver = nil
	d.do(startJob(d.good + "; touch gone"))
	d.touch("go")
	d.await("gone")
	d.do(awaitJob())
	d.expect(0, 1, "there is nobody to ask")
}

// A ponderer is a model that does something before each answer.
type ponderer struct {
	*obedient
	ponder func()
}

func (p ponderer) Generate(ctx context.Context, request *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	p.ponder()
	return p.obedient.Generate(ctx, request, stream)
}

func TestPackagesAreBorrowedWhileTheModelThinks(t *testing.T) {
	s := newSession(t)
	need.Program(t, "bwrap")
	must(t, os.MkdirAll(filepath.Join(os.Getenv("HOME"), ".nuget/packages/a/1"), 0o700))
	d := openDesk(t, s, coder.Options{Permissions: mode.Sandboxed.Permissions()})
	opts := d.options()
	opts.Provider = ponderer{&d.model, func() {
		for links := []string(nil); links == nil; time.Sleep(10 * time.Millisecond) {
			links, _ = filepath.Glob(os.Getenv("XDG_CACHE_HOME") + "/astralis/sandbox/*/home/.nuget/packages/a/1")
		}
	}}
	_, err := d.chat.Send(t.Context(), "Think.", opts)
	must(t, err)
}

func TestWhatIsDownloadedOutsideTheSandboxIsBorrowedInTheSameConversation(t *testing.T) {
	s := newSession(t)
	need.Program(t, "bwrap")
	versions := filepath.Join(os.Getenv("HOME"), ".nuget/packages/a")
	must(t, os.MkdirAll(versions+"/1", 0o700))
	d := &hostDesk{desk: openDesk(t, s, coder.Options{Permissions: mode.Sandboxed.Permissions()})}
	d.approver = func(context.Context, astralis.Question) (astralis.Decision, error) {
		return astralis.Decision{Approved: true}, nil
	}
	list := bash("cd ~/.nuget/packages/a; echo *")
	d.do(list, callOf("bash", map[string]any{"command": "mkdir " + versions + "/2", "leaveSandbox": "to sign in"}), list)
	d.expect(0, 1, "1 2")
	must(t, os.Mkdir(versions+"/3", 0o700))
	d.do(list)
	d.expect(0, 1, "1 2 3")
}
