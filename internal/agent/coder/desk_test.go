package coder_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/model"
)

// An obedient model makes the calls that it is given in one reply, and then ends its turn.
type obedient struct {
	next    model.Content
	results []model.Message // of those calls
	calls   int
}

func (*obedient) Secrets() []string { return nil }

func (*obedient) Describe(_ context.Context, name string) (model.Info, error) {
	return model.Info{Name: name, ContextWindow: 1_000_000}, nil
}

func (o *obedient) Generate(_ context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	if calls := o.next; calls != nil {
		o.next = nil
		o.results = make([]model.Message, len(calls))
		for i := range calls {
			o.calls++
			calls[i].ID = fmt.Sprint(o.calls)
		}
		return &model.Reply{Stop: model.StopEnd, Content: calls}, nil
	}
	copy(o.results, req.Messages[max(0, len(req.Messages)-len(o.results)):])
	return &model.Reply{Stop: model.StopEnd, Content: model.TextContent("Done.")}, nil
}

// A desk is a chat in a folder that has the file "notes.txt".
type desk struct {
	t       testing.TB
	session session.Session
	agent   *coder.Coder
	chat    *coder.Chat
	model   obedient
	// restarts has the chat closed and opened again before each turn.
	restarts bool
	approver astralis.Approver
}

// newSession returns one for an empty folder, of a user who has no files yet.
func newSession(t testing.TB) (s session.Session) {
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	s.Dir = t.TempDir()
	return s
}

func newDesk(t testing.TB, m mode.Mode) *desk {
	return openDesk(t, newSession(t), coder.Options{Permissions: m.Permissions()})
}

func openDesk(t testing.TB, s session.Session, opts coder.Options) *desk {
	agent, err := s.OpenAgent(opts)
	must(t, err)
	d := &desk{t: t, session: s, agent: agent, chat: s.NewChat(agent, "")}
	t.Cleanup(func() {
		must(t, d.chat.Close())
		agent.Close()
	})
	d.save("one\ntwo\nthree\n")
	return d
}

// undo takes back the last turn.
func (d *desk) undo() {
	undo, err := d.session.ChatUndo(d.t.Context(), d.chat)
	must(d.t, err)
	_, err = undo.RunIn(d.t.Context(), d.chat)
	must(d.t, err)
}

func (d *desk) file() string { return filepath.Join(d.agent.Workspace(), "notes.txt") }

// save is the user's.
func (d *desk) save(text string) { must(d.t, os.WriteFile(d.file(), []byte(text), 0o600)) }

func (d *desk) text() string {
	text, err := os.ReadFile(d.file())
	must(d.t, err)
	return string(text)
}

func (d *desk) reopen() {
	must(d.t, d.chat.Close())
	var err error
	d.chat, err = d.session.OpenChat(d.agent, d.chat.Path())
	must(d.t, err)
}

func (d *desk) options() astralis.Options {
	return astralis.Options{Provider: &d.model, Model: "test/obedient", Approver: d.approver}
}

func (d *desk) send(prompt string, calls ...model.Block) {
	d.t.Helper()
	if d.restarts && d.chat.Path() != "" {
		d.reopen()
	}
	d.model.next = calls
	_, err := d.chat.Send(d.t.Context(), prompt, d.options())
	must(d.t, err)
}

// do takes a turn whose calls must all work.
func (d *desk) do(calls ...model.Block) {
	d.t.Helper()
	d.send("Go on.", calls...)
	for _, result := range d.model.results {
		if result.IsError {
			d.t.Fatalf("%s failed: %s", result.Tool, result.Content.Text())
		}
	}
}

// refused takes a turn whose last call must fail with the given text, and change nothing.
func (d *desk) refused(says string, calls ...model.Block) string {
	d.t.Helper()
	before := d.text()
	d.send("Go on.", calls...)
	last := d.model.results[len(calls)-1]
	if !last.IsError || !strings.Contains(last.Content.Text(), says) || d.text() != before {
		d.t.Fatalf("want a refusal with %q, and got: %.1000s", says, last.Content.Text())
	}
	return last.Content.Text()
}

func callOf(name string, args map[string]any) model.Block {
	text, _ := json.Marshal(args) // plain data
	return model.Block{Type: model.ToolCall, Name: name, Arguments: string(text)}
}

func read() model.Block { return readPage(0, 0) }

func readPage(offset, limit int) model.Block {
	return callOf("read", map[string]any{"path": "notes.txt", "offset": offset, "limit": limit})
}

func write(content string) model.Block {
	return callOf("write", map[string]any{"path": "./notes.txt", "content": content, "overwrite": true})
}

func edit(oldText, newText string) model.Block {
	return callOf("edit", map[string]any{"path": "notes.txt", "edits": []any{map[string]any{"oldText": oldText, "newText": newText}}})
}

func bash(command string) model.Block { return callOf("bash", map[string]any{"command": command}) }
