package tui_test

import (
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/need"
)

const editScript = `
call read {"path":"a.go"}
call edit {"path":"a.go","edits":[{"oldText":"= 1","newText":"= 2"}]}
say # Done\n\nIt is **two** now:\n\n- see ` + "`a.go`" + `\n\n` + "```go" + `\nconst answer = 2\n` + "```"

const goFile = "package a\n\nconst answer = 1\n"

func TestATurnAt60Columns(t *testing.T) {
	u := newUser(t, editScript)
	u.width = 60
	u.write("a.go", goFile)
	term := u.chat("--mode", "auto")
	term.see("astralis", "model      fake/m", "workspace  ~/work", "mode       auto")
	term.turn("change it",
		"● Read a.go  3 lines\n● Edit a.go  +1 -1", "3 - const answer = 1", "3 + const answer = 2",
		"  Done\n\n  It is two now:\n\n  • see a.go\n\nconst answer = 2", "1 file changed")
	term.see("auto · fake/m", "1% context · 330 tokens · $0.0006")
	term.shows("!│ package a")
	term.press(ctrlO)
	term.see("1 file changed", "● Read a.go", "│", "package a")
	wantAll(t, "the output", term.raw(), []string{"\x1b[1mtwo", "\x1b[38;2;199;155;242mconst", "\x1b[48;2;23;58;36m", "!\x1b[?1049h"})
	term.quit()
	term.shows("journal: ", "!"+idle)
}

func TestColoursFollowTheTerminalAndTheUser(t *testing.T) {
	const lightTint, darkTint = "\x1b[48;2;220;247;224m", "\x1b[48;2;23;58;36m"
	colour := regexp.MustCompile(`\x1b\[([0-9]+;)*[349][0-8][;m]`)
	for name, c := range map[string]struct {
		env, config, settings string
		want                  string
	}{
		"a light terminal":    {want: lightTint},
		"the config's theme":  {config: `{"tui":{"theme":"dark"}}`, want: darkTint},
		"the user's theme":    {config: `{"tui":{"theme":"dark"}}`, settings: `{"theme":"terminal"}`, want: "\x1b[32mconst answer = \x1b[7m2"},
		"the theme mono":      {settings: `{"theme":"mono"}`},
		"NO_COLOR, any value": {env: "NO_COLOR=please"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, editScript)
			u.write("a.go", goFile)
			u.settings(c.settings)
			if u.background = color.White; c.config != "" {
				u.write("astralis.config.json", c.config)
			}
			u.env = append(u.env, strings.Fields(c.env)...)
			term := u.chat()
			term.turn("change it", "1 file changed")
			if c.want != "" {
				wantAll(t, "the output", term.raw(), []string{c.want})
			} else if found := colour.FindString(term.raw()); found != "" {
				t.Errorf("there is colour: %q", found)
			}
		})
	}
}

func TestFinishedRowsPrintOnceAcrossAResize(t *testing.T) {
	var first, second strings.Builder
	for i := range 150 {
		fmt.Fprintf(&first, `row %d.\n`, i)
		fmt.Fprintf(&second, `row %d.\n`, 150+i)
	}
	u := newUser(t, "say "+first.String()+"half a row && wait 1000 && say \\n"+second.String())
	term := u.chat()
	term.send("go", "row 149.")
	term.resize(60, 24)
	term.see("row 299.")
	term.settle()
	want := strings.Split(strings.TrimSuffix(first.String()+second.String(), `\n`), `\n`)
	if got := regexp.MustCompile(`row \d+\.`).FindAllString(term.text(), -1); !slices.Equal(got, want) {
		t.Errorf("rows are lost or repeated:\n%s", term.text())
	}
	term.shows("workspace", "half a row")
	wantAll(t, "the output", term.raw(), []string{"!\x1b[2J", "!\x1b[3J"})
}

