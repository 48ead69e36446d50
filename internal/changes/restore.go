package changes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
)

// apply makes the changes, which are in path order, and notes those that fail.
func (u *undoer) apply(ctx context.Context, steps []Change) {
	try := func(step Change, do func() error) {
		if _, failed := u.left[step.Path]; failed {
			return
		}
		err := do()
		if errors.Is(err, syscall.ENOTEMPTY) {
			err = errors.New("it still holds files that are ignored or were left alone")
		}
		if err != nil {
			u.left[step.Path] = Left{Path: step.Path, Reason: reason(err), Ignored: step.Ignored}
		}
	}
	// Folders stay writable until their contents are in place.
	for _, step := range steps {
		if step.Before.Kind == Folder && step.Before.Mode&0o700 != 0o700 {
			try(step, func() error { return u.root.Chmod(string(step.Path), step.Before.Mode|0o700) })
		}
	}
	for _, step := range slices.Backward(steps) {
		from, to := step.Before.Kind, step.After.Kind
		if from != Absent && (to == Absent || (from == Folder) != (to == Folder)) {
			try(step, func() error { return u.remove(ctx, step) })
		}
	}
	for _, step := range steps {
		if step.After.Kind != Absent {
			try(step, func() error { return u.put(ctx, step) })
		}
	}
	for _, step := range slices.Backward(steps) {
		if _, failed := u.left[step.Path]; failed && step.Before.Kind == Folder {
			_ = u.root.Chmod(string(step.Path), step.Before.Mode) // it is listed already
		} else if step.After.Kind == Folder {
			try(step, func() error { return u.root.Chmod(string(step.Path), step.After.Mode) })
		}
	}
}

func (u *undoer) remove(ctx context.Context, step Change) error {
	if step.After.Kind == Regular { // make way only for a file that can be put back
		if _, err := u.contents.read(ctx, step.After); err != nil {
			return err
		}
	}
	return u.root.Remove(string(step.Path))
}

func (u *undoer) put(ctx context.Context, step Change) error {
	name, v := string(step.Path), step.After
	if step.Before.sameContent(v) {
		if v.Kind != Regular {
			return nil
		}
		return u.root.Chmod(name, v.Mode)
	}
	// A link in place of a folder would lead to files that no record is about.
	for dir := step.Path.parent(); dir != ""; dir = dir.parent() {
		if info, err := u.root.Lstat(string(dir)); err != nil || !info.IsDir() {
			return fmt.Errorf("%v is no longer a folder", dir)
		}
	}
	if v.Kind == Folder {
		if err := u.root.Mkdir(name, 0o700); err != nil {
			return err
		}
		u.adopt(step.Path, step.Path.parent())
		return nil
	}

	temp := step.Path.parent().join(".astralis-undo-" + rand.Text()[:8])
	err := u.create(ctx, string(temp), v)
	if err == nil {
		u.adopt(temp, step.Path, step.Path.parent())
		if v.Kind == Regular {
			err = u.root.Chmod(string(temp), v.Mode)
		}
	}
	if err == nil {
		err = u.root.Rename(string(temp), name)
	}
	if err != nil {
		_ = u.root.Remove(string(temp)) // it may never have been made
	}
	return err
}

func (u *undoer) create(ctx context.Context, name string, v Version) error {
	switch v.Kind {
	case Symlink:
		return u.root.Symlink(string(v.Target), name)
	case Regular:
		data, err := u.contents.read(ctx, v)
		if err != nil {
			return err
		}
		return u.root.WriteFile(name, data, 0o600)
	default:
		return fmt.Errorf("a %s can't be restored", v.Kind)
	}
}

// adopt gives a new file the owner of the first of some others that exists, so
// that root in a container doesn't take over a user's files.
func (u *undoer) adopt(path Path, others ...Path) {
	if os.Geteuid() != 0 {
		return
	}
	for _, other := range others {
		if info, err := u.root.Lstat("./" + string(other)); err == nil {
			owner := info.Sys().(*syscall.Stat_t)
			_ = u.root.Lchown(string(path), int(owner.Uid), int(owner.Gid)) // some mounts have no owners
			return
		}
	}
}
