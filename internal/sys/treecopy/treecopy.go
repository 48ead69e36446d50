// Package treecopy copies trees of files. It shares their blocks where the file
// system can, and never follows a link, in what it reads or where it writes.
package treecopy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
)

// Options say how to copy. With none, files get the usual modes and the present time.
type Options struct {
	// Skip, if set, picks the entries to leave out. It is called concurrently.
	Skip func(name string, entry fs.DirEntry) bool
	// Relink, if set, gives the target that a link has in the copy. It is called concurrently.
	Relink func(target string) string
	// Live is for a folder that is in use. Files keep their modes and times, which build tools
	// go by, and those that can't be read or have gone meanwhile are left out.
	Live bool
}

// A Folder is a folder on disk. Unlike [os.DirFS], it takes names that are not UTF-8.
type Folder string

// Open implements [fs.FS].
func (f Folder) Open(name string) (fs.File, error) { return os.Open(filepath.Join(string(f), name)) }

// ReadLink implements [fs.ReadLinkFS].
func (f Folder) ReadLink(name string) (string, error) {
	return os.Readlink(filepath.Join(string(f), name))
}

// Lstat implements [fs.ReadLinkFS].
func (f Folder) Lstat(name string) (fs.FileInfo, error) {
	return os.Lstat(filepath.Join(string(f), name))
}

// Copy copies the file or folder top of a tree to the same name under dir, where there must be
// nothing yet. For ".", it fills dir. Sockets, pipes and devices are left out.
func Copy(ctx context.Context, dir string, from fs.FS, top string, opts Options) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.NumCPU(), 8))
	c := &copier{Options: opts, from: from, root: root, group: group}
	group.Go(func() error {
		if top == "." {
			return c.fill(ctx, top)
		}
		return c.copyTop(ctx, top)
	})
	return group.Wait()
}

// A copier fills several folders at a time.
type copier struct {
	Options
	from  fs.FS
	root  *os.Root
	group *errgroup.Group
}

func (c *copier) copyTop(ctx context.Context, top string) error {
	info, err := fs.Stat(c.from, top)
	if err != nil {
		return err
	}
	if err := c.root.MkdirAll(path.Dir(top), 0o755); err != nil {
		return err
	}
	return c.copyEntries(ctx, path.Dir(top), []fs.DirEntry{fs.FileInfoToDirEntry(info)})
}

// fill copies what is in a folder, which has been made.
func (c *copier) fill(ctx context.Context, dir string) error {
	entries, err := fs.ReadDir(c.from, dir)
	if err != nil {
		return c.unreadable(err)
	}
	return c.copyEntries(ctx, dir, entries)
}

func (c *copier) copyEntries(ctx context.Context, dir string, entries []fs.DirEntry) error {
	into, err := c.root.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer into.Close()
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case c.Skip != nil && c.Skip(name, entry):
		case entry.IsDir():
			err = c.copyFolder(ctx, into, name, entry)
		case entry.Type() == fs.ModeSymlink:
			err = c.copyLink(into, name)
		case entry.Type().IsRegular():
			err = c.copyFile(into, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unreadable returns the error to stop with, if any, for one in reading the tree.
func (c *copier) unreadable(err error) error {
	if c.Live && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
		return nil
	}
	return err
}

// copyFolder makes a folder that its owner can always change, and so remove.
func (c *copier) copyFolder(ctx context.Context, into *os.Root, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return c.unreadable(err)
	}
	if err := into.Mkdir(path.Base(name), 0o755); err != nil {
		return err
	}
	if c.Live {
		if err := into.Chmod(path.Base(name), info.Mode()|0o700); err != nil {
			return err
		}
	}
	fill := func() error { return c.fill(ctx, name) }
	if c.group.TryGo(fill) {
		return nil
	}
	return fill()
}

func (c *copier) copyLink(into *os.Root, name string) error {
	target, err := fs.ReadLink(c.from, name)
	if err != nil {
		return c.unreadable(err)
	}
	if c.Relink != nil {
		target = c.Relink(target)
	}
	return into.Symlink(target, path.Base(name))
}

func (c *copier) copyFile(into *os.Root, name string) error {
	source, err := c.from.Open(name)
	if err != nil {
		return c.unreadable(err)
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	base := path.Base(name)
	if c.Live && clone(source, into, base) {
		return nil
	}
	file, err := into.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|info.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source) // on Linux, this shares blocks if it can
	if err == nil && c.Live {
		err = errors.Join(file.Chmod(info.Mode()), into.Chtimes(base, time.Time{}, info.ModTime()))
	}
	closeErr := file.Close()
	if err = cmp.Or(err, closeErr); err != nil {
		return fmt.Errorf("copying %s: %w", name, err)
	}
	return nil
}
