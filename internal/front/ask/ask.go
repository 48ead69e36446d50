// Package ask puts questions to the person at the terminal, wherever the
// command's own input and output have been sent.
package ask

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/tool"
)

// A Terminal is the process's controlling terminal.
type Terminal struct {
	// Dir is shown as the folder in which a tool call would act. The default is the working folder.
	Dir string
	// Agent, if the questions are its own, lets the answer be always.
	Agent *coder.Coder
	// Asker, if set, is a line that says whose the questions are. The copies of a
	// Terminal may differ in these fields, and still ask one question at a time.
	Asker string

	fd  int
	tty *os.File
	// asking holds a token while a question is open, so that one is asked at a time.
	asking chan struct{}
}

// Open returns the terminal, or nil if there is none, or nobody is meant to be at it.
func Open() *Terminal {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	// A question would suspend a job that nohup has in the background, and logging out would then end it.
	if group, _ := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP); group != unix.Getpgrp() && signal.Ignored(unix.SIGHUP) {
		_ = tty.Close()
		return nil
	}
	return &Terminal{tty: tty, fd: int(tty.Fd()), asking: make(chan struct{}, 1)}
}

// Show lays out a question with all that the answer depends on, safe for a terminal.
func Show(q astralis.Question) string {
	details := q.Details
	if call := tool.Describe(q.Tool, q.Args); call.Kind == tool.KindExecute && call.Command != "" {
		details = call.Command
	} else if details == "" {
		details = string(q.Args)
	}
	text := sanitize.Line(q.Question)
	if isWorkflows(q) {
		text = fmt.Sprintf("Step %s (%s): %s", q.StepID, sanitize.Line(q.Name), sanitize.Text(q.Question))
	}
	text += quoted(details)
	for _, remark := range Remarks(q) {
		text += "\n  " + sanitize.Line(remark)
	}
	return text
}

// Remarks says until when a question can be answered, and what was wrong with its last answer.
func Remarks(q astralis.Question) (lines []string) {
	if !q.Deadline.IsZero() {
		lines = append(lines, "It lapses at "+activity.Clock(q.Deadline)+".")
	}
	if q.Refused != nil {
		lines = append(lines, "The last answer was set aside: "+activity.Misfits(q.Refused))
	}
	return lines
}

// quoted returns details as lines to follow a question, safe for a terminal.
func quoted(details string) (text string) {
	for line := range strings.Lines(sanitize.Exact(details)) {
		text += "\n  │ " + strings.TrimSuffix(line, "\n")
	}
	return text
}

// isWorkflows reports whether a question is a workflow's own, and not about what a model may do.
func isWorkflows(q astralis.Question) bool { return q.Tool == "" && coder.HostsAsked(q) == nil }

// Approve is an [astralis.Approver]. It asks until the answer is yes, no or, if that is offered,
// always. For a question that has a schema, it asks for each part of the value.
func (t *Terminal) Approve(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
	select {
	case t.asking <- struct{}{}:
		defer func() { <-t.asking }()
	case <-ctx.Done():
		return astralis.Decision{}, ctx.Err()
	}
	intro := "\n" + Show(q) + "\n"
	if t.Asker != "" {
		intro = "\n" + sanitize.Line(t.Asker) + intro
	}
	if q.Schema != nil {
		return t.askForValue(ctx, q, intro)
	}
	prompt := "Approve? y or n, and a note if you like: "
	if !isWorkflows(q) {
		dir, _ := filepath.Abs(t.Dir) // it is only shown
		intro += "in " + sanitize.Line(dir) + "\n"
		prompt = "Type yes to allow it, or no and a note for the model: "
	}
	var offer settings.Grants
	if t.Agent != nil {
		offer = t.Agent.Offer(q)
	}
	if !offer.IsEmpty() {
		intro += "The answer always allows " + offer.String() + " in this project.\n"
	}
	for {
		line, err := t.Line(ctx, intro+prompt)
		if errors.Is(err, io.EOF) && !isWorkflows(q) {
			return astralis.Decision{Approver: "terminal", Note: "the terminal's input ended"}, nil
		}
		if err != nil {
			return astralis.Decision{}, fmt.Errorf("reading the terminal: %w", err)
		}
		if strings.EqualFold(line, "always") && !offer.IsEmpty() {
			if err := t.Agent.Keep(offer); err != nil {
				_, _ = t.tty.WriteString("warning: " + sanitize.Line(err.Error()) + "\n")
			}
			line = "yes"
		}
		word, note, _ := strings.Cut(line, " ")
		d := astralis.Decision{Approver: "terminal", Note: strings.TrimSpace(note)}
		word = strings.ToLower(strings.TrimRight(word, ",.:"))
		d.Approved = word == "yes" || word == "y"
		if d.Approved || word == "no" || word == "n" {
			return d, nil
		}
		intro = ""
	}
}

func (t *Terminal) askForValue(ctx context.Context, q astralis.Question, intro string) (astralis.Decision, error) {
	value, err := FormFor(q.Schema).FillIn(func(prompt string) (string, error) {
		defer func() { intro = "" }()
		return t.Line(ctx, intro+sanitize.Line(prompt)+": ")
	})
	if err != nil {
		return astralis.Decision{}, fmt.Errorf("reading the terminal: %w", err)
	}
	return astralis.Decision{Value: astralis.JSON(value), Approver: "terminal"}, nil
}

// Line shows a prompt, and returns a line that was typed after it appeared.
func (t *Terminal) Line(ctx context.Context, prompt string) (string, error) {
	if err := DiscardInput(t.fd); err != nil {
		return "", err
	}
	if _, err := t.tty.WriteString(prompt); err != nil {
		return "", err
	}
	var line []byte
	buf := make([]byte, 4096)
	for !bytes.HasSuffix(line, []byte("\n")) {
		var readable unix.FdSet // select, since macOS can't poll a terminal
		readable.Set(t.fd)
		ready, err := unix.Select(t.fd+1, &readable, nil, nil, &unix.Timeval{Usec: 50_000})
		if ctx.Err() != nil {
			_, _ = t.tty.WriteString("\n")
			return "", ctx.Err()
		}
		if ready > 0 {
			ready, err = t.tty.Read(buf)
			line = append(line, buf[:ready]...)
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			return "", err
		}
	}
	return strings.TrimSpace(string(line)), nil
}
