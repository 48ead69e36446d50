package changes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/git"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox"
)

// TypeGitMoves is the type of event that [GitMoves] have in a journal.
const TypeGitMoves journal.Type = "git_moves"

// maxMovesShown bounds the lines about refs, of which one fetch may move hundreds.
const maxMovesShown = 20

// GitMoves are what commands in the sandbox did to HEAD and the refs.
type GitMoves struct {
	Moves []sandbox.RefMove `json:"moves,omitempty"`
	// Orphaned are the commits that they left with no ref.
	Orphaned []string `json:"orphaned,omitempty"`
}

// EventType implements [journal.Payload].
func (GitMoves) EventType() journal.Type { return TypeGitMoves }

// IsVerbatim implements [journal.Verbatim]. Undo prints commands with these names.
func (GitMoves) IsVerbatim(string) bool { return true }

// IsZero reports whether there is nothing to tell.
func (g GitMoves) IsZero() bool { return len(g.Moves)+len(g.Orphaned) == 0 }

// Then returns the net effect of these moves and later ones.
func (g GitMoves) Then(later GitMoves) GitMoves {
	moves := slices.Clone(g.Moves)
	for _, move := range later.Moves {
		if i := slices.IndexFunc(moves, func(m sandbox.RefMove) bool { return m.Ref == move.Ref }); i >= 0 {
			moves[i].To = move.To
		} else {
			moves = append(moves, move)
		}
	}
	moves = slices.DeleteFunc(moves, func(m sandbox.RefMove) bool { return m.From == m.To })
	return GitMoves{Moves: moves, Orphaned: slices.Concat(g.Orphaned, later.Orphaned)}
}

// Lines describes each move, and says how to get back what was orphaned.
func (g GitMoves) Lines() (lines []string) {
	moves, more := firstN(g.Moves, maxMovesShown)
	for _, m := range moves {
		ref := describeRef(m.Ref)
		from := describeRef(m.From)
		to := describeRef(m.To)
		switch {
		case from == "":
			lines = append(lines, fmt.Sprintf("git: %s was made at %s", ref, to))
		case to == "":
			lines = append(lines, fmt.Sprintf("git: %s was deleted, at %s", ref, from))
		default:
			lines = append(lines, fmt.Sprintf("git: %s moved from %s to %s", ref, from, to))
		}
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("git: %d more refs changed", more))
	}
	if len(g.Orphaned) > 0 {
		lines = append(lines, fmt.Sprintf("git: commits that were left behind are listed by `%s`, and `git branch NAME %.10s` brings one back",
			git.KeptCommand, g.Orphaned[0]))
	}
	return lines
}

// describeRef shortens the name of a ref or of an object.
func describeRef(name string) string {
	if isHex(name) {
		return fmt.Sprintf("%.10s", name)
	}
	for prefix, kind := range map[string]string{"refs/heads/": "branch ", "refs/tags/": "tag "} {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			return kind + short
		}
	}
	return strings.TrimPrefix(name, "refs/")
}
