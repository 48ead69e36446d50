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
	"github.com/astralis-go/astralis/internal/session/runs"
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
	t     testing.TB
	agent *coder.Coder
	chat  *coder.Chat
	model obedient
	// restarts has the chat closed and opened again before each turn.
	restarts bool
	approver astralis.Approver
}

func newDesk(t testing.TB, m mode.Mode) *desk {
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	agent, err := coder.New(coder.Options{Shelf: runs.Shelf{Dir: t.TempDir()}, Permissions: m.Permissions()})
	must(t, err)
	d := &desk{t: t, agent: agent, chat: agent.NewChat()}
	t.Cleanup(func() {
		must(t, d.chat.Close())
		agent.Close()
	})
	d.save("one\ntwo\nthree\n")
	return d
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
	d.chat, err = d.agent.OpenChat(d.chat.Path())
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

func TestAWriteReplacesOnlyWhatWasSeen(t *testing.T) {
	const mine = "one\ntwo\nthree\nmine\n"
	for name, story := range map[string]func(*desk){
		"never read": func(d *desk) {
			d.refused("+one\n+two\n+three\n", write("new\n"))
			d.do(write("new\n"))
		},
		"partly read": func(d *desk) {
			d.do(readPage(2, 1))
			d.refused("+one\n two\n+three\n", write("new\n"))
		},
		"read in pages": func(d *desk) {
			d.do(readPage(3, 0), readPage(1, 2))
			d.do(write("new\n"))
		},
		"read in the same reply": func(d *desk) {
			d.refused("+two", read(), write("new\n"))
		},
		"sent twice in one reply": func(d *desk) {
			d.refused("+two", write("new\n"), write("new\n"))
		},
		"only its own changes": func(d *desk) {
			d.save("one\r\ntwo")
			d.do(read(), edit("one", "1"))
			d.do(edit("two", "2"), write("a\n"), edit("a", "b"), write("c\n"))
		},
		"saved after a read": func(d *desk) {
			d.do(read())
			d.save(mine)
			d.refused("+mine", write("new\n"))
			d.save(mine + "more\n")
			d.refused(" mine\n+more", write("new\n"))
			d.do(edit("one", "1"))
			d.do(write("new\n"))
		},
		"saved between two edits": func(d *desk) {
			d.do(read(), edit("one", "1"))
			d.save("1\ntwo\nthree\nmine\n")
			d.do(edit("two", "2"))
			d.refused(" 2\n three\n+mine", write("new\n"))
		},
		"saved, and another part read": func(d *desk) {
			d.do(read())
			d.save(mine)
			d.do(readPage(1, 2))
			d.refused("+mine", write("new\n"))
		},
		"saved, and read again": func(d *desk) {
			d.do(read())
			d.save(mine)
			d.do(read())
			d.do(write("new\n"))
		},
		"a line deleted": func(d *desk) {
			d.do(read(), bash("cat notes.txt"))
			d.save("one\ntwo\n")
			d.refused("-three", write("1\ntwo\nthree\n"))
		},
		"lines moved": func(d *desk) {
			d.do(read(), bash("cat notes.txt"))
			d.save("three\none\ntwo\n")
			d.refused("+three", write("1\ntwo\nthree\n"))
		},
		"indented by the user": func(d *desk) {
			d.do(read(), bash("true"))
			d.save("one\n  two\nthree\n")
			d.refused("+  two", write("new\n"))
		},
		"nothing to lose": func(d *desk) {
			d.do(write(mine))
			d.save("same\n")
			d.do(write("same\n"))
		},
		"shown by a command, and edited": func(d *desk) {
			d.do(bash("cat -n notes.txt"))
			d.do(edit("tw", "zer"))
			d.do(write("new\n"))
		},
		"shown by a command, and a line deleted": func(d *desk) {
			d.do(bash("cat notes.txt"))
			d.save("one\nthree\n")
			d.refused("-two", write("1\ntwo\nthree\n"))
		},
		"saved, and shown by a command": func(d *desk) {
			d.do(read())
			d.save("one\nmine\nthree\n")
			d.do(bash("cat *.txt"))
			d.do(write("new\n"))
		},
		"all of it edited, and never read": func(d *desk) {
			d.do(edit("one\ntwo\nthree", "mine"))
			d.do(write("new\n"))
		},
		"shown by a search": func(d *desk) {
			d.do(callOf("grep", map[string]any{"pattern": "."}))
			d.do(write("new\n"))
		},
		"pasted by the user": func(d *desk) {
			d.send("It says:\none\ntwo\nthree")
			d.do(write("new\n"))
		},
		"changed by its own words": func(d *desk) {
			d.do(read(), bash("echo four >> notes.txt"), bash("sed 's/^/  /; s/two/2/' notes.txt > t; mv t notes.txt"))
			d.do(edit("one", "1"))
			d.do(write("new\n"))
		},
		"changed by a program": func(d *desk) {
			d.do(read(), bash("expr 40 + 2 >> notes.txt"))
			d.refused("+42", write("new\n"))
		},
		"saved, and then changed by its own words": func(d *desk) {
			d.do(read())
			d.save("one\n  two\nthree\n")
			d.do(bash("echo four >> notes.txt"))
			d.refused("+  two", write("new\n"))
		},
		"a turn undone": func(d *desk) {
			d.do(read())
			d.do(write("new\n"))
			undo, err := d.chat.NewUndo()
			must(d.t, err)
			_, err = d.chat.Apply(d.t.Context(), undo)
			must(d.t, err)
			d.do(write("newer\n"))
		},
		"read on another branch": func(d *desk) {
			d.do(read())
			must(d.t, d.chat.MoveTo(d.t.Context(), nil))
			d.refused("+two", write("new\n"))
		},
		"too much to show": func(d *desk) {
			d.save(strings.Repeat("a line that is not so short\n", 1500))
			for range 2 {
				if said := d.refused("Read it first", write("new\n")); len(said) > 3000 {
					d.t.Errorf("the refusal has %d bytes", len(said))
				}
			}
			d.do(read(), readPage(1025, 0))
			d.do(write("new\n"))
		},
		"with a secret in it": func(d *desk) {
			const key = "c0ffee-1-a1-b2-c3"
			must(d.t, os.WriteFile(filepath.Join(d.agent.Workspace(), ".env"), []byte("API_KEY="+key), 0o600))
			d.save("key: " + key + "\n")
			d.do(bash("cat .env"))
			d.do(read())
			d.do(write("key: $API_KEY\n"))
		},
		"binary": func(d *desk) {
			d.save("a\x00b")
			d.refused("binary", write("new\n"))
		},
	} {
		for _, restarts := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, restarts %t", name, restarts), func(t *testing.T) {
				d := newDesk(t, mode.Unbound)
				d.restarts = restarts
				story(d)
				_, err := coder.ReplayChat(t.Context(), d.chat.Path())
				must(t, err)
			})
		}
	}
}

