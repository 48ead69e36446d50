// Package screen puts finished rows on a terminal once, with a live region
// beneath them.
package screen

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/astralis-go/astralis/internal/settings/theme"
)

// A Kind is a way to use the terminal.
type Kind int

const (
	// Inline leaves finished rows to the terminal's own scrollback.
	Inline Kind = iota
	// Fixed takes the whole window, and scrolls the rows itself.
	Fixed
	// Plain writes finished rows and nothing else, for a terminal with no cursor control.
	Plain
)

// FramesPerSecond is as many as Bubble Tea allows.
const FramesPerSecond = 120

const (
	// spareRows is how many rows the live region leaves free, for finished ones to pass through.
	spareRows = 2
	// maxKept is how many rows a Fixed screen can scroll back to.
	maxKept = 50_000
	// maxSize is beyond any real terminal.
	maxSize = 2000
	// resizePause is how long printing waits after a resize. While its window is dragged,
	// tmux changes at once but tells of it only four times a second.
	resizePause = 400 * time.Millisecond
	// redrawTime is how soon after a print the next frame has put the cursor back.
	redrawTime = 50 * time.Millisecond
)

// A Screen belongs to one Bubble Tea model, whose program must use [Screen.Filter].
type Screen struct {
	Kind   Kind
	Page   *theme.Page
	Height int
	Out    *os.File
	// Reflows says that the terminal wraps its rows again when it narrows.
	Reflows bool
	// Title heads a Fixed screen.
	Title string

	// rows wait to be printed or, on a Fixed screen, are all that there have been.
	rows []string
	// flushing says that a flush is on its way.
	flushing bool
	// blankAhead says that Begin has printed the blank row that the first rows may start with.
	blankAhead bool
	// scrolled is how many rows a Fixed screen is scrolled back.
	scrolled int
	// live is the region as last drawn, and cursor the cursor's place in it.
	live   []string
	cursor tea.Position
	began  time.Time
	// heldUntil is when the size can be trusted again.
	heldUntil time.Time
	// printed is the time of the last print, and prints their number.
	printed time.Time
	prints  int
}

// Begin prints the first blank row ahead of any frame. Redrawing a live region in
// the top row would look like clearing the screen, which tmux saves to its scrollback.
func (s *Screen) Begin() {
	if s.Kind == Inline {
		_, _ = s.Out.WriteString("\n") // the first frame reports a failure
		s.blankAhead = true
		s.began = time.Now()
	}
}

// Hurry has a key that was typed at launch drawn at once. Bubble Tea draws nothing
// until its first tick, except for a print, so this prints a row that deletes itself.
func (s *Screen) Hurry() {
	if len(s.rows) == 0 && time.Since(s.began) < time.Second/FramesPerSecond {
		s.rows = append(s.rows, ansi.DeleteLine(1)+ansi.CursorUp(1))
	}
}

// Print adds finished rows.
func (s *Screen) Print(rows ...string) {
	if s.blankAhead && len(rows) > 0 {
		s.blankAhead = false
		if rows[0] == "" {
			rows = rows[1:]
		}
	}
	if s.Kind == Plain {
		for _, row := range rows {
			_, _ = fmt.Fprintln(s.Out, row) // nobody is left to tell
		}
		return
	}
	s.rows = append(s.rows, rows...)
	if s.Kind == Fixed {
		s.rows = theme.Tail(s.rows, maxKept)
		if s.scrolled > 0 {
			s.scrolled += len(rows)
		}
	}
}

// AllPrinted reports whether every finished row is on the terminal.
func (s *Screen) AllPrinted() bool { return s.Kind != Inline || len(s.rows) == 0 }

// Unsteady reports whether unfinished output is better hidden. It would seem to follow
// rows that are far behind it, or be wrapped by a size that has not been reported yet.
func (s *Screen) Unsteady() bool { return s.Kind == Inline && (len(s.rows) > s.Height || s.held()) }

func (s *Screen) held() bool { return time.Now().Before(s.heldUntil) }

// A flushMsg says that it is time to print more rows.
type flushMsg struct{}

// Flush returns the command that prints more rows. Call it after every update.
func (s *Screen) Flush() tea.Cmd {
	if s.AllPrinted() || s.flushing {
		return nil
	}
	s.flushing = true
	return tea.Tick(time.Until(s.heldUntil), func(time.Time) tea.Msg { return flushMsg{} })
}

// Filter turns a flush into a print of as many rows as fit above the live region, or of
// one that is taller. Only here is that region sure not to grow first.
func (s *Screen) Filter(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, ok := msg.(flushMsg); !ok {
		return msg
	}
	s.flushing = false
	// Printing for a size that the terminal no longer has could overwrite finished rows.
	if width, height := s.Size(); width != s.Page.Width || height != s.Height {
		return tea.WindowSizeMsg{Width: width, Height: height}
	}
	if s.held() {
		return msg // which causes an update, and so another flush
	}
	var batch []string
	room := max(1, s.Height-len(s.live))
	for used := 0; len(s.rows) > 0; {
		used += s.fitFirst()
		if used > room && len(batch) > 0 {
			break
		}
		batch = append(batch, s.rows[0])
		s.rows = s.rows[1:]
	}
	s.printed = time.Now()
	s.prints++
	// The reset keeps a lone blank row from being taken for nothing to print.
	return tea.Println(ansi.ResetStyle + strings.Join(batch, "\n"))()
}

