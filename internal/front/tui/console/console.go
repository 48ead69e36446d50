// Package console is the terminal side of a chat or a task: a Bubble Tea program
// that shows a transcript, and takes messages and answers.
//
// The work runs in a goroutine of its own as straight-line code, and calls a
// [Console] to show something or to wait for the user. Typing never waits for it.
package console

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/tui/composer"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/screen"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/view/activity"
)

// Options set up a console.
type Options struct {
	// Out is the terminal whose keys come on standard input.
	Out   *os.File
	Theme string
	Keys  keys.Map
	// Fixed takes the whole window, in place of the terminal's scrollback.
	Fixed bool
	// Expanded shows the start of each tool's result.
	Expanded bool
	// Quiet turns off the bell and the notifications.
	Quiet bool

	// Workspace is where @ looks for files. Without one, there is no composer.
	Workspace string
	// AtOnce is offered each message before it is queued, and reports whether it has
	// taken it. It must not block, or call the console before it returns.
	AtOnce func(message string) bool
}

// A Console is safe for concurrent use.
type Console struct {
	opts    Options
	profile colorprofile.Profile
	// stop ends the work.
	stop func()
	// Each of these holds at most one token: that the view is out of date, that a
	// message is queued, that a dialog is open, and that the branch may have changed.
	stale, arrived, dialogOpen, branchStale chan struct{}

	mu         sync.Mutex
	page       *theme.Page
	screen     *screen.Screen
	transcript *transcript.Transcript
	// delta gathers text until the next frame, so that a flood is rendered in bulk.
	delta     astralis.Delta
	deltaText strings.Builder
	// steps follows the workflow that the user is waiting for, if there is one.
	steps  *activity.Tally
	status Status
	branch string
	// flash is a remark that lasts until the next key.
	flash string

	composer   *composer.Composer
	history    composer.History
	completion completion
	pasted     pastedImages
	writable   []string
	queue      []string
	steerer    steerer
	lastKey    time.Time
	attention  attention
	// mayExit says that the last key was an interrupt, which warned that another exits.
	mayExit bool
	// search is nil unless one is open, and earlier gives it more to look through.
	search  *search
	earlier func(context.Context) []string

	busy   *busy
	dialog *dialog
	// alarm redraws the view when it changes by itself, as a spinner does.
	alarm *time.Timer
	// dark is nil until the terminal has said what its background is.
	dark *bool
	// inEditor says that an editor has the terminal, and ended that the work is over.
	inEditor, ended bool
	// errand is a command for Bubble Tea that the work has asked for.
	errand tea.Cmd
}

// New returns a console, or an error if the options name no theme.
func New(opts Options) (*Console, error) {
	c := &Console{
		opts: opts, profile: colours(), page: &theme.Page{Width: 80},
		stale: make(chan struct{}, 1), arrived: make(chan struct{}, 1), dialogOpen: make(chan struct{}, 1),
		branchStale: make(chan struct{}, 1), attention: attention{place: placeOf(opts.Workspace)},
		writable: []string{opts.Workspace},
		lastKey:  time.Now(), // the one that launched it
	}
	// xterm and the Linux console cut long rows off; the others wrap them again.
	reflows := os.Getenv("XTERM_VERSION") == "" && os.Getenv("TERM") != "linux"
	c.screen = &screen.Screen{Page: c.page, Height: 24, Out: opts.Out, Reflows: reflows}
	switch name := os.Getenv("TERM"); {
	case name == "dumb" || name == "":
		c.screen.Kind, c.profile = screen.Plain, colorprofile.NoTTY
	case opts.Fixed:
		c.screen.Kind = screen.Fixed
	}
	c.composer = composer.New(c.page)
	c.transcript = transcript.New(c.page, c.screen.Print)
	c.transcript.Expanded = opts.Expanded
	if !c.isPlain() {
		c.transcript.ExpandKey = opts.Keys.Key(keys.ExpandTools)
	}
	c.alarm = time.AfterFunc(time.Hour, c.redraw)
	c.alarm.Stop()
	c.page.Width, c.screen.Height = c.screen.Size()
	return c, c.setTheme(opts.Theme)
}

// colours goes by the environment alone, since asking tmux or terminfo would hold up the start.
func colours() colorprofile.Profile {
	switch depth := os.Getenv("COLORTERM"); {
	case os.Getenv("NO_COLOR") != "":
		return colorprofile.ASCII
	case depth == "truecolor" || depth == "24bit":
		return colorprofile.TrueColor
	}
	return colorprofile.Env(os.Environ())
}

// nudge puts a token in a channel, unless one is there.
func nudge(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (c *Console) isPlain() bool { return c.screen.Kind == screen.Plain }

// write sends text straight to the terminal.
func (c *Console) write(text string) {
	_, _ = c.opts.Out.WriteString(text) // nobody is left to tell
}

func (c *Console) redraw() { nudge(c.stale) }

// locked runs f with the state to itself, and up to date.
func (c *Console) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.renderDelta()
	f()
	c.steerer.noteWaiting(c.queue)
}

// change is [Console.locked], and then has the view drawn again.
func (c *Console) change(f func()) {
	c.locked(f)
	c.redraw()
}

// Remember adds a message to those that the up key brings back.
func (c *Console) Remember(message string) { c.locked(func() { c.history.Add(message) }) }

// Keys returns the key bindings.
func (c *Console) Keys() keys.Map { return c.opts.Keys }

// SetCommands gives the menu that / opens its items, whose labels start with the
// slash. An item's value is what choosing it types, and ends in a space if more must follow.
func (c *Console) SetCommands(items []menu.Item) { c.change(func() { c.completion.commands = items }) }

// SetStatus lets f change what is shown beneath the composer.
func (c *Console) SetStatus(f func(*Status)) { c.change(func() { f(&c.status) }) }

// SetTheme changes the colours of all that is shown from now on.
func (c *Console) SetTheme(name string) (err error) {
	c.change(func() { err = c.setTheme(name) })
	return err
}

func (c *Console) setTheme(name string) error {
	resolved := name
	if (name == "" || strings.EqualFold(name, theme.Auto)) && c.dark != nil && c.profile >= colorprofile.ANSI256 {
		resolved = theme.Light
		if *c.dark {
			resolved = theme.Dark
		}
	}
	styles, err := theme.New(resolved, c.profile)
	if err == nil {
		c.opts.Theme, c.page.Theme = name, styles
	}
	return err
}
