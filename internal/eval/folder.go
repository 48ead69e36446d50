package eval

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/sys/treecopy"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// isLeftOut reports whether an entry is no part of a case: our own records, or a .git
// through which git in the copy would change the original.
func isLeftOut(name string, entry fs.DirEntry) bool {
	if entry.IsDir() {
		return entry.Name() == ".astralis"
	}
	return name == ".git"
}

// walk visits the files, folders and links of a case that are under top.
func walk(folder fs.FS, top string, visit func(name string, mode fs.FileMode, content io.Reader) error) error {
	return fs.WalkDir(folder, top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case isLeftOut(name, entry) && entry.IsDir():
			return fs.SkipDir
		case isLeftOut(name, entry):
			return nil
		case entry.IsDir():
			return visit(name, info.Mode(), strings.NewReader(""))
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(folder, name)
			if err != nil {
				return err
			}
			return visit(name, info.Mode(), strings.NewReader(target))
		case !entry.Type().IsRegular():
			return nil
		}
		f, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		return visit(name, info.Mode(), f)
	})
}

func hashFolder(folder fs.FS) (string, error) {
	h := sha256.New()
	err := walk(folder, ".", func(name string, mode fs.FileMode, content io.Reader) error {
		size, err := io.Copy(h, content)
		_, _ = fmt.Fprintln(h, size, mode, name) // a hash takes anything
		return err
	})
	return string(h.Sum(nil)), err
}

// copyInto replaces the given paths in dir with those of the folder. No link that
// a run has left there can lead it out of dir.
func copyInto(ctx context.Context, dir string, folder fs.FS, paths ...string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, top := range paths {
		if top != "." {
			if err := root.RemoveAll(top); err != nil {
				return err
			}
		}
		if err := treecopy.Copy(ctx, dir, folder, top, treecopy.Options{Skip: isLeftOut}); err != nil {
			return err
		}
	}
	return nil
}

// removeFrom removes files from dir, and follows no link out of it.
func removeFrom(dir string, names []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// A verdict is how a check went. It is kept beside the journal.
type verdict struct {
	// Failure is empty if it passed.
	Failure string `json:"failure,omitempty"`
	// Output is what it printed, less the middle if that is long.
	Output string `json:"output"`
}

// check runs the case's check in the sandbox. An error means that it has no verdict.
func (c *Case) check(ctx context.Context, confinement sandbox.Config, timeout time.Duration) (verdict, error) {
	box, err := sandbox.New(confinement)
	if err != nil {
		return verdict{}, err
	}
	if err := c.restore(ctx, confinement.Workspace); err != nil {
		return verdict{Failure: "the run left files that can't be restored: " + err.Error()}, ctx.Err()
	}
	spec := check.Spec{Command: c.Check, TimeoutSeconds: timeout.Seconds()}
	outcome, err := spec.Run(ctx, func(options tool.BashOptions) tool.Tool {
		return tool.AgentBash(confinement.Workspace, box, tool.AgentBashOptions{BashOptions: options})
	})
	v := verdict{Output: outcome.Output}
	if outcome.Failure != "" {
		v.Failure = strings.TrimSuffix(fmt.Sprintf("the check %s: %s", outcome.Failure, clip.Line(v.Output, 200)), ": ")
	}
	return v, err
}
