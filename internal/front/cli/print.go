package cli

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/journal"
)

// note writes a line to stderr.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, sanitize.Text(fmt.Sprintf(format, args...)))
}

// say writes a line of a result to stdout: byte for byte, unless that is a terminal.
func say(text string) error {
	if isTerminal(os.Stdout) {
		text = sanitize.Text(text)
	}
	_, err := fmt.Println(strings.TrimSuffix(text, "\n"))
	return err
}

func sayJSON(v any) error {
	var text strings.Builder
	if err := jsonx.Print(&text, v); err != nil {
		return err
	}
	return say(text.String())
}

// sayJSONUnless prints the result of a call, or else returns its error.
func sayJSONUnless(v any, err error) error {
	if err != nil {
		return err
	}
	return sayJSON(v)
}

// sayResult prints v under --json, and otherwise text.
func (a *app) sayResult(v any, text string) error {
	if a.json {
		return sayJSON(v)
	}
	return say(text)
}

// sayTable prints rows in columns.
func sayTable(rows [][]string) error { return say(layOut(rows)) }

func layOut(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = sanitize.Line(row[i])
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // to memory
	}
	_ = table.Flush() // likewise
	return text.String()
}

// printEvent writes an event to stdout. After a failure it writes no more, since the run
// goes on whether or not anyone is reading.
func (a *app) printEvent(e journal.Event) {
	if a.unprinted == nil {
		_, a.unprinted = os.Stdout.Write(e.AppendLine(nil))
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// canRedraw reports whether f is a terminal whose cursor can be moved.
func canRedraw(f *os.File) bool { return isTerminal(f) && os.Getenv("TERM") != "dumb" }

// ownsTerminal reports whether a task may read keys and redraw stderr: it is in
// the foreground, and no program that it is piped to may be using the terminal too.
func ownsTerminal() bool {
	group, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	if err != nil || group != unix.Getpgrp() || !canRedraw(os.Stderr) || os.Getenv("TERM") == "" {
		return false
	}
	out, err := os.Stdout.Stat()
	return err == nil && out.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0
}
