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
	// pattern is globs in lower case with commas between them, or is empty for all.
	pattern string
}

// Parse reads "COMMAND" or "PATTERN: COMMAND". A pattern is one word: globs, with commas between them.
func (p Point) Parse(text string) (Hook, error) {
	text = strings.TrimSpace(text)
	h := Hook{Point: p, Command: text}
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	word := strings.TrimSuffix(text, rest)
	if pattern, ok := strings.CutSuffix(word, ":"); ok && pattern != "" {
		h.pattern = strings.ToLower(pattern)
		h.Command = strings.TrimSpace(rest)
	}
	if err := h.check(word); err != nil {
		return Hook{}, fmt.Errorf("the %s hook %q %w", p, text, err)
	}
	return h, nil
}

// check returns what is wrong with a hook whose text began with the given word. That
// includes a pattern that could match nothing, since such a hook would never be heard from.
func (h Hook) check(first string) error {
	globs := strings.Split(h.pattern, ",")
	switch {
	case h.Command == "":
		return errors.New("has no command")
	case strings.HasSuffix(first, ","):
		return errors.New("has a space in its pattern; write it as in edit,write: COMMAND")
	case !doublestar.ValidatePattern(h.glob()):
		return errors.New("has a malformed pattern; close each [ and {")
	case strings.Contains(h.pattern, "|"):
		return errors.New("has a | in its pattern; put commas between the choices")
	case h.Point == BeforeTool && strings.ContainsAny(h.pattern, "./("):
		return errors.New("has a pattern that fits no tool's name; write it as in edit,write: COMMAND, and test $ASTRALIS_FILE or the input in the command")
	case h.Point != BeforeTool && (slices.Contains(globs, "edit") || slices.Contains(globs, "write")):
		return errors.New("names a tool, but its pattern is for files; write it as in *.go: COMMAND, or leave the pattern out")
	case slices.ContainsFunc(globs, func(glob string) bool { return strings.HasPrefix(glob, "./") || strings.HasSuffix(glob, "/") }):
		return errors.New("has a pattern that fits no file; write it as in src/**: COMMAND")
	}
	return nil
}

func (h Hook) glob() string { return "{" + h.pattern + "}" }

// Names returns the globs of the hook's pattern that are plain names, in lower case.
func (h Hook) Names() []string {
	if strings.ContainsAny(h.pattern, "{[") { // a comma may be within those
		return nil
	}
	return slices.DeleteFunc(strings.Split(h.pattern, ","), func(glob string) bool { return glob == "" || strings.ContainsAny(glob, "*?") })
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
		return doublestar.MatchUnvalidated(h.glob(), subject) || doublestar.MatchUnvalidated(h.glob(), path.Base(subject))
	})
}
