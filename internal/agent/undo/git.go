package undo

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

// WithGit adds to the report of an undo what the work did to HEAD and the refs, which stays.
func (w *Work) WithGit(report string) string {
	return strings.Join(append([]string{report}, w.gitLeft()...), "\n")
}

// gitLeft lists the moves, and gives the command that reverses them. That changes no file, so it can follow the undo.
func (w *Work) gitLeft() []string {
	if len(w.git.Moves) == 0 {
		return nil
	}
	lines := []string{"Undo changes only files, so this stays:"}
	for _, line := range (changes.GitMoves{Moves: w.git.Moves}).Lines() {
		lines = append(lines, "  "+line)
	}
	var commands []string
	for _, m := range w.git.Moves {
		isLocal := m.Ref == "HEAD" || strings.HasPrefix(m.Ref, "refs/heads/") || strings.HasPrefix(m.Ref, "refs/tags/")
		switch {
		case !isLocal:
		case m.From == "":
			commands = append(commands, gitCommand("update-ref", "-d", m.Ref, m.To))
		case strings.HasPrefix(m.From, "refs/"):
			commands = append(commands, gitCommand("symbolic-ref", m.Ref, m.From))
		case m.Ref == "HEAD":
			commands = append(commands, gitCommand("update-ref", "--no-deref", m.Ref, m.From))
		default: // this fails if the ref has moved again
			commands = append(commands, gitCommand("update-ref", m.Ref, m.From, m.To))
		}
	}
	if len(commands) == 0 {
		return lines
	}
	return append(lines, "To take that back too: "+strings.Join(commands, " && ")+" && git reset -q")
}

// gitCommand returns a line of shell. A ref's name can hold much that a shell would act on.
func gitCommand(args ...string) string {
	line := "git"
	for _, arg := range args {
		quoted, _ := syntax.Quote(arg, syntax.LangBash) // it fails only for a NUL, which no name has
		line += " " + quoted
	}
	return line
}
