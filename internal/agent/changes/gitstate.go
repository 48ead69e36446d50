package changes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// GitState is what git said of the workspace before anything was changed.
type GitState struct {
	Repository bool   `json:"repository"`
	Branch     string `json:"branch,omitzero"` // empty when HEAD is detached
	Head       string `json:"head,omitzero"`   // empty before the first commit
	// The dirty paths within the workspace, relative to the repository's root.
	Staged    []Path `json:"staged,omitempty"`
	Unstaged  []Path `json:"unstaged,omitempty"`
	Untracked []Path `json:"untracked,omitempty"`
	More      int    `json:"more,omitzero"` // entries left out of those lists
	Problem   string `json:"problem,omitzero"`
}

// A GitQuery is a question to git about the workspace, whose answer may still be on its way.
type GitQuery struct {
	cancel   func()
	answered chan struct{}
	state    GitState
}

// AskGit starts a query, which must be closed.
func AskGit(opts Options) *GitQuery {
	ctx, cancel := context.WithCancel(context.Background())
	q := &GitQuery{cancel: cancel, answered: make(chan struct{})}
	go func() {
		defer close(q.answered)
		q.state = readGitState(ctx, opts)
	}()
	return q
}

// Answered returns a query that has a state as its answer.
func Answered(state GitState) *GitQuery {
	q := &GitQuery{cancel: func() {}, answered: make(chan struct{}), state: state}
	close(q.answered)
	return q
}

// Wait returns the answer, or false if ctx ends first. The query then goes on.
func (q *GitQuery) Wait(ctx context.Context) (GitState, bool) {
	select {
	case <-q.answered:
		return q.state, true
	case <-ctx.Done():
		return GitState{}, false
	}
}

// Close stops git, if it has not answered.
func (q *GitQuery) Close() {
	q.cancel()
	<-q.answered
}

// readGitState asks git about the workspace. A failure is in the state's Problem.
func readGitState(ctx context.Context, opts Options) GitState {
	r := repositoryOf(opts)
	keys, err := r.list(ctx, nil, "config", "--list", "--name-only", "-z")
	if err != nil {
		return GitState{Problem: err.Error()}
	}
	filters := slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, "filter.") })
	entries, err := r.list(ctx, filters, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=normal", "--ignore-submodules=all", "--", ".")
	switch {
	case err == nil:
		return parseStatus(entries)
	case strings.Contains(err.Error(), "not a git repository"): // git's exit status is the same for any failure
		return GitState{}
	}
	return GitState{Problem: err.Error()}
}

// parseStatus reads the entries of git status --porcelain=v2.
func parseStatus(entries []string) GitState {
	state := GitState{Repository: true}
	add := func(list *[]Path, path string) {
		if len(*list) < maxInline {
			*list = append(*list, Path(path))
		} else {
			state.More++
		}
	}
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry, "# branch.head "); ok && name != "(detached)" {
			state.Branch = name
		} else if id, ok := strings.CutPrefix(entry, "# branch.oid "); ok && id != "(initial)" {
			state.Head = id
		} else if path, ok := strings.CutPrefix(entry, "? "); ok {
			add(&state.Untracked, path)
		} else if fields := strings.SplitN(entry, " ", 11); fields[0] == "u" && len(fields) == 11 {
			add(&state.Unstaged, fields[10]) // a conflict
		} else if fields := strings.SplitN(entry, " ", 9); fields[0] == "1" && len(fields) == 9 {
			if !strings.HasPrefix(fields[1], ".") {
				add(&state.Staged, fields[8])
			}
			if !strings.HasSuffix(fields[1], ".") {
				add(&state.Unstaged, fields[8])
			}
		}
	}
	return state
}

// Line describes a repository in a line, such as "main at 0123456789, clean".
func (g GitState) Line() string {
	line := cmp.Or(g.Branch, "detached")
	if g.Head != "" {
		line += fmt.Sprintf(" at %.10s", g.Head)
	}
	var dirty []string
	add := func(name string, paths []Path) {
		if len(paths) > 0 {
			dirty = append(dirty, name+" "+Some(paths, 5))
		}
	}
	add("staged", g.Staged)
	add("unstaged", g.Unstaged)
	add("untracked", g.Untracked)
	return line + ", " + cmp.Or(strings.Join(dirty, "; "), g.Problem, "clean")
}
