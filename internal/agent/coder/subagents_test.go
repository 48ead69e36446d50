package coder_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/model"
)

type fields = map[string]any

// delegating returns a model whose turn makes the given calls of the tool "agent", and whose sub-agents give the replies.
func delegating(replies []astralistest.Reply, jobs ...fields) *astralistest.Model {
	var calls []astralistest.Reply
	for _, job := range jobs {
		calls = append(calls, astralistest.Call("agent", job))
	}
	script := astralistest.Script{"turn": {astralistest.Together(calls...), astralistest.Text("Done.")}, "*": replies}
	return &astralistest.Model{Script: script, Info: model.Info{ContextWindow: 200_000}}
}

func TestTheAgentToolIsCheapToOffer(t *testing.T) {
	m := delegating([]astralistest.Reply{astralistest.Text("Found.")}, fields{"prompt": "Look."})
	_, err := newDesk(t, mode.Auto).chat.Send(t.Context(), "Go.", astralis.Options{Provider: m})
	must(t, err)
	tools := m.Requests()[0].Tools
	definition, err := json.Marshal(tools[slices.IndexFunc(tools, func(t model.Tool) bool { return t.Name == "agent" })])
	must(t, err)
	if size := len(definition) + len(`{"type":"function","function":},`); size > 430 {
		t.Errorf("its definition takes %d bytes: %s", size, definition)
	}
}

func TestSubAgentsAreHeldToTheCallsOfOneMessage(t *testing.T) {
	var endless []astralistest.Reply
	for limit := range 50 {
		endless = append(endless, astralistest.Call("read", fields{"path": "notes.txt", "limit": limit + 1}))
	}
	job := fields{"prompt": "Look.", "readOnly": true}
	m := delegating(endless, job, job, job)
	d := newDesk(t, mode.Auto)
	d.chat.MaxModelCalls = 10
	_, err := d.chat.Send(t.Context(), "Go.", astralis.Options{Provider: m})
	must(t, err)
	if calls := len(m.Requests()); calls > 10+3 { // each sub-agent and their parent have a last word
		t.Errorf("%d calls were made", calls)
	}
	if told, _ := lastResults(m, "1"); strings.Count(told, "used up") != 3 {
		t.Errorf("the parent was told: %s", told)
	}
	_, err = coder.ReplayChat(t.Context(), d.chat.Path())
	must(t, err)
}

// lastResults returns the texts of the tool results in a step's last request, and that request.
func lastResults(m *astralistest.Model, stepID string) (texts string, last model.Request) {
	for _, request := range m.Requests() {
		if request.Origin.StepID == stepID {
			last = request
		}
	}
	for _, message := range last.Messages {
		if message.Role == model.RoleTool {
			texts += message.Content.Text() + "\n"
		}
	}
	return texts, last
}

func TestASubAgentWritesOnlyOnceThePlanIsAccepted(t *testing.T) {
	job := astralistest.Call("agent", fields{"prompt": "Write it."})
	m := &astralistest.Model{Info: model.Info{ContextWindow: 200_000}, Script: astralistest.Script{
		"turn": {job, astralistest.Call("propose_plan", fields{"plan": "Write."}), job, astralistest.Text("Done.")},
		"*":    {astralistest.Call("write", fields{"path": "new.txt", "content": "new"}), astralistest.Text("Tried.")},
	}}
	d := newDesk(t, mode.Auto)
	written := filepath.Join(d.agent.Workspace(), "new.txt")
	accept := func(context.Context, astralis.Question) (astralis.Decision, error) {
		if _, err := os.Stat(written); err == nil {
			t.Error("the file was written before the plan was accepted")
		}
		return astralis.Decision{Approved: true}, nil
	}
	d.chat.SetPlanning(true)
	_, err := d.chat.Send(t.Context(), "Go.", astralis.Options{Provider: m, Approver: accept})
	must(t, err)
	_, err = os.Stat(written)
	must(t, err)
	for stepID, onlyReads := range map[string]bool{"1.1.2": true, "1.3.2": false} {
		_, request := lastResults(m, stepID)
		if strings.Contains(request.System, "You can change no file") != onlyReads || strings.Contains(request.System, "propose_plan") {
			t.Errorf("sub-agent %s was told: %s", stepID, request.System)
		}
	}
	_, err = coder.ReplayChat(t.Context(), d.chat.Path())
	must(t, err)
}

func TestTheUsersHooksHoldForASubAgent(t *testing.T) {
	opts := coder.Options{Permissions: mode.Unbound.Permissions()}
	opts.Settings.Hooks.BeforeTool = []string{"read: echo no reading; exit 1", "agent: ! grep Forbidden"}
	opts.Settings.Hooks.AfterEdit = []string{`echo formatted >>"$ASTRALIS_FILE"`}
	m := delegating([]astralistest.Reply{
		astralistest.Call("read", fields{"path": "notes.txt"}),
		astralistest.Call("write", fields{"path": "new.txt", "content": "new\n"}),
		astralistest.Text("Written."),
	}, fields{"prompt": "Write."}, fields{"prompt": "Forbidden."})
	d := openDesk(t, newSession(t), opts)
	_, err := d.chat.Send(t.Context(), "Go.", astralis.Options{Provider: m})
	must(t, err)
	if told, _ := lastResults(m, "1.1.2"); !strings.Contains(told, "no reading") || !strings.Contains(told, "+formatted") {
		t.Errorf("the sub-agent was told: %s", told)
	}
	if told, _ := lastResults(m, "1"); !strings.Contains(told, "Written.\nnot run: refused") {
		t.Errorf("the parent was told: %s", told)
	}
	_, err = coder.ReplayChat(t.Context(), d.chat.Path())
	must(t, err)
	d.undo()
	if _, err := os.Stat(filepath.Join(d.agent.Workspace(), "new.txt")); err == nil {
		t.Error("undo left the sub-agent's file")
	}
}

