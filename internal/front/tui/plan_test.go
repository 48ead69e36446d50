package tui_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// untilReleased is a command that runs until the test writes the file "release".
const untilReleased = `call bash {"command":"touch began; until test -e release; do sleep 0.05; done"}`

func (u *user) awaitCommand(term *terminal) {
	term.until("the command", func() bool {
		_, err := os.Stat(filepath.Join(u.dir, "began"))
		return err == nil
	})
}

func TestEnterSteersAndAltEnterQueues(t *testing.T) {
	u := newUser(t, `
when start
`+untilReleased+` && call write {"path":"wrong.txt","content":"wrong"}
when Don't write
call write {"path":"right.txt","content":"right"}
say Wrote the other.
when afterwards
say The queue is empty.`)
	u.needsSandbox()
	term := u.chat()
	term.send("start")
	u.awaitCommand(term)
	term.press("afterwards", altEnter)
	term.send("Don't write wrong.txt", "steering: Don't write wrong.txt")
	u.write("release", "")
	term.see("❯ Don't write wrong.txt", "Wrote the other.", "❯ afterwards", "The queue is empty.")
	term.settle()
	u.wantFile("wrong.txt", "")
	u.wantFile("right.txt", "right")
	term.quit()

	term = u.chat()
	term.settle()
	term.shows("❯ Don't write wrong.txt", "!not sent")
	term.quit()
	u.start("astralis", "replay", "last").see("The queue is empty.", "journal: ")

	// A correction is one of the user's messages, wherever those are used.
	term = u.chat()
	term.send("/export said.md", "Saved as")
	wantAll(t, "the export", u.file("said.md"), []string{"## You\n\nDon't write wrong.txt\n\n## Astralis"})
	term.send("/search don't", "Choose a conversation", "│ Don't write wrong.txt")
	term.send("", idle)
	term.send("/undo", "Took back “afterwards”")
	term.send("/retry", "Undo these changes?", asking)
	term.send("skip", "Took back “start”", "❯ start", "Don't write wrong.txt")
	term.until("the correction to be sent again", func() bool {
		requests := u.model.Requests()
		return strings.Contains(string(requests[len(requests)-1]), `start\n\nDon't write wrong.txt`)
	})
}

func TestAMessageThatComesWithTheLastReplyIsTheNextTurn(t *testing.T) {
	u := newUser(t, `
when start
say Nearly done. && wait 500
when one more
say Got that too.`)
	term := u.chat()
	term.send("start", "Nearly done.")
	term.send("one more", "❯ one more", "Got that too.") // as it also is if the turn has ended by now
}

func TestAWaitingMessageOutlastsACrash(t *testing.T) {
	u := newUser(t, "hang")
	term := u.chat()
	term.send("start")
	term.until("the request", func() bool { return len(u.model.Requests()) > 0 })
	term.send("use tabs", "steering: use tabs")
	term.until("the record of it", func() bool {
		paths, _ := filepath.Glob(filepath.Join(u.home, ".local/state/astralis/*/*/*/journal.jsonl"))
		return len(paths) > 0 && strings.Contains(u.file("../"+strings.TrimPrefix(paths[0], u.home)), "use tabs")
	})
	term.signal(syscall.SIGKILL)
	u.chat().see("❯ use tabs", "That was not sent.")
}

func TestPlanMode(t *testing.T) {
	u := newUser(t, `
when greet
call write {"path":"early.txt","content":"early"}
call propose_plan {"plan":"1. Shout a greeting"}
call propose_plan {"plan":"1. Whisper a greeting"}
call todo {"todos":[{"content":"Write it","status":"completed"},{"content":"Check it","status":"in_progress"}]} && call write {"path":"hello.txt","content":"hello"}
say Greeted.`)
	u.write("../editor", "#!/bin/sh\necho ' in French' >> \"$1\"\n")
	u.env = append(u.env, "EDITOR=../editor")
	term := u.chat("--mode", "auto")
	term.send("/plan greet the user", "Shout a greeting", "Go ahead with this plan?", asking)
	term.send("no too loud", "The plan is refused: too loud", "Whisper a greeting", asking)
	term.send("edit", "in French", asking)
	term.send("yes", "The plan is edited, and accepted", "✓ Write it", "▸ Check it", "Greeted.", "1 of 2 done · Check it")
	term.settle()
	u.lastRequest("too loud", "in French")
	u.wantFile("early.txt", "")
	u.wantFile("hello.txt", "hello")
	term.quit()

	term = u.chat()
	term.see("Greeted.", "1 of 2 done · Check it")
	term.send("/plan show", "Greeted.", "Plan", "in French", "▸ Check it")
	term.quit()
	u.start("astralis", "replay", "last").see("Greeted.", "journal: ")
}

func TestAChatsFirstRequestIsSmall(t *testing.T) {
	u := newUser(t, "say ok")
	u.needsSandbox()
	u.chat().turn("hi", "ok")
	u.lastRequest(`"name":"todo"`, `"name":"agent"`, `"name":"fetch"`, `"name":"bash"`)
	if size := len(u.model.Requests()[0]); size >= 8000 {
		t.Errorf("the first request has %d bytes", size)
	}
}
