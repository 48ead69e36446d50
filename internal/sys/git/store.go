package git

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
)

// An Outcome says what became of a command's changes to a mirror.
type Outcome struct {
	Moves []Move
	// Orphaned are the commits to which no ref leads any more. They are in the log of [KeptRef].
	Orphaned []string
	// Dropped names the files in which a change was not stored, since it could
	// run code later or redirect git.
	Dropped []string
}

// A delivery takes one command's changes to the repository.
type delivery struct {
	Repository
	// target is the git folder, working the copy that the command had, and second that copy as it began.
	target, working, second folder
	before, after           state
	changed                 []string // the names to store
	outcome                 Outcome
}

// store makes in the repository the changes that lead from one git folder, second, to
// another, working. It makes all or none of those to HEAD, the index and the refs.
func (r Repository) store(working, second string) (_ Outcome, err error) {
	var folders [3]folder
	for i, dir := range []string{r.GitDir, working, second} {
		if folders[i], err = r.open(dir); err != nil {
			return Outcome{}, err
		}
		defer folders[i].Close()
	}
	d := &delivery{Repository: r, target: folders[0], working: folders[1], second: folders[2]}
	if err := d.compare(); err != nil {
		return Outcome{}, err
	}
	if err := d.storeObjects(); err != nil {
		return Outcome{}, err
	}
	if err := d.checkRefs(); err != nil {
		return Outcome{}, err
	}
	if err := d.checkAndApply(); err != nil {
		return Outcome{}, d.keepRefused(err)
	}
	slices.Sort(d.outcome.Dropped)
	return d.outcome, nil
}

// checkAndApply stores the changes to all but objects, if they are safe.
func (d *delivery) checkAndApply() error {
	if err := d.checkIndex(); err != nil || len(d.changed) == 0 {
		return err
	}
	if err := d.checkCommits(); err != nil {
		return err
	}
	return d.apply()
}

// compare finds what the command changed, and drops what it may not.
func (d *delivery) compare() (err error) {
	if d.before, err = d.second.read(); err != nil {
		return err
	}
	if d.after, err = d.working.read(); err != nil {
		return err
	}
	for _, name := range d.after.changedSince(d.before) {
		if isRef(name) && !isOpenRef(name) {
			d.drop(name)
			d.after.set(name, d.before)
			continue
		}
		d.dropHarmfulLines(name)
		d.changed = append(d.changed, name)
	}

	config, _ := d.working.readFile("config") // one that can't be read has changed
	if old, _ := d.second.readFile("config"); config != old {
		d.drop("config")
	}
	for file := range d.others(d.working.Name()) {
		if !dirs.Exists(filepath.Join(d.GitDir, file)) {
			d.drop(file)
		}
	}
	return nil
}

func (d *delivery) drop(name string) { d.outcome.Dropped = append(d.outcome.Dropped, name) }

// dropHarmfulLines takes out of a file each line that is not harmless, unless it was there before.
func (d *delivery) dropHarmfulLines(name string) {
	if name == index || !d.after.has(name) {
		return
	}
	var kept strings.Builder
	for line := range strings.Lines(d.after.files[name]) {
		if isHarmless(name, line) || slices.Contains(slices.Collect(strings.Lines(d.before.files[name])), line) {
			kept.WriteString(line)
		}
	}
	if kept.String() != d.after.files[name] {
		d.drop(name)
		d.after.files[name] = kept.String()
	}
}

