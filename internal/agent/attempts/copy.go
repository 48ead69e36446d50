package attempts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/tempdir"
	"github.com/astralis-go/astralis/internal/sys/treecopy"
)

// copyWorkspace makes a private copy of a workspace as it is, less the real paths
// in skip, and less git's history. The copy goes if this process dies before remove is called.
func copyWorkspace(ctx context.Context, workspace string, skip []string) (dir string, remove func(), err error) {
	parent, err := copiesFolder(workspace)
	if err != nil {
		return "", nil, err
	}
	holder, remove, err := tempdir.New(parent)
	if err != nil {
		return "", nil, fmt.Errorf("there is no folder for a copy of the workspace: %w", err)
	}
	dir = filepath.Join(holder, "copy", filepath.Base(workspace)) // some tools go by the folder's name
	if err := fill(ctx, dir, workspace, skip); err != nil {
		remove()
		if errors.Is(err, syscall.ENOSPC) {
			err = fmt.Errorf("%w; make fewer attempts, or point XDG_CACHE_HOME at a larger disk", err)
		}
		return "", nil, fmt.Errorf("the workspace can't be copied to %s: %w", parent, err)
	}
	return dir, remove, nil
}

// copiesFolder returns the folder for copies. It is beside our cache, since no tool may work inside that.
func copiesFolder(workspace string) (string, error) {
	cache, err := dirs.Cache()
	if err != nil {
		return "", err
	}
	folder := realpath.Of(cache + "-copies")
	if realpath.Within(folder, workspace) {
		return "", fmt.Errorf("the copies of the workspace would be inside it, in %s: point XDG_CACHE_HOME at a folder outside", folder)
	}
	return folder, nil
}

func fill(ctx context.Context, dir, workspace string, skip []string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	skip = append(slices.Clip(skip), filepath.Join(workspace, astralis.DefaultRunsDir))
	gitDir := filepath.Join(workspace, ".git")
	// On Linux, the sandbox mounts the real git folder over this one, which has only the ignore rules.
	mountsGit := runtime.GOOS == "linux"
	err := treecopy.Copy(ctx, dir, treecopy.Folder(workspace), ".", treecopy.Options{
		Live: true,
		Skip: func(name string, entry fs.DirEntry) bool {
			if name == ".git" {
				return entry.IsDir() && !mountsGit
			}
			isHistory := filepath.Dir(name) == ".git" && name != ".git/info"
			return isHistory || slices.Contains(skip, filepath.Join(workspace, name))
		},
		Relink: func(target string) string {
			if filepath.IsAbs(target) && realpath.Within(target, workspace) {
				return dir + strings.TrimPrefix(target, workspace)
			}
			return target
		},
	})
	if err != nil || mountsGit || !dirs.IsFolder(gitDir) {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o600)
}
