package console

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/clip"
)

// awayAfter is how long after their last key the user is taken to be elsewhere,
// on a terminal that does not report its focus.
const awayAfter = 5 * time.Second

// These save the window's title on the terminal's own stack, and bring it back.
const (
	pushTitle = "\x1b[22;0t"
	popTitle  = "\x1b[23;0t"
)

// attention is what the console knows of whether the user is looking.
type attention struct {
	// place names this window among others.
	place string
	// blurred says that the terminal has reported the loss of its focus.
	blurred bool
	// reports says that it can be counted on to do so.
	reports bool
	// unseen says that the work ended while the user was away, and they are not back yet.
	unseen bool
	// notification waits for the next update to send it.
	notification tea.Cmd
}

// placeOf returns the name of a workspace, or else of the working folder, safe for a terminal.
func placeOf(workspace string) string {
	if workspace == "" {
		workspace, _ = os.Getwd() // without it, the title only says less
	}
	return theme.OneLine(filepath.Base(workspace))
}

// windowTitle puts the state first, since a tab has room for little.
func (c *Console) windowTitle() string {
	state := "astralis"
	switch {
	case c.dialog != nil && c.dialog.menu == nil:
		state = "question"
	case c.isVisiblyBusy():
		state = "working"
	case c.attention.unseen:
		state = "done"
	}
	return state + " · " + c.attention.place
}

// setFocus takes the terminal's report.
func (c *Console) setFocus(focused bool) {
	c.attention.blurred = !focused
	c.attention.reports = !inTmux()
	if focused {
		c.userIsBack()
	}
}

// inTmux reports whether the terminal may be tmux, which by default tells of the
// focus when a client attaches, but not when that moves to another window.
func inTmux() bool {
	name := os.Getenv("TERM") // SSH passes this on, but not $TMUX
	return os.Getenv("TMUX") != "" || strings.HasPrefix(name, "tmux") || strings.HasPrefix(name, "screen")
}

// touched records a key or a paste.
func (c *Console) touched() {
	if c.isAway() {
		c.userIsBack()
	}
	c.attention.blurred = false // a report can be missed, as while an editor has the terminal
	c.flash = ""
	c.lastKey = time.Now()
}

func (c *Console) userIsBack() {
	c.attention.unseen = false
	nudge(c.branchStale) // they may have been in another shell
}

func (c *Console) isAway() bool {
	if c.attention.blurred {
		return true
	}
	return !c.attention.reports && time.Since(c.lastKey) >= awayAfter
}

// finished tells a user who is away that there is no more to wait for.
func (c *Console) finished() {
	c.attention.unseen = c.isAway()
	c.alert("Done")
}

// callTo calls the user to a question. Where only time tells that they are
// away, one that comes soon after their last key must wait for that.
func (c *Console) callTo(d *dialog, question string) {
	if c.isAway() || c.attention.reports {
		c.alert(question)
		return
	}
	time.AfterFunc(awayAfter-time.Since(c.lastKey), func() {
		c.change(func() {
			if c.dialog == d {
				c.alert(question)
			}
		})
	})
}

// alert calls a user who is away. The bell is for every terminal, and for tmux, which
// marks the window. The notification is for the terminals that can show one.
func (c *Console) alert(news string) {
	if c.ring() {
		c.attention.notification = tea.Notify("astralis · "+c.attention.place, theme.OneLine(clip.Line(news, 200)))
	}
}

// ring rings the bell for a user who is away, and reports whether it has.
func (c *Console) ring() bool {
	if c.opts.Quiet || c.isPlain() || !c.isAway() {
		return false
	}
	c.write(string(rune(ansi.BEL)))
	return true
}

// takeNotification returns the command that sends the notification, if one waits.
func (c *Console) takeNotification() tea.Cmd {
	cmd := c.attention.notification
	c.attention.notification = nil
	return cmd
}
