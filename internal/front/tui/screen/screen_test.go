package screen_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/astralis-go/astralis/internal/front/tui/screen"
	"github.com/astralis-go/astralis/internal/settings/theme"
)

// While its window is dragged, tmux has another size than it last told of.
func TestNothingIsPrintedOrErasedDuringADrag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, err := os.Create(filepath.Join(t.TempDir(), "out"))
		if err != nil {
			t.Fatal(err)
		}
		defer out.Close()
		s := &screen.Screen{Page: &theme.Page{Width: 80}, Height: 24, Out: out, Reflows: true}
		s.View([]string{strings.Repeat("x", 50), "prompt"}, nil)
		s.Print("finished")
		early := s.Flush()()
		s.Resize(80, 20)
		if s.Filter(nil, early); s.AllPrinted() {
			t.Fatal("a row was printed just after a resize")
		}
		time.Sleep(time.Second / 4)
		s.Resize(30, 20)
		if moves, _ := os.ReadFile(out.Name()); string(moves) != strings.Repeat(ansi.CursorUp(2)+ansi.CursorDown(2), 2) {
			t.Errorf("the cursor was moved on the word of a late report: %q", moves)
		}
		if msg := s.Filter(nil, s.Flush()()); !strings.Contains(fmt.Sprint(msg), "finished") {
			t.Errorf("after the drag, the flush is %q", msg)
		}
		if s.Unsteady() {
			t.Error("unfinished output is hidden after the drag")
		}
		if s.Resize(25, 20); !s.Unsteady() {
			t.Error("unfinished output is shown during a drag")
		}
	})
}

func TestOnlyAKeyAtLaunchIsHurriedAndThatLeavesNoRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, err := os.Create(filepath.Join(t.TempDir(), "out"))
		if err != nil {
			t.Fatal(err)
		}
		defer out.Close()
		s := &screen.Screen{Page: &theme.Page{Width: 80}, Height: 24, Out: out}
		s.Begin()
		s.Hurry()
		row := strings.Trim(fmt.Sprint(s.Filter(nil, s.Flush()())), "{}")

		terminal := vt.NewEmulator(80, 24)
		_, _ = terminal.WriteString("above\r\nlive\r" + ansi.InsertLine(1) + row + "\r\n") // as Bubble Tea prints
		if got := strings.TrimSpace(terminal.String()); got != "above\nlive" || terminal.CursorPosition().Y != 1 {
			t.Errorf("the cursor is at %v of %q", terminal.CursorPosition(), got)
		}
		time.Sleep(time.Second)
		if s.Hurry(); !s.AllPrinted() {
			t.Error("a later key is hurried too")
		}
	})
}
