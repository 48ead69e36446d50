package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// apply makes the planned changes: first the removals, innermost first, then what is put back,
// and last the modes of folders. A step that fails is dropped, and its path is noted as left.
func (u *undoer) apply(ctx context.Context) {
	defer process.SweepIfKilled(u.dir, u.tempName())()
	failed := map[Path]bool{}
	try := func(step Change, do func(context.Context, Change) error) {
		if failed[step.Path] {
			return
		}
		if err := do(ctx, step); err != nil {
			failed[step.Path] = true
			u.fail(step.Path, err)
		}
	}
	// Folders stay open until their contents are in place.
	closed := u.closedFolders()
	for _, path := range u.foldersOfSteps() {
		closed.open(path, u.version(path).Mode)
	}
	for _, step := range slices.Backward(u.steps) {
		from, to := step.Before.Kind, step.After.Kind
		if from != Absent && (to == Absent || (from == Folder) != (to == Folder)) {
			try(step, u.remove)
		}
	}
	for _, step := range u.steps {
		if step.After.Kind != Absent {
			try(step, u.put)
		}
	}
	u.steps = slices.DeleteFunc(u.steps, func(step Change) bool { return failed[step.Path] })
	for _, step := range u.steps {
		if step.After.Kind == Folder {
			closed.modes[step.Path] = step.After.Mode
		} else {
			delete(closed.modes, step.Path)
		}
	}
	for path, err := range closed.close() {
		u.fail(path, err)
	}
}

// dropStepsWithoutCopy drops the steps that apply would find no copy for.
func (u *undoer) dropStepsWithoutCopy(ctx context.Context) {
	u.steps = slices.DeleteFunc(u.steps, func(step Change) bool {
		err := u.checkCopy(ctx, step)
		if err != nil {
			u.fail(step.Path, err)
		}
		return err != nil
	})
}

// fail notes why a path could not be put back.
func (u *undoer) fail(path Path, err error) {
	u.left[path] = reason(err)
	if errors.Is(err, syscall.ENOTEMPTY) {
		u.left[path] = stillHolds
	}
	u.unfinished = u.unfinished || isTransient(err)
}

// isTransient reports whether an error is the system's, such as a full disk, and not one that is bound to recur.
func isTransient(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && !slices.Contains([]syscall.Errno{syscall.ENOENT, syscall.ENOTDIR, syscall.EEXIST, syscall.ENOTEMPTY}, errno)
}

// tempName returns the name of the undo's temporary file, of which there is one at a time.
func (u *undoer) tempName() string { return ".astralis-" + u.id + ".tmp" }

// checkCopy returns why the contents that a step puts back can't be had, or nil.
func (u *undoer) checkCopy(ctx context.Context, step Change) (err error) {
	switch {
	case step.Before.sameContent(step.After):
	case step.After.Aside != "":
		_, err = u.findAside(step)
	case step.After.Kind == Regular:
		_, err = u.contents.read(ctx, step.After)
	}
	return err
}

// checkUnchanged makes sure that nobody has saved a file since the plan was made.
func (u *undoer) checkUnchanged(step Change) error {
	info, err := u.root.Lstat(string(step.Path))
	if err != nil || !info.Mode().IsRegular() {
		return nil // there is no text to lose
	}
	if info.Size() != step.Before.Size || info.ModTime().UnixNano() != step.Before.Modified {
		return errors.New("changed during the undo")
	}
	return nil
}