// fitFirst returns the height of the first row that waits. A long one is left for the terminal
// to wrap, so that it can be copied whole, unless wide characters at the edge would make
// it taller than Bubble Tea reckons.
func (s *Screen) fitFirst() (height int) {
	height = 1 + max(0, ansi.StringWidth(s.rows[0])-1)/s.Page.Width
	if height == 1 {
		return 1
	}
	if folded := s.Page.Fold("", "", s.rows[0]); len(folded) > height {
		s.rows = slices.Replace(s.rows, 0, 1, folded...)
		return 1
	}
	return height
}

// Size returns the terminal's size now, or the last known if it does not say.
func (s *Screen) Size() (width, height int) {
	width, height, err := term.GetSize(int(s.Out.Fd()))
	if err != nil || min(width, height) <= 0 || max(width, height) > maxSize {
		return s.Page.Width, s.Height
	}
	return width, height
}

// Resize takes a new size. Bubble Tea then redraws from what it believes is the
// top of the live region, so the cursor first goes up by what reflowing added.
func (s *Screen) Resize(width, height int) {
	if width == s.Page.Width && height == s.Height {
		return
	}
	added := 0
	for y, row := range s.live[:min(s.cursor.Y+1, len(s.live))] {
		last := ansi.StringWidth(strings.TrimRight(row, " ")) - 1
		if y == s.cursor.Y {
			last = min(last, s.cursor.X)
		}
		added += max(0, last) / width
	}
	// Just after a print the cursor is at the top already, and in a drag the window
	// may be wide again by now. A stale row is better than a lost one.
	unsure := time.Since(s.printed) < redrawTime || s.held() && !s.AllPrinted()
	if unsure || !s.Reflows {
		added = 0
	}
	if s.Kind == Inline {
		// By way of the row above the region, which moves that out of the top row: see [Screen.Begin].
		above := s.cursor.Y + 1
		_, _ = s.Out.WriteString(ansi.CursorUp(added+above) + ansi.CursorDown(above)) // the next frame reports a failure
	}
	s.Page.Width, s.Height = width, height
	s.heldUntil = time.Now().Add(resizePause)
}

// Scroll moves a Fixed screen back by some rows, or forward if that is negative.
func (s *Screen) Scroll(rows int) { s.scrolled = max(0, s.scrolled+rows) }

// ScrollToEnd moves a Fixed screen to its newest rows.
func (s *Screen) ScrollToEnd() { s.scrolled = 0 }

// Room returns the most rows that the live region may have.
func (s *Screen) Room() int { return max(1, s.Height-spareRows) }

// View returns the frame for a live region. The cursor, which may be nil, is
// placed within that.
func (s *Screen) View(live []string, cursor *tea.Position) tea.View {
	shift := min(0, s.Room()-len(live))
	if cursor != nil {
		shift = max(shift, -cursor.Y)
	}
	live = live[-shift:min(len(live), s.Room()-shift)]
	for i, row := range live {
		live[i] = s.Page.Cut(row)
	}
	s.live = live
	s.cursor = tea.Position{Y: max(0, len(live)-1)}
	var view tea.View
	if s.Kind == Fixed {
		above := s.window(s.Height - len(live))
		live = append(above, live...)
		shift += len(above)
		view.AltScreen = true
		view.MouseMode = tea.MouseModeCellMotion
	}
	view.Content = strings.Join(live, "\n")
	if cursor != nil {
		view.Cursor = tea.NewCursor(cursor.X, cursor.Y+shift)
		s.cursor = view.Cursor.Position
	}
	// A print leaves the cursor at the top of the region until a frame differs.
	if len(live) > 0 && s.prints%2 == 1 {
		view.Content += ansi.ResetStyle
	}
	return view
}

// window returns the title and the rows that a Fixed screen is scrolled to.
func (s *Screen) window(height int) []string {
	room := max(0, height-1)
	s.scrolled = min(s.scrolled, max(0, len(s.rows)-room))
	var rows []string
	for _, row := range theme.Tail(s.rows[:len(s.rows)-s.scrolled], room) {
		rows = append(rows, s.Page.Fold("", "", row)...)
	}
	title := s.Title
	if s.scrolled > 0 {
		title += s.Page.Warn.Render(fmt.Sprintf("  ↓ %d more", s.scrolled))
	}
	rows = append([]string{s.Page.Cut(title)}, theme.Tail(rows, room)...)
	return append(rows, make([]string, max(0, height-len(rows)))...)
}
