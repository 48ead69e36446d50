// Package hook reads the user's hooks, and has the event that records a run of one. It stands
// apart from the coding agent, which runs them, so that settings and views can use it.
package hook

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// A Point is where in the agent's work a hook runs.
type Point string

// The points.
const (
	BeforeTool Point = "before-tool"
	AfterEdit  Point = "after-edit"
	EndOfTurn  Point = "end-of-turn"
)

// A Hook is a shell command, for some tools or files.
type Hook struct {
	Point   Point
	Command string
	// pattern is a glob in lower case, or is empty for all.
	pattern string
}

// Parse reads "COMMAND" or "PATTERN: COMMAND". A pattern is one word: globs, with commas between them.
func (p Point) Parse(text string) (Hook, error) {
	text = strings.TrimSpace(text)
	h := Hook{Point: p, Command: text}
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	word := strings.TrimSuffix(text, rest)
	if pattern, ok := strings.CutSuffix(word, ":"); ok && pattern != "" {
		h.pattern = "{" + strings.ToLower(pattern) + "}"
		h.Command = strings.TrimSpace(rest)
	}
	if err := h.check(word); err != nil {
		return Hook{}, fmt.Errorf("the %s hook %q %w", p, text, err)
	}
	return h, nil
}

// check returns what is wrong with a hook whose text began with the given word.
func (h Hook) check(first string) error {
	switch {
	case h.Command == "":
		return errors.New("has no command")
	case strings.HasSuffix(first, ","):
		return errors.New("has a space in its pattern; write it as in edit,write: COMMAND")
	case !doublestar.ValidatePattern(h.pattern):
		return errors.New("has a malformed pattern; close each [ and {")
	}
	return nil
}

// Check returns the error of [Point.Parse].
func (p Point) Check(text string) error {
	_, err := p.Parse(text)
	return err
}

// IsFor reports whether the hook has no pattern, or one that matches any of the subjects: names of
// tools, or paths from the workspace. A glob with no slash matches in any folder. Case does not count.
func (h Hook) IsFor(subjects ...string) bool {
	return h.pattern == "" || slices.ContainsFunc(subjects, func(subject string) bool {
		subject = strings.ToLower(subject)
		return doublestar.MatchUnvalidated(h.pattern, subject) || doublestar.MatchUnvalidated(h.pattern, path.Base(subject))
	})
}
