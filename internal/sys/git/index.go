package git

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// Submodules returns the folders of those in the index, whether or not they are checked out.
func (r Runner) Submodules(ctx context.Context) (folders []string, _ error) {
	entries, err := r.listIndex(ctx)
	for _, path := range submodules(entries) {
		folders = append(folders, filepath.Join(r.Dir, path))
	}
	return folders, err
}

// entries returns those of a folder's index.
func (d *delivery) entries(f folder) ([]string, error) {
	return d.listIndex(context.Background(), "GIT_INDEX_FILE="+filepath.Join(f.Name(), f.pathOf(index)))
}

// listIndex returns what the index says of each path, as "FLAG MODE OBJECT STAGE\tPATH".
// That leaves out the sizes and times, which any git status may refresh.
func (r Runner) listIndex(ctx context.Context, env ...string) ([]string, error) {
	cmd := r.Command(ctx, nil, "ls-files", "--stage", "-v", "-z")
	cmd.Env = append(cmd.Env, env...)
	out, err := Output(cmd)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func (d *delivery) sameEntries(a, b folder) bool {
	ofA, errA := d.entries(a)
	ofB, errB := d.entries(b)
	return errA == nil && errB == nil && slices.Equal(ofA, ofB)
}

// checkIndex returns an error if the command's index would have git write outside the
// worktree, or enter another repository, whose config could name any program. An index
// that has only been refreshed does not count as changed.
func (d *delivery) checkIndex() error {
	if !slices.Contains(d.changed, index) {
		return nil
	}
	after, err := d.entries(d.working)
	if err != nil {
		return fmt.Errorf("it left the index damaged (%w)", err)
	}
	before, _ := d.entries(d.second) // the command may have mended it
	if slices.Equal(before, after) {
		d.changed = slices.DeleteFunc(d.changed, func(name string) bool { return name == index })
		return nil
	}
	if err := refuseNew(submodules(after), before); err != nil {
		return err
	}
	for _, entry := range after {
		_, path, _ := strings.Cut(entry, "\t")
		if !fs.ValidPath(strings.ToValidUTF8(path, "?")) || strings.Contains("/"+strings.ToLower(path)+"/", "/.git/") {
			return fmt.Errorf("it added the path %q to the index", path)
		}
	}
	return nil
}

// checkCommits returns an error if a new commit adds a submodule, which a checkout would put in the index.
func (d *delivery) checkCommits() error {
	commits, err := d.listNew()
	if err != nil || commits == "" {
		return err
	}
	out, err := d.run(strings.NewReader(commits), "diff-tree", "--stdin", "--no-commit-id", "--root", "-m", "-r", "-z",
		"--no-renames", "--ignore-submodules=none", "--diff-filter=AT")
	if err != nil {
		return err
	}
	var added []string
	for change := range slices.Chunk(strings.Split(out, "\x00"), 2) { // ":MODE MODE OBJECT OBJECT STATUS", and then a path
		if strings.Contains(change[0], " 160000 ") {
			added = append(added, change[1])
		}
	}
	if added == nil {
		return nil
	}
	before, _ := d.entries(d.second) // then none is known
	return refuseNew(added, before)
}

// refuseNew returns an error unless each path is that of a submodule among the entries.
func refuseNew(paths, entries []string) error {
	known := submodules(entries)
	for _, path := range paths {
		if !slices.Contains(known, path) {
			return fmt.Errorf("it added the repository %q as a submodule, and git would then run what that one's config names", path)
		}
	}
	return nil
}

// submodules returns the paths of the entries that are neither files nor links.
func submodules(entries []string) (paths []string) {
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		_, about, _ = strings.Cut(about, " ")
		mode, _, _ := strings.Cut(about, " ")
		if !slices.Contains([]string{"100644", "100755", "120000"}, mode) {
			paths = append(paths, path)
		}
	}
	return paths
}
