package coder

import (
	"bytes"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// gitNote tells a model what to do about a command that was kept from writing to git, or
// returns "". Complaint is the last line of its output that told of that, if any.
func (c *Coder) gitNote(args tool.BashArgs, command sandbox.Command, exit sandbox.Exit, complaint string) string {
	const (
		unlock = `with "unlock":[".git"]. The user is asked.`
		leave  = "If the task needs that, call again with leaveSandbox set to the reason."
	)
	offered := c.box.OffersGit()
	couldWrite := offered && command.Git
	if slices.Contains(exit.Dropped, ".git") && offered && !couldWrite {
		return "If the task needs a repository, run git init " + unlock
	}
	mayHaveFailed := exit.Code != 0 || strings.ContainsAny(args.Command, "|;\n")
	failedInSilence := exit.Code != 0 && !couldWrite && strings.Contains(args.Command, "git stash")
	switch {
	case !failedInSilence && (complaint == "" || !mayHaveFailed):
		return ""
	case couldWrite, neverWritable.MatchString(complaint):
		return "The sandbox keeps git's hooks and settings read-only, and the .git of submodules and other repositories. " + leave
	case offered:
		return "The sandbox keeps .git read-only. If the task needs to write there, call again " + unlock
	}
	return "The sandbox keeps .git read-only. " + leave
}

// neverWritable matches what no yes about git opens: the config, hooks, and a submodule's .git itself.
var neverWritable = regexp.MustCompile(`\.git(/config|/hooks|[':])`)

// A gitComplaints passes output on, and keeps the last line that told of a write that was refused in a .git.
type gitComplaints struct {
	io.Writer
	line []byte // the start of one that has not ended
	last string
}

// maxComplaint is the longest line that is looked at whole.
const maxComplaint = 4096

func (g *gitComplaints) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		g.line = append(g.line, part[:min(len(part), maxComplaint-len(g.line))]...)
		if isGitComplaint(g.line) {
			g.last = string(g.line)
		}
		if part[len(part)-1] == '\n' {
			g.line = g.line[:0]
		}
	}
	return g.Writer.Write(p)
}

func isGitComplaint(line []byte) bool {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	refused := has("ead-only file system") || runtime.GOOS == "darwin" && has("peration not permitted") // in either case
	return refused && (has(".git/") || neverWritable.Match(line) || has("unable to create temporary file"))
}