func TestASaveWhileTheQuestionIsOpenIsKept(t *testing.T) {
	d := newDesk(t, mode.Ask)
	d.do(read())
	d.approver = func(context.Context, astralis.Question) (astralis.Decision, error) {
		d.save("mine\n")
		return astralis.Decision{Approved: true}, nil
	}
	d.send("Go on.", write("new\n"))
	if said := d.model.results[0].Content.Text(); d.text() != "mine\n" || !strings.Contains(said, "+mine") {
		t.Errorf("the file has %q, and the model was told: %s", d.text(), said)
	}
}

func TestNobodyIsAskedAboutAChangeThatMustFail(t *testing.T) {
	d := newDesk(t, mode.Ask)
	var asked []string
	d.approver = func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
		asked = append(asked, q.Question)
		return astralis.Decision{Approved: true}, nil
	}
	d.refused("is not in the file", edit("four", "4"))
	d.refused("+two", write("new\n"))
	if len(asked) != 0 {
		t.Errorf("asked %q", asked)
	}
	d.do(write("new\n"))
	if len(asked) != 1 || d.text() != "new\n" {
		t.Errorf("asked %q, and the file has %q", asked, d.text())
	}

	// The error would quote a file that may hold secrets, so that still needs a yes.
	d.saveEnv("PORT=1\n")
	d.refused("+PORT=1", callOf("write", map[string]any{"path": ".env", "content": "", "overwrite": true}))
	if len(asked) != 2 {
		t.Errorf("asked %q", asked)
	}
}

func TestARefusalShowsNoTextThatMayNotBeRead(t *testing.T) {
	d := newDesk(t, mode.Auto)
	p := mode.Auto.Permissions()
	p.Read = mode.Deny
	must(t, d.agent.SetPermissions(p))
	if said := d.refused("have not seen", write("new\n")); strings.Contains(said, "three") {
		t.Errorf("the model was told: %s", said)
	}
}
