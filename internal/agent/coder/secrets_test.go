package coder_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// A caller makes one call for each prompt, and keeps all that it is sent.
type caller struct {
	astralistest.Model
	tool, args string
	first      func() // what the user does while it thinks
	sent       strings.Builder
}

func (c *caller) Generate(_ context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	last := req.Messages[len(req.Messages)-1]
	fmt.Fprintln(&c.sent, last.Content.Text())
	if last.Role == model.RoleTool {
		return &model.Reply{Stop: model.StopEnd, Content: model.TextContent("done")}, nil
	}
	c.first()
	return &model.Reply{Stop: model.StopEnd, Content: model.Content{{Type: model.ToolCall, ID: rand.Text(), Name: c.tool, Arguments: c.args}}}, nil
}

func TestKeysSavedWhileAChatIsOpenAreHidden(t *testing.T) {
	s := newSession(t)
	dir := s.Dir
	save := func(name, text string) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	token := "ghp_" + rand.Text() + rand.Text()
	type lookupArgs struct {
		Key string `json:"key,omitempty"`
	}
	lookup := tool.Func("lookup", "", func(context.Context, lookupArgs) (string, error) { return "the server has " + token, nil })
	save(".env", "API_KEY=c0ffee-1-a1")
	agent, err := s.NewAgent(coder.Options{Permissions: mode.Unbound.Permissions(), Extra: []tool.Tool{lookup}})
	must(t, err)
	defer agent.Close()
	chat := s.NewChat(agent, "")
	var live strings.Builder
	approve := func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
		live.WriteString(q.Details)
		return astralis.Decision{Approved: true}, nil
	}
	turn := func(prompt, name, args string, first func(), want string) {
		t.Helper()
		c := &caller{tool: name, args: args, first: first}
		_, err := chat.Send(t.Context(), prompt, astralis.Options{Provider: c, Approver: approve, OnDelta: func(d astralis.Delta) { live.WriteString(d.Text) }})
		must(t, err)
		if got := strings.ReplaceAll(c.sent.String(), "redacted secret: ", ""); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	turn("show", "bash", `{"command":"cat .env"}`, func() {}, "API_KEY=[API_KEY]")
	save(".env", "API_KEY=c0ffee-2-b2")
	turn("not c0ffee-1-a1 but c0ffee-2-b2", "bash", `{"command":"cat .env"}`, func() {}, "not [API_KEY] but [API_KEY]\nAPI_KEY=[API_KEY]")
	turn("read", "read", `{"path":"log"}`, func() {
		save("new/deep/.env", "NEW_TOKEN=c0ffee-3-c3")
		save("log", "sent c0ffee-3-c3")
	}, "sent [NEW_TOKEN]")
	turn("make", "bash", `{"command":"echo MADE_KEY=c0ffee$(echo -4-d4) >.env.local; cat .env.local"}`, func() {}, "MADE_KEY=[MADE_KEY]")
	must(t, agent.SetPermissions(mode.Auto.Permissions()))
	turn("edit", "edit", `{"path":".env","edits":[{"oldText":"PORT=1","newText":"PORT=2"}]}`, func() { save(".env", "API_KEY=c0ffee-5-e5\nPORT=1") }, "Changed .env")
	turn("ask", "lookup", `{}`, func() {}, "the server has [GitHub token]")
	turn("pass", "lookup", `{"key":"[redacted secret: API_KEY]"}`, func() {}, "[API_KEY] stands for a value")

	must(t, chat.Close())
	recorded, err := os.ReadFile(chat.Path())
	must(t, err)
	if all := string(recorded) + live.String(); strings.Contains(all, "c0ffee-") || strings.Contains(all, token) {
		t.Errorf("a key was recorded or shown:\n%s", all)
	}
	_, err = coder.ReplayChat(t.Context(), chat.Path())
	must(t, err)
}

func (d *desk) saveEnv(text string) {
	must(d.t, os.WriteFile(filepath.Join(d.agent.Workspace(), ".env"), []byte(text), 0o600))
}

func (d *desk) journal() string {
	recorded, err := os.ReadFile(d.chat.Path())
	must(d.t, err)
	return string(recorded)
}

func TestAnEditDoesNotReachIntoAHiddenValue(t *testing.T) {
	d := newDesk(t, mode.Unbound)
	token := "ghp_" + rand.Text() + "shop" + rand.Text()
	must(t, os.Mkdir(filepath.Join(d.agent.Workspace(), "bookstore"), 0o700))
	d.saveEnv("DB_PASSWORD=bookstore")
	d.save("shop: bookstore\npassword: bookstore\ntoken: " + token + "\n")
	rename := map[string]any{"oldText": "bookstore", "newText": "library", "replaceAll": true}

	d.refused("only where a value is hidden", edit("token: ghp_", "token: "))
	d.do(edit("shop", "name"), callOf("edit", map[string]any{"path": "notes.txt", "edits": []any{rename}}))
	if want := "name: library\npassword: bookstore\ntoken: " + token + "\n"; d.text() != want {
		t.Errorf("the file has %q", d.text())
	}
	d.do(edit("password: bookstore", "password: $DB_PASSWORD")) // which shows that it knows the value
}

func TestAKeyOfTheModelsOwnReplaysAfterARestart(t *testing.T) {
	d := newDesk(t, mode.Unbound)
	key := rand.Text() + "-1"
	d.do(bash("echo "+key+" >key"), bash("sed s/^/DEV_KEY=/ key >.env"))
	d.do(bash("test " + key))

	agent, err := d.session.NewAgent(coder.Options{Permissions: mode.Unbound.Permissions()})
	must(t, err)
	defer agent.Close()
	d.agent = agent
	d.reopen()
	d.do(bash("test " + key))
	_, err = coder.ReplayChat(t.Context(), d.chat.Path())
	must(t, err)
}

func TestAPasswordInANoteIsHidden(t *testing.T) {
	const password = "sunflower"
	no := astralis.Decision{Note: "log in with " + password}
	d := newDesk(t, mode.Ask)
	d.saveEnv("DB_PASSWORD=" + password)
	d.approver = func(context.Context, astralis.Question) (astralis.Decision, error) { return no, nil }
	d.refused("log in with [redacted secret: DB_PASSWORD]", edit("one", "1"))

	d.model.next = model.Content{edit("one", "1")}
	opts := astralis.Options{Provider: &d.model, Model: "test/obedient", Park: true}
	parked, err := d.session.StartTask(t.Context(), d.agent, "Go on.", nil, opts)
	stop, ok := errors.AsType[*astralis.InterruptedError](err)
	if !ok {
		t.Fatalf("the task ended with %v", err)
	}
	opts.Choices.Answers = map[string]astralis.Decision{stop.StepID: no}
	_, err = d.session.ResumeTask(t.Context(), d.agent, parked.Journal, opts)
	must(t, err)
	recorded, err := os.ReadFile(parked.Journal)
	must(t, err)
	if all := d.journal() + string(recorded); strings.Contains(all, password) {
		t.Errorf("the password was recorded:\n%s", all)
	}
}
