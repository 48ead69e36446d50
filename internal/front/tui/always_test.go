package tui_test

import "testing"

func TestWhatAlwaysKeepsIsShownWholeAndCanBeTakenBack(t *testing.T) {
	const long = "true aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa bbbbbbbbbbbbbbbbbbbbbbbbbbbbbb cccccccccccccccccccccccccccccc dddddddddddddddddddd"
	u := newUser(t, `call bash {"command":"`+long+` | wc -l"}`+"\nsay counted")
	u.needsSandbox()
	term := u.chat("--mode", "auto")
	term.send("/allowed", "Nothing is kept")
	term.send("one", asking, `"wc *"`)
	term.send("always", "Allowed from now on", "counted")
	term.send("/allowed", choosing, `"wc *"`)
	term.send("wc", `Taken back: "wc *"`)
	term.send("two", "❯ two", asking, `allow "wc *" in this project`)
}

func TestReadOnlyModeHasNoShellWhereTheUserWantsNone(t *testing.T) {
	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"chat":         {nil, `"name":"bash"`},
		"tui":          {[]string{"tui"}, `!"name":"bash"`},
		"shell denied": {[]string{"--shell-policy", "deny"}, `!"name":"bash"`},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "say fine")
			u.needsSandbox()
			term := u.chat(c.args...)
			term.send("/mode auto", "Mode auto")
			term.send("/mode read-only", "Mode read-only", "read-only · fake/m")
			term.turn("go", "fine")
			u.lastRequest(c.want, `!"name":"edit"`)
		})
	}
}

func TestSwitchingToReadOnlyStopsTheJobsThatCanWrite(t *testing.T) {
	u := newUser(t, `call bash {"command":"sleep 600","background":true}`+"\nsay started")
	u.needsSandbox()
	term := u.chat()
	term.turn("one", "started")
	term.send("/mode read-only", "has stopped job 1", "Mode read-only")
	term.send("/jobs", "No job is running")
	term.turn("two", "started")
	term.send("/mode read-only", "Mode read-only")
	term.send("/jobs stop all", "Stopped job 2")
}
