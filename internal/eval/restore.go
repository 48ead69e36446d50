package eval

import (
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/sys/treecopy"
	"github.com/astralis-go/astralis/sandbox"
)

// AllTests is an entry of [Case.Restore] that stands for every test and each of the check's own
// files. Those that a run has added are removed.
const AllTests = ":tests"

// packageFolders hold what a run may have to install, so they stay as it leaves them.
var packageFolders = []string{"node_modules", ".venv", "venv"}

// findOwnFiles notes the check's own files, given the path of the case's folder.
func (c *Case) findOwnFiles(folder string) {
	c.ownFiles = check.FilesOf(c.Check, folder, gjson.GetBytes(c.Input, "task").Str)
}

// restore makes the paths of Restore in a workspace as the case's folder has them.
func (c *Case) restore(ctx context.Context, workspace string) error {
	paths := slices.DeleteFunc(slices.Clone(c.Restore), func(name string) bool { return name == AllTests })
	if slices.Contains(c.Restore, AllTests) {
		left, err := c.testsIn(treecopy.Folder(workspace))
		if err != nil {
			return err
		}
		if err := removeFrom(workspace, left); err != nil {
			return err
		}
		original, err := c.testsIn(c.Folder)
		if err != nil {
			return err
		}
		paths = append(original, paths...)
	}
	return copyInto(ctx, workspace, c.Folder, paths...)
}

// testsIn returns the files and links of a tree that [AllTests] stands for.
func (c *Case) testsIn(tree fs.FS) (names []string, _ error) {
	spec := check.Spec{Files: c.ownFiles}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || isLeftOut(name, entry) || slices.Contains(packageFolders, entry.Name())):
			return fs.SkipDir
		case !entry.IsDir() && spec.RoleOf(name) != "":
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// TaskCase returns a coding task, as a file of cases would give it. Folder is an absolute path.
func TaskCase(folder string, input []byte, command string, restore []string) (*Case, error) {
	c := &Case{Input: input, Check: command, Restore: slices.Clone(restore)}
	return c, new(reader).addFolder(c, folder)
}

// Try copies the case's folder to an empty workspace, has work change the copy, and then judges
// that as it would a run. It returns how the check failed, or "" if it passed.
func (c *Case) Try(ctx context.Context, confinement sandbox.Config, timeout time.Duration, work func() error) (failure string, _ error) {
	if err := copyInto(ctx, confinement.Workspace, c.Folder, "."); err != nil {
		return "", err
	}
	if err := work(); err != nil {
		return "", err
	}
	v, err := c.check(ctx, confinement, timeout)
	return v.Failure, err
}
