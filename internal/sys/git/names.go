package git

import (
	"path"
	"slices"
	"strings"
)

// A name is the path of a file in the git folder of a repository that has one worktree.
const (
	head       = "HEAD"
	index      = "index"
	packedRefs = "packed-refs"
	stashLog   = "logs/refs/stash"
)

// topFiles say where a worktree stands, and what is under way in it.
const topFiles = `HEAD index ORIG_HEAD FETCH_HEAD COMMIT_EDITMSG SQUASH_MSG AUTO_MERGE
	MERGE_HEAD MERGE_MODE MERGE_MSG MERGE_AUTOSTASH CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD
	BISECT_START BISECT_LOG BISECT_TERMS BISECT_NAMES BISECT_HEAD BISECT_EXPECTED_REV BISECT_ANCESTORS_OK BISECT_FIRST_PARENT`

// progressFiles are those of a rebase, and of a series of picks or reverts, by their folder.
var progressFiles = map[string]string{
	"sequencer": "head todo opts abort-safety",
	"rebase-merge": `git-rebase-todo git-rebase-todo.backup done msgnum end head-name onto orig-head squash-onto
		message message-squash message-fixup current-fixups author-script amend stopped-sha patch autostash
		rewritten-list rewritten-pending refs-to-delete update-refs strategy strategy_opts gpg_sign_opt
		interactive quiet verbose signoff cdate_is_adate ignore_date allow_rerere_autoupdate
		drop_redundant_commits keep_redundant_commits reschedule-failed-exec no-reschedule-failed-exec`,
}

// isMirrored reports whether a command gets a copy of the named file to change.
// The logs of remote branches are many and seldom read, so they are left out.
func isMirrored(name string) bool {
	if ref, ok := strings.CutPrefix(name, "logs/"); ok {
		return ref == head || name == stashLog || ref == KeptRef || isRef(ref) && strings.HasPrefix(ref, "refs/heads/")
	}
	dir, file, _ := strings.Cut(name, "/")
	return isRef(name) || among(name, topFiles) || among(file, progressFiles[dir])
}

// isShared reports whether all of a repository's worktrees have the named file in common.
func isShared(name string) bool {
	ref := strings.TrimPrefix(name, "logs/")
	return name == packedRefs || under(ref, "refs") && !under(ref, "refs/bisect", "refs/rewritten", "refs/worktree")
}

// isRef reports whether a name is a well-formed one below refs.
func isRef(name string) bool {
	isForbidden := func(r rune) bool { return r <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", r) }
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return strings.HasPrefix(name, "refs/") && !strings.ContainsFunc(name, isForbidden) && !strings.Contains(name, "..")
}

// isOpenRef reports whether a command may set a ref. One in refs/replace would
// have git show one commit in the place of another.
func isOpenRef(name string) bool {
	return isRef(name) && !under(strings.ToLower(name), "refs/replace", path.Dir(KeptRef))
}

// isID reports whether text is the full name of an object.
func isID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// isRefValue reports whether HEAD or a ref may hold text.
func isRefValue(text string) bool {
	value := strings.TrimSuffix(text, "\n")
	target, symbolic := strings.CutPrefix(value, "ref: ")
	return isID(value) || symbolic && isOpenRef(target)
}

const (
	todoVerbs  = "pick p reword r edit e squash s fixup f break b drop d label l reset t merge m update-ref u revert noop"
	strategies = "ort recursive resolve octopus ours subtree"
	pickFlags  = `no-commit edit signoff record-origin allow-ff mainline allow-empty allow-empty-message strategy-option
		keep-redundant-commits drop-redundant-commits allow-rerere-auto default-msg-cleanup gpg-sign`
)

// isHarmless reports whether a line of the named file names no program for git to run
// later, and no ref that a command could not set itself.
func isHarmless(name, line string) bool {
	words := strings.Fields(line)
	if len(words) == 0 {
		return true
	}
	line = strings.TrimSpace(line)
	switch name {
	case "rebase-merge/git-rebase-todo", "sequencer/todo":
		return among(words[0], todoVerbs) || line[0] == '#'
	case "rebase-merge/strategy":
		return among(line, strategies)
	case "rebase-merge/head-name", "rebase-merge/update-refs":
		return isOpenRef(line) || isID(line) || line == "detached HEAD"
	case "rebase-merge/refs-to-delete":
		return isRef(line) && under(line, "refs/rewritten")
	case "sequencer/opts":
		key, value, _ := strings.Cut(line, " = ")
		return line == "[options]" || among(key, pickFlags) || key == "strategy" && among(value, strategies)
	case "BISECT_START":
		return line[0] != '-'
	case "BISECT_NAMES": // older versions of git give it to a shell
		return false
	}
	return true
}

// among reports whether word is one of a list's words.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// under reports whether a name is one of the folders, or lies in one.
func under(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}
