package coder_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
)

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
			d.undo()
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