// foldersOfSteps returns the folders that are now at or above the steps' paths, in path order.
func (u *undoer) foldersOfSteps() []Path {
	folders := map[Path]bool{}
	for _, step := range u.steps {
		for path := step.Path; !folders[path]; path = path.parent() {
			if u.version(path).Kind == Folder {
				folders[path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// remove deletes what is at the path, or sets it aside if it has no copy.
func (u *undoer) remove(ctx context.Context, step Change) error {
	// Make way only for a file that can be put back.
	if err := u.checkCopy(ctx, step); err != nil {
		return err
	}
	if err := u.checkUnchanged(step); err != nil {
		return err
	}
	if step.Before.Aside != "" {
		return u.setAside(step)
	}
	return u.root.Remove(string(step.Path))
}

// put gives the path the step's version. A file or a link appears in one move.
func (u *undoer) put(ctx context.Context, step Change) error {
	name, v := string(step.Path), step.After
	if step.Before.sameContent(v) {
		if v.Kind != Regular {
			return nil
		}
		return u.root.Chmod(name, v.Mode)
	}
	if err := u.checkOnlyFoldersAbove(step.Path); err != nil {
		return err
	}
	if v.Kind == Folder {
		if err := u.root.Mkdir(name, 0o700); err != nil {
			return err
		}
		u.copyOwner(step.Path, step.Path.parent())
		return u.root.Chmod(name, v.Mode|0o700) // most folders are then right even if we are killed
	}
	if v.Aside != "" {
		aside, err := u.findAside(step)
		if err != nil {
			return err
		}
		return u.replace(step, aside)
	}

	temp := step.Path.parent().join(u.tempName())
	defer func() { _ = u.root.Remove(string(temp)) }() // it is there only after a failure
	if err := u.create(ctx, temp, step); err != nil {
		return err
	}
	return u.replace(step, temp)
}

// replace moves a file to the step's path, once it has set aside any file there that has no copy.
func (u *undoer) replace(step Change, from Path) error {
	if err := u.checkUnchanged(step); err != nil {
		return err
	}
	if step.Before.Aside != "" {
		if err := u.setAside(step); err != nil {
			return err
		}
	}
	return u.root.Rename(string(from), string(step.Path))
}

// checkOnlyFoldersAbove makes sure that only folders are above a path. A link would lead to
// files that no record is about.
func (u *undoer) checkOnlyFoldersAbove(path Path) error {
	for dir := path.parent(); dir != ""; dir = dir.parent() {
		if info, err := u.root.Lstat(string(dir)); err != nil || !info.IsDir() {
			return fmt.Errorf("%v is no longer a folder", dir)
		}
	}
	return nil
}

// create makes, at a temporary path, the file or the link that a step puts back.
func (u *undoer) create(ctx context.Context, temp Path, step Change) error {
	v := step.After
	if v.Kind == Symlink {
		err := u.root.Symlink(string(v.Target), string(temp))
		u.copyOwner(temp, step.Path, step.Path.parent())
		return err
	}
	if v.Kind != Regular {
		return fmt.Errorf("a %s can't be restored", v.Kind)
	}
	data, err := u.contents.read(ctx, v)
	if err != nil {
		return err
	}
	if err := u.root.WriteFile(string(temp), data, 0o600); err != nil {
		return err
	}
	u.copyOwner(temp, step.Path, step.Path.parent()) // first, since it clears the set-user-ID bit
	return u.root.Chmod(string(temp), v.Mode)
}

// copyOwner gives a new file the owner of the first of some others that exists, so
// that root in a container doesn't take over a user's files.
func (u *undoer) copyOwner(path Path, others ...Path) {
	if os.Geteuid() != 0 {
		return
	}
	for _, other := range others {
		if info, err := u.root.Lstat("./" + string(other)); err == nil {
			uid, gid := posix.Owner(info)
			_ = u.root.Lchown(string(path), uid, gid) // some mounts have no owners
			return
		}
	}
}

// asideFolder is where undo moves the files that it must replace and can't copy.
// It is on their own disk, and commands can't change it.
const asideFolder Path = ".astralis/set-aside"

// asidePath returns where the undo with the given id keeps a file.
func asidePath(id string, path Path) Path { return asideFolder.join(id).join(string(path)) }

// setAside moves away the file that a step replaces.
func (u *undoer) setAside(step Change) error {
	to := asidePath(step.Before.Aside, step.Path)
	if err := u.root.MkdirAll(string(to.parent()), 0o700); err != nil {
		return err
	}
	if err := u.checkOnlyFoldersAbove(to); err != nil {
		return err
	}
	if err := u.root.WriteFile(string(asideFolder.join(".gitignore")), []byte("*\n"), 0o600); err != nil {
		return err
	}
	for dir := to.parent(); dir != ""; dir = dir.parent() {
		u.copyOwner(dir, "")
	}
	if err := u.root.Rename(string(step.Path), string(to)); err != nil {
		return err
	}
	u.aside = append(u.aside, SetAside{Path: step.Path.in(u.folder), To: to.in(u.folder), Reason: step.Before.Unsaved})
	return nil
}

// findAside returns where an earlier undo left the file that a step brings back.
func (u *undoer) findAside(step Change) (Path, error) {
	if !filepath.IsLocal(step.After.Aside) {
		return "", fmt.Errorf("%q is not the id of an undo", step.After.Aside)
	}
	path := asidePath(step.After.Aside, step.Path)
	if _, err := u.root.Lstat(string(path)); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("it is no longer at %v", path)
	}
	return path, u.checkOnlyFoldersAbove(path)
}
