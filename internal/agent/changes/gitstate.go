package changes

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// ReadGitState asks git about the workspace, as a [Tracker] does.
func ReadGitState(ctx context.Context, opts Options) GitState {
	return repositoryOf(opts).readState(ctx)
}

// Line describes a repository in a line, such as "main at 0123456789, clean".
func (g GitState) Line() string {
	line := cmp.Or(g.Branch, "detached")
	if g.Head != "" {
		line += fmt.Sprintf(" at %.10s", g.Head)
	}
	var dirty []string
	for _, group := range []struct {
		name  string
		paths []Path
	}{{"staged", g.Staged}, {"unstaged", g.Unstaged}, {"untracked", g.Untracked}} {
		if len(group.paths) > 0 {
			dirty = append(dirty, group.name+" "+Some(group.paths, 5))
		}
	}
	return line + ", " + cmp.Or(strings.Join(dirty, "; "), g.Problem, "clean")
}

// Some lists the first n paths, and counts the rest.
func Some(paths []Path, n int) string {
	var names []string
	first, more := head(paths, n)
	for _, path := range first {
		names = append(names, path.String())
	}
	if more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
