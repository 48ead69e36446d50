// Package why says who wrote the lines of a file: which call of which task or chat, if any.
//
// It gathers every recorded change from the journals (scan.go), and orders those by file
// (history.go). It then follows each line back from the file as it is now, through the versions
// in undo's store, to the change that added it (trace.go). Only then does it read the whole of
// that change's journal, for the prompt and the model's words (explain.go).
package why

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// maxFileBytes is the size of the largest file whose lines are followed.
const maxFileBytes = 8 << 20

// A Question asks about a file, or one line of it.
type Question struct {
	// Name is the file as the user named it, and Path is its absolute path.
	Name, Path string
	// Line counts from 1. With 0, all the lines are meant.
	Line int
}

// Parse reads FILE or FILE:LINE. A column may follow, as compilers print one. Abs makes a path absolute.
func Parse(text string, abs func(string) string) (Question, error) {
	if text == "" {
		return Question{}, errors.New("name a file, or one line of it as FILE:LINE")
	}
	name, number := text, ""
	for range 3 { // a line, a column, and a colon after them
		colon := strings.LastIndexByte(name, ':')
		if _, err := os.Stat(abs(name)); err == nil || colon <= 0 {
			break
		}
		name, number = name[:colon], name[colon+1:]
	}
	q := Question{Name: name, Path: abs(name)}
	if _, err := os.Stat(q.Path); errors.Is(err, fs.ErrNotExist) {
		return q, fmt.Errorf("there is no file at %q", name)
	}
	if number == "" {
		return q, nil
	}
	line, err := strconv.Atoi(number)
	if err != nil || line < 1 {
		return q, fmt.Errorf("%q is not a line: give one number, from 1, as in %s:12", number, name)
	}
	q.Line = line
	return q, nil
}

// An Answer says who wrote the lines that were asked about.
type Answer struct {
	File string `json:"file"`
	// Line and Text are set if one line was asked about.
	Line   int     `json:"line,omitzero"`
	Text   string  `json:"text,omitzero"`
	Ranges []Range `json:"ranges"`
}

// A Range is some lines in a row that have one author.
type Range struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	By   Author `json:"by"`
	// Doubt, unless it is empty, says why the author may be another.
	Doubt string `json:"doubt,omitzero"`
	// Call is nil for [Outside]. For [Unknown], it is where the trail ends.
	Call *Call `json:"call,omitzero"`
}

// An Author is a kind of writer.
type Author string

// The authors.
const (
	Model Author = "model"
	Hook  Author = "hook"
	Check Author = "check"
	// Job is a command that went on in the background.
	Job Author = "job"
	// User is for a command that the user typed in a chat.
	User Author = "user"
	// Outside is for a line that no recorded call wrote.
	Outside Author = "outside"
	Unknown Author = "unknown"
)

// A Call is what wrote some lines, and what led to it. Its texts are as the journal has them.
type Call struct {
	Run     string `json:"runId"`
	Journal string `json:"journal"`
	Step    string `json:"stepId,omitzero"`
	// Seq is the event to look at.
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	// Path is the absolute path that the file had then, if it has been moved since.
	Path string `json:"path,omitzero"`

	// Prompt is the task or the turn's message, and Steering what the user added before the call.
	Prompt   string   `json:"prompt,omitzero"`
	Steering []string `json:"steering,omitempty"`
	// Delegated is the prompt of the sub-agent that made the call, if one did.
	Delegated string `json:"delegated,omitzero"`
	Model     string `json:"model,omitzero"`
	// Words and Reasoning came with the call. If there are neither, Earlier is what the model last said.
	Words     string `json:"words,omitzero"`
	Reasoning string `json:"reasoning,omitzero"`
	Earlier   string `json:"earlierWords,omitzero"`

	Tool string          `json:"tool,omitzero"`
	Args json.RawMessage `json:"args,omitzero"`
	// Command is that of a hook or a check.
	Command string `json:"command,omitzero"`
	// Open is the command line that shows the call. The caller sets it.
	Open string `json:"open,omitzero"`
}

// Ask answers a question from the journals at the given paths, and the copies that opts lead to.
// A journal that can't be read accounts for no line.
func Ask(ctx context.Context, q Question, journals []string, opts changes.Options) (*Answer, error) {
	now, err := readFile(q)
	if err != nil {
		return nil, err
	}
	answer := &Answer{File: q.Name, Line: q.Line, Ranges: []Range{}}
	from, to := 1, len(now.lines)
	if q.Line > to {
		return nil, fmt.Errorf("%s has no line %d: it has %d", q.Name, q.Line, to)
	}
	if q.Line > 0 {
		from, to = q.Line, q.Line
		answer.Text = now.lines[q.Line-1]
	}

	archive := changes.OpenArchive(opts)
	defer archive.Close()
	t := newTracer(newHistory(scanAll(ctx, archive, journals)), archive, now, from, to)
	t.trace(ctx, realpath.Of(q.Path))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	answer.add(from, t.origins, explainAll(t.origins, realpath.Of(q.Path)))
	return answer, nil
}

// readFile returns the present version of the file.
func readFile(q Question) (version, error) {
	info, err := os.Stat(q.Path)
	switch {
	case err != nil:
		return version{}, err
	case !info.Mode().IsRegular():
		return version{}, fmt.Errorf("%s is not a file: name one, or one line of it as FILE:LINE", q.Name)
	case info.Size() > maxFileBytes:
		return version{}, fmt.Errorf("%s is over %d MiB, which is too large to follow line by line", q.Name, maxFileBytes>>20)
	}
	data, err := os.ReadFile(q.Path)
	if err != nil {
		return version{}, err
	}
	if slices.Contains(data, 0) {
		return version{}, fmt.Errorf("%s is binary or UTF-16, so it has no lines to follow", q.Name)
	}
	return versionOf(data), nil
}

// add gathers into ranges the origins of the lines that start at from.
func (a *Answer) add(from int, origins []origin, explained map[*write]explanation) {
	for i, o := range origins {
		if i > 0 && o == origins[i-1] {
			a.Ranges[len(a.Ranges)-1].To++
			continue
		}
		r := Range{From: from + i, To: from + i, By: Outside, Doubt: o.doubt}
		if e, ours := explained[o.write]; ours {
			r.By, r.Call = e.by, e.call
			if e.doubt != "" {
				r.Doubt = e.doubt
			}
		}
		if o.lost {
			r.By, r.Doubt = Unknown, o.doubt
		}
		a.Ranges = append(a.Ranges, r)
	}
}