func TestControlSequencesNeverReachTheTerminal(t *testing.T) {
	u := newUser(t, `
say \e]0;from-model\e\\ && call read {"path":"\u001b]0;name\u0007.txt"} && call read {"path":"b.txt"}
call bash {"command":"printf '\\033]0;from-command\\007\\033[31mred\\n' # \u001b]0;in-command\u0007"}
say `+"`\\e[5m`"+` &#27;]0;entity [a](\e]0;link)`)
	u.settings(`{"expandedToolCalls":true}`)
	u.write("\x1b]0;name\a.txt", "")
	u.write("b.txt", "\x1b]0;from-file\a\u009b5m")
	term := u.chat("--mode", "unbound")
	term.turn("go", `\x1b]0;from-model`, `\x1b]0;name`, `\x1b]0;from-file`, "│ red", "entity")
	term.press("@name")
	term.see("┃ @name", `❯ \x1b]0;name`)
	wantAll(t, "the output", term.raw(), []string{"!\x1b]0;", "!\x1b[5m", "!\u009b"})
}

func TestLiveOutputAndStopping(t *testing.T) {
	u := newUser(t, `
when wait
call bash {"command":"echo $((6*7)) so far; sleep 600"}
when think
hang
when
say ready`)
	term := u.chat("--mode", "unbound")
	term.send("wait", "○ Run echo", "│ 42 so far", "esc to stop")
	term.send("next", "steering: next")
	term.press(esc)
	term.see("interrupted, outcome unknown", "42 so far", "! Interrupted", "┃ next")
	term.press(ctrlC)
	term.see(idle)
	term.send("think", "❯ think", "thinking")
	term.press(ctrlC)
	term.see("❯ think", "thinking", "! Interrupted")
	term.turn("again", "ready")
	u.lastRequest("outcome unknown", `!"next"`)
	term.press(ctrlC, ctrlC)
	term.exits(0)
}

func TestThinkingIsHiddenUntilAskedFor(t *testing.T) {
	term := newUser(t, "think let me see && say four").chat()
	term.turn("two and two", "four")
	term.shows("!let me see")
	term.press("\x14")
	term.see("four", "let me see")
	term.turn("again", "let me see", "four")
}

// inTmux starts a chat in tmux which, unlike the emulator, wraps its rows again when
// it narrows. Capture returns its scrollback and screen.
func (u *user) inTmux(flags string) (term *terminal, capture func() string) {
	t := u.t
	need.Program(t, "tmux")
	sockets, err := os.MkdirTemp("", "tmux") // the path of a socket must be short
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	u.env = append(u.env, "XTERM_VERSION=", "TMUX_TMPDIR="+sockets, "SHELL=/bin/sh")
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", args...)
		cmd.Env, cmd.Dir = u.env, u.dir
		out, _ := cmd.Output() // a failure shows as text that never comes
		return string(out)
	}
	t.Cleanup(func() { tmux("kill-server") })
	term = u.start("tmux", "-u", "-f", os.DevNull, "new-session", "exec astralis "+flags)
	term.see("workspace")
	return term, func() string { return tmux("capture-pane", "-p", "-S", "-") }
}

// Redrawing from the top row has tmux save the whole screen, composer and all.
func TestNarrowingTmuxKeepsTheLiveRegionOffTheTopRow(t *testing.T) {
	u := newUser(t, `call bash {"command":"for i in 1 2 3 4 5 6; do printf 'row %070d\n' $i; done; sleep 600"}`)
	term, capture := u.inTmux("--mode unbound")
	term.send("go", "0006", "esc to stop")
	time.Sleep(200 * time.Millisecond) // straight after a print, a stale row is allowed
	term.resize(30, 24)
	term.until("a narrow row", func() bool { return strings.Contains(capture(), "row 000000000000000000000…") })
	term.press(ctrlC)
	term.see("Interrupted", "Ask anything")
	wantAll(t, "tmux", capture(), []string{"workspace", "❯ go", "!Type to queue"})
	term.quit()
}

func TestNarrowingTmuxLeavesNothingBehind(t *testing.T) {
	term, capture := newUser(t, "say the reply").inTmux("")
	term.turn("go", "the reply")
	term.press(strings.Repeat("word ", 30))
	term.until("the typing", func() bool { return strings.Count(term.text(), "word") == 30 })
	time.Sleep(200 * time.Millisecond) // straight after a print, a stale row is allowed
	term.resize(42, 24)
	var all string
	defer func() { t.Log(all) }()
	term.until("one composer, beneath all that was printed", func() bool {
		all = capture()
		return strings.Count(all, "┃") == 5 && strings.Count(all, "word") == 30 && strings.Contains(all, "takes nothing after it\n\n┃")
	})
	term.press(ctrlC)
	term.quit()
}