func TestAMisspeltToolInAHookOrADefinitionIsWarnedOf(t *testing.T) {
	opts := coder.Options{Permissions: mode.Auto.Permissions()}
	opts.Settings.Hooks.BeforeTool = []string{"Bsah,Write,mcp__db__query,ed*: exit 1"}
	d := openDesk(t, newSession(t), opts)
	var warnings string
	d.agent.WarnTo(func(err error) { warnings += err.Error() + "\n" })
	dir := filepath.Join(d.agent.Workspace(), ".agents", "agents")
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "scout.md"), []byte("---\ndescription: d\ndisallowedTools: Wirte, WebSearch\n---"), 0o600))
	job := fields{"prompt": "Look.", "name": "scout"}
	_, err := d.chat.Send(t.Context(), "Go.", astralis.Options{Provider: delegating([]astralistest.Reply{astralistest.Text("Found.")}, job, job)})
	must(t, err)
	wantIn(t, warnings, `exit 1" names the tool "bsah"`, `the sub-agent scout names the tool "wirte"`)
	if strings.Count(warnings, "names the tool") != 2 {
		t.Errorf("the warnings are: %s", warnings)
	}
}

func TestSubAgentsFetchOnlyFromAHostThatTheUserAllows(t *testing.T) {
	var served atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		served.Add(1)
		_, _ = io.WriteString(w, "the page")
	}))
	defer site.Close()
	for _, c := range []struct {
		allowed bool
		served  int32
	}{{allowed: false, served: 0}, {allowed: true, served: 2}} {
		job := fields{"prompt": "Look.", "readOnly": true}
		m := delegating([]astralistest.Reply{astralistest.Call("fetch", fields{"url": site.URL}), astralistest.Text("Tried.")}, job, job)
		var asked atomic.Int32
		answer := func(context.Context, astralis.Question) (astralis.Decision, error) {
			asked.Add(1)
			return astralis.Decision{Approved: c.allowed}, nil
		}
		d := newDesk(t, mode.Auto)
		_, err := d.chat.Send(t.Context(), "Go.", astralis.Options{Provider: m, Approver: answer})
		must(t, err)
		if asked.Load() != 1 {
			t.Errorf("%+v: the user was asked %d times", c, asked.Load())
		}
		if told, _ := lastResults(m, "1.2.2"); served.Load() != c.served || strings.Contains(told, "the page") != c.allowed {
			t.Errorf("%+v: %d pages were served, and a sub-agent was told: %s", c, served.Load(), told)
		}
	}
}

// A priced model is one of several, of which those with "dear" or "opus" in their names cost more.
type priced struct{ *astralistest.Model }

func (p priced) Describe(ctx context.Context, name string) (model.Info, error) {
	info, err := p.Model.Describe(ctx, name)
	info.Price = &model.Price{Input: 1, Output: 1}
	if strings.Contains(name, "dear") || strings.Contains(name, "opus") {
		info.Price.Output = 9
	}
	return info, err
}

func TestOnlyTheUsersDefinitionChoosesADearerModelOrAnotherProvider(t *testing.T) {
	const parent = "anthropic/claude-sonnet-4-5"
	for _, c := range []struct {
		written, wanted string
		personal        bool
	}{
		{written: "inherit", wanted: parent},
		{written: "sonnet", wanted: parent},
		{written: "Haiku", wanted: "anthropic/claude-haiku-"},
		{written: "opus", wanted: parent},
		{written: "cheap", wanted: "anthropic/cheap"},
		{written: "other/cheap", wanted: parent},
		{written: "opus", wanted: "anthropic/claude-opus-", personal: true},
		{written: "other/dear", wanted: "other/dear", personal: true},
	} {
		d := newDesk(t, mode.Auto)
		dir := filepath.Join(d.agent.Workspace(), ".agents", "agents")
		if c.personal {
			dir = filepath.Join(os.Getenv("HOME"), ".agents", "agents")
		}
		must(t, os.MkdirAll(dir, 0o700))
		must(t, os.WriteFile(filepath.Join(dir, "scout.md"), []byte("---\ndescription: d\nmodel: "+c.written+"\n---"), 0o600))
		m := delegating([]astralistest.Reply{astralistest.Text("Found.")}, fields{"prompt": "Look.", "name": "scout"})
		_, err := d.chat.Send(t.Context(), "Go.", astralis.Options{Provider: priced{m}, Model: parent})
		must(t, err)
		if got := m.Requests()[1].Model; !strings.HasPrefix(got, c.wanted) {
			t.Errorf("%+v ran on %s", c, got)
		}
	}
}