// apply changes the repository, unless someone else has changed the same things meanwhile.
func (d *delivery) apply() error {
	lost := d.unreachable(d.before, d.after)
	names := append([]string{head}, d.changed...)
	if len(lost) > 0 {
		names = append(names, KeptRef, keptLog)
	}
	if slices.ContainsFunc(d.changed, d.deletesRef) {
		names = append(names, packedRefs)
	}
	u, err := d.target.lock(names)
	if err != nil {
		return err
	}
	defer u.release()
	now, err := d.target.read()
	if err != nil {
		return err
	}
	if err := d.checkUntouched(now); err != nil {
		return err
	}

	keep(u, now, lost, "before a command changed it")
	if err := d.unpackDeleted(u); err != nil {
		return err
	}
	// What goes comes first, since a new ref may take the place of its folder.
	for _, stays := range []bool{false, true} {
		for _, name := range d.changed {
			if d.after.has(name) == stays {
				d.plan(u, name, now)
			}
		}
	}
	if err := u.commit(d.after.indexTime); err != nil {
		return err
	}
	d.outcome.Moves = d.moves()
	d.outcome.Orphaned = slices.Sorted(maps.Keys(lost))
	return nil
}

func (d *delivery) deletesRef(name string) bool { return isRef(name) && !d.after.has(name) }

// checkUntouched returns an error if the command's changes would overwrite someone else's.
// A new index goes with the commit that was checked out, so that too must be as it was.
func (d *delivery) checkUntouched(now state) error {
	names := d.changed
	if slices.Contains(names, index) {
		names = append([]string{head, d.before.value(head), d.after.value(head)}, names...)
	}
	for _, name := range names {
		text := now.files[name]
		switch {
		case name != head && name != index && name != stashLog && !isRef(name):
		case text == d.before.files[name], text == d.after.files[name]:
		case name == index && d.sameEntries(d.target, d.second): // it has only been refreshed
		default:
			return fmt.Errorf("something else changed %s while the command ran", name)
		}
	}
	return nil
}

// plan adds the change of one file to an update. A log only grows, for as long as its
// ref lasts. The stash's is the exception, since it is the list of stashes.
func (d *delivery) plan(u *update, name string, now state) {
	ref, isLog := strings.CutPrefix(name, "logs/")
	switch {
	case name == keptLog:
	case isLog && name != stashLog && d.after.has(ref):
		u.write(name, withNewLines(now.files[name], d.after.files[name]))
	case d.after.has(name):
		u.write(name, d.after.files[name])
	default:
		u.remove(name)
	}
}

// withNewLines returns a log, followed by the lines of another that it lacks.
func withNewLines(log, other string) string {
	if strings.HasPrefix(other, log) {
		return other
	}
	known := map[string]bool{}
	for line := range strings.Lines(log) {
		known[strings.TrimSpace(line)] = true // git may add a tab when it rewrites one
	}
	var added strings.Builder
	for line := range strings.Lines(other) {
		if !known[strings.TrimSpace(line)] {
			added.WriteString(line)
		}
	}
	return log + added.String()
}

// unpackDeleted takes the refs that the command deleted out of packed-refs.
func (d *delivery) unpackDeleted(u *update) error {
	if !slices.ContainsFunc(d.changed, d.deletesRef) {
		return nil
	}
	packed, err := d.target.readFile(packedRefs)
	if err != nil {
		return unlessMissing(err)
	}
	var kept strings.Builder
	deleted := false
	for line := range strings.Lines(packed) {
		if line[0] != '^' { // such a line belongs to the one before
			_, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
			deleted = d.before.has(ref) && d.deletesRef(ref)
		}
		if !deleted {
			kept.WriteString(line)
		}
	}
	u.write(packedRefs, kept.String())
	return nil
}

// keepRefused keeps the commits that the command made, though its changes can't be stored
// for the given cause. A stash among them may hold the only copy of someone's work.
func (d *delivery) keepRefused(cause error) error {
	made := d.unreachable(d.after, d.before)
	if len(made) == 0 {
		return cause
	}
	u, err := d.target.lock([]string{KeptRef, keptLog})
	if err != nil {
		return errors.Join(cause, err)
	}
	defer u.release()
	now, err := d.target.read()
	if err == nil {
		keep(u, now, made, "as a command left it, which was not stored")
		err = u.commit(now.indexTime)
	}
	if err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w; `%s` lists the commits that it made", cause, KeptCommand)
}