func TestTheCursorReturnsToTheComposerAfterAPrint(t *testing.T) {
	term := newUser(t, "").chat()
	term.send("/help", "run a shell command", "attach a file")
	term.until("the cursor to be in the composer", func() bool {
		term.mu.Lock()
		defer term.mu.Unlock()
		at := term.emulator.CursorPosition()
		return at.X == 2 && term.emulator.CellAt(0, at.Y).Content == "┃"
	})
}

func TestAFailedTurnSaysWhy(t *testing.T) {
	u := newUser(t, "once status 401 the key is wrong\nsay fine")
	term := u.chat()
	term.send("go", "✗ model fake/m", "the key is wrong")
	term.turn("again", "fine")
	term.quit()
	u.chat().see("Continuing", "✗ model fake/m", "the key is wrong")
}

func TestAFileThatIsStillArrivingShowsItsProgress(t *testing.T) {
	term := newUser(t, `call write {"path":"a.txt","content":"1\n2\n3\n && wait 600000`).chat()
	term.send("go", "Writing a.txt · 3 lines", "esc to stop")
}

func TestARefusalLeavesItsAdviceToTheModel(t *testing.T) {
	u := newUser(t, `call write {"path":"a.txt","content":"a"}`+"\nsay sorry")
	u.width = 200
	term := u.chat("--mode", "read-only")
	term.turn("go", "not run", "was not offered this tool", "sorry")
	term.send("/mode ask")
	term.send("/plan again", "❯ again", "does not allow", "sorry")
	term.shows("!the tools are", "!another way")
	u.lastRequest("the tools are", "do not try another way")
}

func TestAnEmptyReplyIsNotSilence(t *testing.T) {
	term := newUser(t, "once think hm\nsay here it is").chat()
	term.turn("go", "reply is empty; asking again", "here it is")
	term.shows("!Your reply")
}

func TestTheFixedViewport(t *testing.T) {
	u := newUser(t, `say first\n`+strings.Repeat(`filler\n`, 25)+"last")
	u.env = append(u.env, "ASTRALIS_FIXED_VIEWPORT=1")
	term := u.chat()
	term.send("go", "✦ astralis", "last", idle)
	term.gone("first")
	term.press("\x1b[5~")
	term.see("✦ astralis", "more", "first", idle)
	term.quit()
	wantAll(t, "the output", term.raw(), []string{"\x1b[?1049h", "\x1b[?1049l"})
}

func TestADumbTerminal(t *testing.T) {
	u := newUser(t, `wait 300 && call write {"path":"a.txt","content":"new\n"}`+"\nsay **saved**")
	u.env = append(u.env, "TERM=dumb")
	term := u.start("astralis")
	term.see("model      fake/m", "\n>")
	term.send("/mode", "2  ask", "number>")
	term.send("2", "Mode ask", "\n>")
	term.press("write it", enter, "yes") // too early to count
	term.see("+ new", "answer>")
	term.send("", "answer>", "answer>")
	u.wantFile("a.txt", "")
	term.send("yes", "saved", "1 file changed", "\n>")
	u.wantFile("a.txt", "new\n")
	term.quit()
	wantAll(t, "the output", term.raw(), []string{"!\x1b"})
}

func TestATaskUsesTheSameRenderer(t *testing.T) {
	u := newUser(t, editScript)
	u.write("a.go", goFile)
	term := u.start("astralis", "run", "change it", "--mode", "ask")
	term.see("● Read a.go", "? Change a.go?", "+ const answer = 2", asking)
	term.send("yes", "It is two now", "journal: ")
	term.exits(0)
	term.shows("!**two**", "!"+asking)

	term = u.start("sh", "-c", "exec astralis run 'say it' > reply.txt")
	term.exits(0)
	term.shows("● Read a.go")
	wantAll(t, "the result", u.file("reply.txt"), []string{"It is **two** now", "!\x1b"})

	u.model.SetScript("hang")
	term = u.start("astralis", "run", "take long")
	term.see("thinking")
	term.press(ctrlC)
	term.exits(130)
	term.shows("resume with")
}

func TestTheChatNeedsATerminal(t *testing.T) {
	term := newUser(t, "").start("sh", "-c", "echo hello | astralis")
	term.exits(1)
	term.shows("needs a terminal")
}
