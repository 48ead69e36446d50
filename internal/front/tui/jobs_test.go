package tui_test

import (
	"os/exec"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
)

// watcher is a job that copies the file "in" to "out" whenever that appears.
const watcher = `call bash {"command":"while :; do if [ -e in ]; then cp in out; rm in; fi; sleep 0.05; done","background":true}`

// jobWrites has the watcher write "out".
func (u *user) jobWrites(term *terminal, text string) {
	u.write("../in", text)
	check(u.t, exec.Command("mv", u.home+"/in", u.dir).Run())
	term.until("the job's write", func() bool { return u.file("out") == text && u.file("in") == "" })
}

func TestChatShowsAndStopsJobs(t *testing.T) {
	need.Program(t, "python3")
	u := newUser(t, `
when serve
call bash {"command":"python3 -m http.server --bind 127.0.0.1 0","background":true}
say serving
when hang
call bash {"command":"echo hanging; sleep 600"}
when news
say noted`)
	u.needsSandbox()
	term := u.chat()
	term.turn("serve it", "running as job 1", "serving")
	term.see("▸ job 1 · python3", "http://127.0.0.1:")
	term.shows("!Commands reach it")

	term.send("hang on", "│ hanging")
	term.press(ctrlC)
	term.see("outcome unknown", idle)
	term.send("/jobs", "Jobs", "http://127.0.0.1:")
	term.send("/jobs stop 7", "no such job")
	term.send("/jobs stop 1", "Stopped job 1")
	term.gone("▸ job 1")
	term.turn("any news?", "noted")
	u.lastRequest("was stopped by the user")

	term.turn("serve it again", "running as job 2", "serving")
	term.send("/mode read-only")
	term.gone("▸ job 2")
	term.turn("serve it for review", "running as job 3", "serving")
	term.send("/new", "Stopped job 3", "New conversation")
	term.gone("▸ job 3")
}

func TestWhatAJobWritesAfterItsTurnIsUndoneWithIt(t *testing.T) {
	u := newUser(t, `
when watch
`+watcher+`
say watching
when note
call write {"path":"note","content":"1"}
say noted`)
	u.needsSandbox()
	term := u.chat()
	term.turn("watch it", "watching")
	u.jobWrites(term, "one")
	term.turn("note it", "noted")
	u.jobWrites(term, "two")

	term.send("/undo", "Undo these changes?", asking)
	term.send("yes", "Took back “note it”")
	u.wantFile("out", "one")
	u.wantFile("note", "")
	term.shows("▸ job 1", "!Stopped job 1")

	u.jobWrites(term, "three")
	term.send("/undo", "Stopped job 1", "Undo these changes?", asking)
	term.send("yes", "Took back “watch it”")
	u.wantFile("out", "")
	term.shows("!but not all")
}

func TestASaveBetweenTurnsIsNotUndoneUnasked(t *testing.T) {
	u := newUser(t, "when watch\n"+watcher+"\nsay watching\nwhen news\nsay noted")
	u.needsSandbox()
	term := u.chat()
	term.turn("watch it", "watching")
	u.write("mine", "saved while the job ran")
	term.quit()

	undo := func(args ...string) string {
		cmd := exec.Command("astralis", append([]string{"undo"}, args...)...)
		cmd.Dir, cmd.Env = u.dir, u.env
		out, _ := cmd.CombinedOutput() // the status is 1 if something is left
		return string(out)
	}
	wantAll(t, "the undo", undo(), []string{"mine", "changed between turns", "!incomplete"})
	u.wantFile("mine", "saved while the job ran")
	undo("--force")
	u.wantFile("mine", "")

	term = u.chat()
	term.turn("any news?", "noted")
	u.lastRequest("earlier background job has ended")
}
