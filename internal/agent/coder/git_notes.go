package coder

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// gitNote tells a model what to do about a command that was kept from writing to git, or
// returns "". Complained says that its output told of that.
func (c *Coder) gitNote(args tool.BashArgs, command sandbox.Command, exit sandbox.Exit, complained bool) string {
	const unlock = `with "unlock":[".git"]. The user is asked.`
	const leave = "If the task needs that, call again with leaveSandbox set to the reason."
	offered := c.box.OffersGit()
	// That one fails without a word.
	stashed := exit.Code != 0 && strings.Contains(args.Command, "git stash") && (!command.Git || !offered)
	switch {
	case slices.Contains(exit.Dropped, ".git") && offered && !command.Git:
		return "If the task needs a repository, run git init " + unlock
	case !complained && !stashed:
		return ""
	case !offered:
		return "The sandbox keeps .git read-only. " + leave
	case !command.Git:
		return "The sandbox keeps .git read-only. If the task needs to write there, call again " + unlock
	}
	return "The sandbox keeps git's hooks and settings read-only, and the .git of submodules and other repositories. " + leave
}

// A gitComplaints passes output on, and notes whether a line told of a write that was refused in a .git.
type gitComplaints struct {
	io.Writer
	line []byte // the start of one that has not ended
	seen bool
}

// maxComplaint is the longest line that is looked at whole.
const maxComplaint = 4096

func (g *gitComplaints) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		g.line = append(g.line, part[:min(len(part), maxComplaint-len(g.line))]...)
		g.seen = g.seen || isGitComplaint(g.line)
		if part[len(part)-1] == '\n' {
			g.line = g.line[:0]
		}
	}
	return g.Writer.Write(p)
}

func isGitComplaint(line []byte) bool {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	// The second is macOS's word for it, and the third Node's.
	if !has("Read-only file system") && !has("Operation not permitted") && !has("EROFS") {
		return false
	}
	return has(".git/") || has("unable to create temporary file")
}
