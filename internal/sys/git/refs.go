package git

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// KeptRef is the ref whose log holds the commits that commands have left without a name.
	// Git keeps those for as long as any other entry of a log: by default, 30 days.
	KeptRef = "refs/astralis/kept"
	// KeptCommand lists them.
	KeptCommand = "git reflog astralis/kept"

	keptLog  = "logs/" + KeptRef
	stashRef = "refs/stash"
)

// A Move is a change of HEAD or of a ref. From and To are each the name of an object or
// of a ref, and are empty where it did not exist.
type Move struct {
	Ref, From, To string
}

// moves returns those that the command made.
func (d *delivery) moves() (moves []Move) {
	for _, name := range d.changed {
		if name == head || isRef(name) && isShared(name) {
			moves = append(moves, Move{name, d.before.value(name), d.after.value(name)})
		}
	}
	return moves
}

// tips returns the objects that HEAD, the refs and the stashes name, each with one of its names.
func (s state) tips() map[string]string {
	tips := map[string]string{}
	for line := range strings.Lines(s.files[stashLog]) {
		if fields := strings.Fields(line); len(fields) > 1 && isID(fields[1]) {
			tips[fields[1]] = stashRef
		}
	}
	for name := range s.files {
		if id := s.id(name); id != "" && (name == head || isRef(name) && isShared(name) && name != KeptRef) {
			tips[id] = min(name, cmp.Or(tips[id], name))
		}
	}
	return tips
}

// checkRefs returns an error unless the refs that the command set are well formed, and
// all that they lead to is there. Without a sound HEAD, git would not know the folder
// for a repository, and would try the workspace's own files as one.
func (d *delivery) checkRefs() error {
	if len(d.changed) == 0 {
		return nil
	}
	for _, name := range d.changed {
		if (name == head || isRef(name) && d.after.has(name)) && !isRefValue(d.after.files[name]) {
			return fmt.Errorf("it left %s damaged", name)
		}
	}
	if _, err := d.listNew("--objects", "--quiet", "--missing=allow-promisor"); err != nil {
		return fmt.Errorf("it left a ref whose history is incomplete (%w)", err)
	}
	return nil
}

// listNew runs git rev-list on the history that the command's refs lead to, and the repository's do not.
func (d *delivery) listNew(options ...string) (string, error) {
	old := d.before.tips()
	var ids strings.Builder
	for id := range d.after.tips() {
		if old[id] == "" {
			ids.WriteString(id + "\n")
		}
	}
	if ids.Len() == 0 {
		return "", nil
	}
	return d.run(strings.NewReader(ids.String()), slices.Concat([]string{"rev-list"}, options, []string{"--stdin", "--not", "--all"})...)
}

// unreachable returns the commits at the tips of one state that no tip of another leads to, with their names.
func (d *delivery) unreachable(from, other state) map[string]string {
	others := other.tips()
	var excluded strings.Builder
	for id := range others {
		excluded.WriteString("^" + id + "\n")
	}
	found := map[string]string{}
	for id, name := range from.tips() {
		if others[id] != "" {
			continue
		}
		commit, err := d.run(strings.NewReader(excluded.String()), "rev-list", "--ignore-missing", "--max-count=1", id, "--stdin")
		if err != nil {
			commit = id // it is better to keep too much
		}
		if commit = strings.TrimSpace(commit); commit != "" {
			found[commit] = name
		}
	}
	return found
}

// keep adds commits to the log of [KeptRef], each with its name and what it was.
func keep(u *update, now state, commits map[string]string, what string) {
	if len(commits) == 0 {
		return
	}
	log := now.files[keptLog]
	last := now.id(KeptRef)
	for _, id := range slices.Sorted(maps.Keys(commits)) {
		last = cmp.Or(last, strings.Repeat("0", len(id)))
		log += fmt.Sprintf("%s %s Astralis <> %d +0000\t%s %s\n", last, id, time.Now().Unix(), commits[id], what)
		last = id
	}
	u.write(keptLog, log)
	u.write(KeptRef, last+"\n")
}
