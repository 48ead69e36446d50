// Package console is the terminal side of a chat or a task: a Bubble Tea program
// that shows a transcript, and takes messages and answers.
//
// The work runs in a goroutine of its own as straight-line code, and calls a
// [Console] to show something or to wait for the user. Typing never waits for it.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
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
	"github.com/astralis-go/astralis/journal"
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
	// message is queued, and that a dialog is open.
	stale, arrived, dialogOpen chan struct{}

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
	// flash is a remark that lasts until the next key.
	flash string

	composer   *composer.Composer
	history    composer.History
	completion completion
	queue      []string
	lastKey    time.Time

	busy   *busy
	dialog *dialog
	// alarm redraws the view when it changes by itself, as a spinner does.
	alarm *time.Timer
	// dark is nil until the terminal has said what its background is.
	dark *bool
	// inEditor says that an editor has the terminal, and ended that the work is over.
	inEditor, ended bool
}

// busy describes what the user is waiting for, and can stop.
type busy struct {
	label    string
	began    time.Time
	cancel   func()
	stopping bool
}

// New returns a console, or an error if the options name no theme.
func New(opts Options) (*Console, error) {
	c := &Console{
		opts: opts, profile: colours(), page: &theme.Page{Width: 80},
		stale: make(chan struct{}, 1), arrived: make(chan struct{}, 1), dialogOpen: make(chan struct{}, 1),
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

// Run shows the console for as long as work runs. The work's context ends when the
// user exits or the process is told to.
func (c *Console) Run(ctx context.Context, work func(context.Context) error) error {
	ctx, c.stop = signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer c.stop()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	show := c.readLines
	refresh := func() { c.locked(func() {}) }
	if !c.isPlain() {
		program := tea.NewProgram(teaModel{c}, tea.WithInput(terminalInput{os.Stdin, c.stop}), tea.WithOutput(c.opts.Out), tea.WithFPS(screen.FramesPerSecond),
			tea.WithColorProfile(c.profile), tea.WithoutSignalHandler(), tea.WithFilter(c.filter))
		refresh = func() { program.Send(staleMsg{}) }
		show = func(<-chan struct{}) error {
			_, err := program.Run()
			return err
		}
	}
	c.screen.Begin()
	var workErr error
	worked, shown := make(chan struct{}), make(chan struct{})
	defer close(shown)
	go func() {
		defer close(worked)
		defer c.change(func() { c.ended = true })
		defer func() {
			if fault := recover(); fault != nil { // dying here would leave the terminal raw
				workErr = fmt.Errorf("a fault in astralis: %v\n%s", fault, debug.Stack())
			}
		}()
		workErr = work(ctx)
	}()
	go each(interrupts, shown, func() { c.change(c.signalled) })
	go each(c.stale, shown, func() {
		refresh()
		time.Sleep(time.Second / screen.FramesPerSecond)
	})
	showErr := show(worked)
	c.stop()
	<-worked
	if workErr != nil || errors.Is(showErr, syscall.EIO) { // the terminal has been closed
		return workErr
	}
	return showErr
}

// A terminalInput tells of the end of a terminal that sent no signal, which Bubble Tea would wait out for ever.
type terminalInput struct {
	*os.File
	ended func()
}

func (in terminalInput) Read(p []byte) (int, error) {
	n, err := in.File.Read(p)
	if errors.Is(err, io.EOF) {
		in.ended()
	}
	return n, err
}

// each calls f for every value that comes, until done is closed.
func each[T any](values <-chan T, done <-chan struct{}, f func()) {
	for {
		select {
		case <-values:
			f()
		case <-done:
			return
		}
	}
}

// nudge puts a token in a channel, unless one is there.
func nudge(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (c *Console) isPlain() bool { return c.screen.Kind == screen.Plain }

func (c *Console) redraw() { nudge(c.stale) }

// locked runs f with the state to itself, and up to date.
func (c *Console) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.renderDelta()
	f()
}

// change is [Console.locked], and then has the view drawn again.
func (c *Console) change(f func()) {
	c.locked(f)
	c.redraw()
}

func (c *Console) renderDelta() {
	if c.deltaText.Len() > 0 {
		c.delta.Text = c.deltaText.String()
		c.deltaText.Reset()
		c.transcript.Delta(c.delta)
	}
}

// maxDelta is the most text that waits for a frame, and so the most that a key waits for.
const maxDelta = 2 << 10

// Delta shows a part of a reply, or of a command's output.
func (c *Console) Delta(d astralis.Delta) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d.Kind != c.delta.Kind || d.StepID != c.delta.StepID || c.deltaText.Len() > maxDelta {
		c.renderDelta()
	}
	c.delta = d
	c.deltaText.WriteString(d.Text)
	c.redraw()
}

// Event shows an event of the agent.
func (c *Console) Event(e journal.Event) {
	c.change(func() {
		c.transcript.Event(&e)
		c.status.Usage.Add(&e)
	})
}

// Follow returns the function that shows the events of a workflow, until the console stops being busy.
func (c *Console) Follow() func(journal.Event) {
	steps := new(activity.Tally)
	c.change(func() { c.steps = steps })
	return func(e journal.Event) {
		c.change(func() {
			if ended := steps.Add(&e); ended != "" {
				c.transcript.Note(ended)
			}
		})
	}
}

// Show lets f print. F must not call the console.
func (c *Console) Show(f func(*transcript.Transcript)) { c.change(func() { f(c.transcript) }) }

// Note prints a remark.
func (c *Console) Note(text string) { c.change(func() { c.transcript.Note(text) }) }

// Done prints news of a success.
func (c *Console) Done(text string) { c.change(func() { c.transcript.Done(text) }) }

// Warn prints what is wrong, but does not stop the work.
func (c *Console) Warn(err error) { c.change(func() { c.transcript.Warning(err.Error()) }) }

// Busy shows that the user is waiting, until done is called. If they stop
// waiting, the context ends.
func (c *Console) Busy(ctx context.Context, label string) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	c.change(func() { c.busy = &busy{label: label, began: time.Now(), cancel: cancel} })
	return ctx, func() {
		cancel()
		c.change(func() {
			c.transcript.Finish()
			c.busy, c.steps = nil, nil
		})
	}
}

// EachMessage calls handle for the user's messages, one at a time, until ctx ends.
func (c *Console) EachMessage(ctx context.Context, handle func(context.Context, string)) {
	for ctx.Err() == nil {
		var message string
		c.change(func() {
			if len(c.queue) > 0 {
				message, c.queue = c.queue[0], c.queue[1:]
			} else {
				c.plainPrompt("\n> ")
			}
		})
		if message != "" {
			handle(ctx, message)
			continue
		}
		select {
		case <-c.arrived:
		case <-ctx.Done():
		}
	}
}

// GiveBack puts a message, and all that are queued, back in the composer.
func (c *Console) GiveBack(message string) { c.change(func() { c.giveBack(message) }) }

func (c *Console) giveBack(message string) {
	if message == "" && len(c.queue) == 0 {
		return
	}
	parts := slices.Concat([]string{message}, c.queue, []string{c.composer.Text()})
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if !c.isPlain() {
		c.composer.Set(strings.Join(parts, "\n\n"))
	} else if len(c.queue) > 0 {
		c.transcript.Note("Not sent:\n" + strings.Join(c.queue, "\n"))
	}
	c.queue = nil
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

// Exit ends the work.
func (c *Console) Exit() { c.stop() }
