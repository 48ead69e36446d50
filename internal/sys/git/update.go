package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/sys/process"
)

// patience is how long to wait for another git to release a file.
const patience = 3 * time.Second

// An update changes files as git does: it creates NAME.lock, which keeps any git from
// changing NAME, writes the new text there, and renames that.
type update struct {
	folder
	held   map[string]bool // the names whose locks are ours
	steps  []step
	revoke func() // calls off the removal of the locks after a kill
}

// A step writes the named file, or removes it.
type step struct {
	name, text string
	removes    bool
}

// lock begins an update of the named files. Unless it fails, the caller must call release.
func (f folder) lock(names []string) (*update, error) {
	u := &update{folder: f, held: map[string]bool{}, revoke: func() {}}
	deadline := time.Now().Add(patience)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		err := u.take(name)
		for errors.Is(err, fs.ErrExist) && time.Now().Before(deadline) {
			time.Sleep(10 * time.Millisecond)
			err = u.take(name)
		}
		if errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("another git is at work, or has left %s behind", filepath.Join(f.Name(), u.lockOf(name)))
		}
		if err != nil {
			u.release()
			return nil, err
		}
	}
	var locks []string
	for name := range u.held {
		locks = append(locks, filepath.Join(f.Name(), u.lockOf(name)))
	}
	u.revoke = process.RunIfKilled(`rm -f -- "$@"`, locks...)
	return u, nil
}

func (u *update) lockOf(name string) string { return u.pathOf(name) + ".lock" }

func (u *update) take(name string) error {
	lock := u.lockOf(name)
	if u.MkdirAll(path.Dir(lock), 0o777) != nil {
		return fmt.Errorf("no folder could be made for %s (a branch in its way must go in an earlier command)", name)
	}
	file, err := u.OpenFile(lock, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	u.held[name] = true
	return file.Close()
}

func (u *update) write(name, text string) { u.steps = append(u.steps, step{name: name, text: text}) }

func (u *update) remove(name string) { u.steps = append(u.steps, step{name: name, removes: true}) }

// commit takes the steps, in order. It writes all the text first, so that a full disk changes nothing.
func (u *update) commit(indexTime time.Time) error {
	for _, s := range u.steps {
		if err := u.WriteFile(u.lockOf(s.name), []byte(s.text), 0o666); err != nil {
			return err
		}
	}
	if u.held[index] {
		if err := u.Chtimes(u.lockOf(index), time.Time{}, indexTime); err != nil {
			return err
		}
	}
	for _, s := range u.steps {
		file := u.pathOf(s.name)
		if s.removes {
			if err := unlessMissing(u.Remove(file)); err != nil {
				return err
			}
			u.unlock(s.name)
			continue
		}
		if info, err := u.Lstat(file); err == nil && info.IsDir() {
			_ = u.Remove(file) // git leaves empty folders among refs, and any other fails below
		}
		if err := u.Rename(u.lockOf(s.name), file); err != nil {
			return err
		}
		delete(u.held, s.name)
	}
	return nil
}

// release gives up the locks that are left.
func (u *update) release() {
	for name := range u.held {
		u.unlock(name)
	}
	u.revoke()
}

// unlock removes a lock, and the folders that are then empty. Git takes the
// mere folder of a rebase to mean that one is in progress.
func (u *update) unlock(name string) {
	delete(u.held, name)
	_ = u.Remove(u.lockOf(name)) // git itself reports one that stays
	for dir := path.Dir(name); !among(dir, ". refs refs/heads refs/tags"); dir = path.Dir(dir) {
		if u.Remove(u.pathOf(dir)) != nil {
			return
		}
	}
}
