package changes

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

// asideFolder is where undo moves the files that it must replace and can't copy.
// It is on their own disk, and commands can't change it.
const asideFolder Path = ".astralis/set-aside"

// SetAside is a file that undo moved out of the way, since it could make no copy.
type SetAside struct {
	Path   Path   `json:"path"`
	To     Path   `json:"to"`
	Reason string `json:"reason"`
}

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
	u.aside = append(u.aside, SetAside{Path: step.Path, To: to, Reason: step.Before.Unsaved})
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
